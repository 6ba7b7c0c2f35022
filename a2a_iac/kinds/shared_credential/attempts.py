"""Try a credential that none of its own stack's aliases use. The others are tried through those aliases."""

from collections.abc import Iterator
from functools import partial

from a2a_iac.cards.credential import Credential
from a2a_iac.cards.rpc import try_credential
from a2a_iac.cards.trying import try_sign_in
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.findings import Finding
from a2a_iac.kinds import credentials
from a2a_iac.kinds.agent.tables import CONFIGURATION
from a2a_iac.kinds.alias.tables import CONNECTION
from a2a_iac.kinds.credentials.attempts import attempt
from a2a_iac.kinds.provider.tables import PROVIDER
from a2a_iac.kinds.shared_credential.spec import SharedCredential
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.markers import needs_of
from a2a_iac.kit.trial import Attempt, Pending
from a2a_iac.servicenow.calls import Record
from a2a_iac.urls import is_url, origin


def attempts(pending: Pending, caller: Caller) -> Iterator[Attempt]:
    used = {need for entry in pending.entries.values() for need in needs_of(entry)}
    for address, entry in pending.entries.items():
        if isinstance(entry, SharedCredential) and address not in used and pending.edits.get(address):
            credential = credentials.sent(entry.auth, caller.root)
            changed = [
                edit.id
                for edit in pending.edits[address]
                if edit.action == "update" and edit.table in credentials.ROOTS
            ]
            yield attempt(address, partial(_try, pending.snapshot(), changed, credential, caller))


def _try(live: Snapshot, records: list[str], credential: Credential, caller: Caller) -> list[Finding]:
    """Other stacks' agents may depend on it, and the instance is about to send it to their endpoints."""
    endpoints = live.settle(lambda: _endpoints(live, records)) if records else []
    if not endpoints:
        return try_sign_in(caller.http, credential)
    found = []
    for endpoint in endpoints:
        found += try_credential(caller.http, endpoint, credential, versions=caller.versions)
    return found


def _endpoints(live: Snapshot, records: list[str]) -> list[str]:
    """One for each origin where an external agent is called with one of these credential records."""
    by_origin: dict[str, str] = {}
    for record in records:
        for connection in live.find(CONNECTION, "credential", record):
            url = connection.get("connection_url", "")
            if _calls_an_agent(live, connection) and connection.get("active") == "true" and is_url(url):
                by_origin.setdefault(origin(url), url)
    return list(by_origin.values())


def _calls_an_agent(live: Snapshot, connection: Record) -> bool:
    providers = live.find(PROVIDER, "connection_credential_alias", connection.get("connection_alias"))
    found = [live.find(CONFIGURATION, "external_agent_provider", each["sys_id"]) for each in providers]
    return any(found)
