"""Call the instance's exposed agents as each declared client would, and explain what it refuses."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import httpx

from a2a_iac.cards.credential import Credential, TokenRequest, sign_in
from a2a_iac.cards.rpc import send
from a2a_iac.findings import Refusal
from a2a_iac.kinds.callback.spec import Callback
from a2a_iac.kinds.exposed_agent.rows import card_url, execution_url
from a2a_iac.kinds.exposed_agent.spec import ExposedAgent
from a2a_iac.kinds.inbound_client.spec import InboundClient, InboundOAuth
from a2a_iac.kinds.inbound_client.tables import A2A_SCOPE, KEY_HEADER
from a2a_iac.kinds.settings.rows import CURRENT
from a2a_iac.kinds.settings.spec import MODE
from a2a_iac.kit.build import Build, Context, name_of
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.spec import secrets_of
from a2a_iac.kit.trial import Job, Trial
from a2a_iac.servicenow.lanes import LANES
from a2a_iac.servicenow.sign_in import GRANT_PROPERTY
from a2a_iac.servicenow.wire import explain

_TOKEN = f"The secret is wrong, {GRANT_PROPERTY} is off, or the client has no active user."
_CALL = {
    401: "The client's auth profile is not mapped to the A2A access policy, or its key is wrong.",
    403: "The client lacks the a2aauthscope scope, or its user lacks the REST roles.",
    -32602: "The instance's channel is asynchronous, and the client gave no callback URL.",
    -32003: "The callback URL is not in the registry, or is not verified.",
}
_CARD = _CALL | {
    400: "The agent is not discoverable, or `settings.third_party_access` is off.",
    500: "`settings.external_agents` or `settings.third_party_access` is off: the card needs both.",
}


def jobs(context: Context, chosen: Sequence[str], caller: Caller) -> list[Job]:
    """One job in all, which keeps to the instance's limit on requests at once."""
    exposed, clients, picked = context.every(ExposedAgent), context.every(InboundClient), set(chosen)
    if not exposed or picked.isdisjoint(
        [each.address for each in exposed] + [each.address for each in clients]
    ):
        return []
    exposed = _taking_part(exposed, picked)
    clients = [client for client in _taking_part(clients, picked) if not client.entry.release]
    if not clients:
        reason = "no inbound client is declared to call it as."
        return [lambda: [Trial(agent.address, "call", "").skipped(reason) for agent in exposed]]
    return [lambda: [trial for client in clients for trial in _as_client(caller, client, exposed)]]


def _taking_part(builds: list[Build[Any]], picked: set[str]) -> list[Build[Any]]:
    """A call takes a client and an agent, so where none of one side is chosen, all of it takes part."""
    return [build for build in builds if build.address in picked] or builds


def _as_client(
    caller: Caller, client: Build[InboundClient], exposed: Sequence[Build[ExposedAgent]]
) -> list[Trial]:
    trial, secret = (
        Trial(client.address, "signs in", caller.instance_url),
        next(secrets_of(client.entry), None),
    )
    if secret is None or secret.keep:
        return [trial.skipped("the manifests do not give its secret; for a generated key, add `key`.")]
    try:
        headers = sign_in(caller.http, _credential(caller, client.entry, secret.ref.read(caller.root)))
    except Refusal as refusal:
        return [trial.failed(f"{refusal.findings[0].message} {_TOKEN}")]
    if not headers:
        return [trial.failed(f"{secret.ref} is missing or empty.")]
    with ThreadPoolExecutor(LANES) as pool:
        runs = pool.map(lambda agent: list(_calls(caller, client, agent, headers)), exposed)
        return [trial for run in runs for trial in run]


def _credential(caller: Caller, client: InboundClient, secret: str | None) -> Credential:
    if isinstance(client.auth, InboundOAuth):
        # A restricted client may get only the scopes that it asks for.
        scopes = (name_of(A2A_SCOPE),) if client.only_a2a else ()
        request = TokenRequest(f"{caller.instance_url}/oauth_token.do", client.auth.client_id, scopes)
        return Credential("Authorization", "Bearer", secret, request)
    return Credential(KEY_HEADER, secret=secret)


def _calls(
    caller: Caller, client: Build[InboundClient], agent: Build[ExposedAgent], headers: dict[str, str]
) -> Iterator[Trial]:
    agent_id = agent.live("agent").get("sys_id", "")
    trial = Trial(agent.address, f"card, as {client.key}", card_url(caller.instance_url, agent_id))
    if not agent_id:
        yield trial.failed("the instance has no such agent.")
        return
    try:
        status = caller.http.get(trial.url, headers={**headers, "Accept": "application/json"}).status_code
    except httpx.HTTPError as problem:
        yield trial.failed(f"{explain(problem)}.")
        return
    if status != 200:
        yield trial.failed(f"the card gave HTTP {status}. {_CARD.get(status, '')}")
        return
    yield replace(trial, detail="the card is served.")
    asynchronous, callback = client.found(CURRENT[MODE]).get("synchronous") == "false", None
    if asynchronous and client.entry.callback:
        callback = client.context.at(Callback, client.entry.callback).entry.url
    url = execution_url(caller.instance_url, agent_id)
    for test in agent.entry.tests:
        outcome = send(
            caller.http,
            url,
            headers,
            test.send,
            test.expect,
            wait=asynchronous,
            callback_url=callback,
            timeout=test.timeout,
        )
        if not outcome.passed:
            cause = _CALL.get(outcome.rpc_code or 0) or _CALL.get(outcome.status, "")
            outcome = outcome._replace(detail=f"{outcome.detail} {cause}".strip())
        yield Trial(agent.address, f"{test.send} (as {client.key})", url).ended(outcome)
