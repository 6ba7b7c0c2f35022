"""Call the instance's exposed agents as each declared client would, and explain what it refuses."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx

from a2a_iac.cards.credential import Credential, TokenRequest, sign_in
from a2a_iac.cards.rpc import send
from a2a_iac.findings import Refusal
from a2a_iac.manifest.models import InboundClient, InboundOAuth, Secret
from a2a_iac.operations.instance import Instance
from a2a_iac.report.trials import Trial
from a2a_iac.resources import exposed_agent, inbound_client, settings
from a2a_iac.resources.kind import Build
from a2a_iac.servicenow.sign_in import GRANT_PROPERTY
from a2a_iac.servicenow.wire import LANES, explain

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


def inbound_trials(
    instance: Instance, build: Build, exposed: Sequence[str], callers: Sequence[str]
) -> list[Trial]:
    declared = build.stack.inbound_clients.items()
    clients = {key: c for key, c in declared if f"inbound_client.{key}" in callers and not c.release}
    if not clients:
        return [
            Trial(address, "call", "").skipped("no inbound client is declared to call it as.")
            for address in exposed
        ]
    trials = []
    for key, client in clients.items() if exposed else ():
        try:
            headers = _headers(instance, client)
        except Refusal as refusal:
            cause = f"{refusal.findings[0].message} {_TOKEN}"
            trials.append(Trial(f"inbound_client.{key}", "signs in", instance.url).failed(cause))
            continue
        if not headers:
            trials.append(_without_secret(Trial(f"inbound_client.{key}", "signs in", instance.url), client))
            continue
        with ThreadPoolExecutor(LANES) as pool:
            runs = [
                pool.submit(list, _as_client(instance, build.of(address), key, headers))
                for address in exposed
            ]
            trials += [trial for run in runs for trial in run.result()]
    return trials


def _secret(client: InboundClient) -> Secret | None:
    return client.auth.client_secret if isinstance(client.auth, InboundOAuth) else client.auth.key


def _without_secret(trial: Trial, client: InboundClient) -> Trial:
    secret = _secret(client)
    if secret and not secret.keep:
        return trial.failed(f"{secret.ref} is missing or empty.")
    return trial.skipped("the manifests do not give its secret; for a generated key, add `key`.")


def _headers(instance: Instance, client: InboundClient) -> dict[str, str]:
    auth, source = client.auth, _secret(client)
    secret = source.ref.read(instance.target.root) if source else None
    if isinstance(auth, InboundOAuth):
        token_url = f"{instance.url}/oauth_token.do"
        return sign_in(
            instance.http,
            Credential("Authorization", "Bearer", secret, TokenRequest(token_url, auth.client_id)),
        )
    return sign_in(instance.http, Credential(inbound_client.KEY_HEADER, secret=secret))


def _as_client(instance: Instance, build: Build, key: str, headers: dict[str, str]) -> Iterator[Trial]:
    agent_id, client = build.live("agent").get("sys_id"), build.stack.inbound_clients[key]
    trial = Trial(build.address, f"card, as {key}", exposed_agent.card_url(instance.url, agent_id or ""))
    if not agent_id:
        yield trial.failed("the instance has no such agent.")
        return
    try:
        status = instance.http.get(trial.url, headers={**headers, "Accept": "application/json"}).status_code
    except httpx.HTTPError as problem:
        yield trial.failed(f"{explain(problem)}.")
        return
    if status != 200:
        yield trial.failed(f"the card gave HTTP {status}. {_CARD.get(status, '')}")
        return
    yield replace(trial, detail="the card is served.")
    asynchronous = (
        build.survey.bound.get(settings.CURRENT[settings.MODE].id, {}).get("synchronous") == "false"
    )
    callback = build.stack.callbacks[client.callback].url if client.callback and asynchronous else None
    url = exposed_agent.execution_url(instance.url, agent_id)
    for test in build.stack.exposed_agents[build.key].tests:
        outcome = send(
            instance.http, url, headers, test.send, test.expect, wait=asynchronous, callback_url=callback
        )
        cause = "" if outcome.passed else _CALL.get(outcome.rpc_code or 0) or _CALL.get(outcome.status, "")
        yield Trial(build.address, f"{test.send} (as {key})", url).ended(
            replace(outcome, detail=f"{outcome.detail} {cause}".strip())
        )
