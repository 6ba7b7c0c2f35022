"""How the instance signs in through an alias, so that a2a-iac's own calls can do the same."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from a2a_iac.cards.credential import Credential
from a2a_iac.findings import Finding
from a2a_iac.kinds import credentials
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.credentials import oauth
from a2a_iac.kinds.credentials.oauth_tables import CLIENT_AUTH
from a2a_iac.kinds.shared_credential.spec import SharedCredential
from a2a_iac.kit.build import Build, Context
from a2a_iac.kit.spec import Entry


def holder(build: Build[Alias]) -> Build[Any]:
    """The entry whose rows hold the alias's credential."""
    auth = build.entry.auth
    return build.context.at(SharedCredential, auth) if isinstance(auth, str) else build


def _holder(alias: Alias, entries: Mapping[str, Entry]) -> Any:
    return entries[f"{SharedCredential.kind}.{alias.auth}"] if isinstance(alias.auth, str) else alias


def is_someone_elses(alias: Alias, entries: Mapping[str, Entry]) -> bool:
    return alias.existing or bool(_holder(alias, entries).existing)


def sent_by(alias: Alias, entries: Mapping[str, Entry], root: Path, client_auth: str = "") -> Credential:
    """`client_auth` is as the OAuth provider's record spells it, if it has been read."""
    owner = _holder(alias, entries)
    if alias.existing and owner.auth.type == "none":
        return credentials.sent(credentials.OTHER_AUTH, root)
    return credentials.sent(oauth.in_effect(owner.auth, owner.extra, client_auth), root)


def _client_auth_once_applied(build: Build[Alias]) -> str:
    owner = holder(build)
    row = build.context.survey.rows.get(owner.id("entity"))
    declared = row.values.get(CLIENT_AUTH) if row else None
    return str(declared or owner.live("entity").get(CLIENT_AUTH, ""))


def note_client_auths(context: Context, chosen: Sequence[str]) -> list[Finding]:
    """Apply tries a credential before it has read the instance, so the plan has to tell it this."""
    for build in context.every(Alias):
        if stored := _client_auth_once_applied(build):
            context.facts.client_auths[build.address] = stored
    return []


def sent_once_applied(build: Build[Alias], root: Path) -> Credential:
    """As `sent_by`, and with what the manifests leave to the records that are there."""
    return sent_by(build.entry, build.context.entries, root, _client_auth_once_applied(build))
