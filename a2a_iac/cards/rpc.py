"""Call an agent as ServiceNow does: over JSON-RPC, following no redirect."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from time import monotonic, sleep
from typing import Any, NamedTuple
from uuid import uuid4

import httpx

from a2a_iac.cards.answer import Answer, read_answer
from a2a_iac.cards.card import VERSIONS, Card
from a2a_iac.cards.checks import ALLOW_0_3, SERVE_0_3, version_mismatch
from a2a_iac.cards.credential import Credential
from a2a_iac.cards.evidence import Evidence, gather
from a2a_iac.cards.exchange import SECONDS, NoReply, Reply, exchange, location
from a2a_iac.cards.fields import object_at
from a2a_iac.cards.jsonrpc import (
    OPERATION_UNSUPPORTED,
    PROTOCOLS,
    PUSH_UNSUPPORTED,
    V0_3,
    V1_0,
    Call,
    Endpoint,
    Protocol,
)
from a2a_iac.cards.quoting import listing, redact, secrets_in, shorten
from a2a_iac.cards.trying import tried, untried
from a2a_iac.findings import Finding, error, warning


class Outcome(NamedTuple):
    passed: bool
    detail: str
    """Why it failed, or where the text was found."""
    text: str = ""
    status: int = 0
    """Of HTTP; 0 if nothing answered."""
    rpc_code: int | None = None
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()


def _spoken(versions: Collection[str], card: Card | None = None, url: str = "") -> list[Protocol]:
    """The protocols that the instance speaks, with 1.0 first if the card offers it at this URL."""
    spoken = [protocol for protocol in PROTOCOLS if protocol.version in versions]
    if card and any(entry.url == url and entry.claims(["1.0"]) for entry in card.interfaces):
        spoken.reverse()
    return spoken


def _not_served(agent: Endpoint, versions: Collection[str]) -> Finding:
    for other in PROTOCOLS:
        if other.version not in versions and gather(agent, other).served:
            message = (
                f"{agent.label} serves only A2A {other.version}, and ServiceNow speaks {listing(versions)}."
            )
            return error("protocol-version", message, SERVE_0_3 if other is V1_0 else ALLOW_0_3)
    methods = listing((protocol.send for protocol in _spoken(versions)), " or ")
    hint = "Put the URL of an A2A agent in the card's `url`: this may be an MCP server, or another service."
    return error("transport", f"{agent.label} speaks JSON-RPC, but does not serve {methods}.", hint)


def _unproven(agent: Endpoint, evidence: Evidence, mismatch: Finding | None) -> Finding:
    call = evidence.call
    answer = f"HTTP {call.status}" if call.code is None else f"JSON-RPC error {call.code}"
    said = f"{evidence.protocol.send} without a message got {answer if call.status else 'no answer'}"
    if mismatch and call.status:
        # The card says that the version is not served, and the endpoint shows nothing else.
        return replace(mismatch, message=f"{mismatch.message} The probe showed nothing else: {said}.")
    message = f"the probe of {agent.label} is inconclusive: {said}."
    return warning("protocol-version", message, "Give the agent `tests`, and run `a2a-iac verify`.")


def probe(
    http: httpx.Client,
    endpoint: str,
    headers: Mapping[str, str],
    *,
    authenticated: bool,
    card: Card | None = None,
    versions: Collection[str] = VERSIONS,
    timeout: float = SECONDS,
) -> list[Finding]:
    """Whether the endpoint takes messages in one of these `versions`. Never runs the agent.

    `authenticated` says that `headers` are exactly what the instance will send, possibly none.
    If the `card` declares none of the versions, its word stands unless the endpoint shows otherwise.
    """
    agent = Endpoint(http, endpoint, headers, monotonic() + timeout)
    mismatch = version_mismatch(card, versions) if card else None
    if mismatch and mismatch.level != "error":
        mismatch = None
    unproven = []
    for protocol in _spoken(versions, card, endpoint):
        evidence = gather(agent, protocol, thorough=mismatch is not None)
        if evidence.served:
            return []
        if evidence.call.denied and not authenticated:
            message = f"{agent.label} wants a credential that is not available here, so it is unchecked."
            return [warning("auth-mismatch", message, "Provide the alias's secret to have it checked.")]
        if evidence.fault:
            return [evidence.fault]
        if evidence.served is None:
            unproven.append(evidence)
    return [_unproven(agent, unproven[0], mismatch) if unproven else _not_served(agent, versions)]


def try_credential(
    http: httpx.Client,
    endpoint: str,
    credential: Credential,
    *,
    versions: Collection[str] = VERSIONS,
    timeout: float = SECONDS,
) -> list[Finding]:
    """Sign in and call the endpoint, without running the agent.

    Nothing if the credential gets in, the error `auth-mismatch` if the token endpoint or the agent refuses
    it, and the warning `secret-untried` if neither could be shown.
    """

    def call(headers: Mapping[str, str]) -> list[Finding]:
        agent = Endpoint(http, endpoint, headers, monotonic() + timeout)
        for protocol in _spoken(versions):
            evidence = gather(agent, protocol)
            if fault := evidence.fault:
                return [fault if evidence.call.denied else untried(fault.message, fault.hint)]
            if evidence.served:
                return []
        return [untried(f"{agent.label} gave no clear answer.", "Run `a2a-iac verify`.")]

    return tried(http, credential, call, timeout)


def _quote(text: str, headers: Mapping[str, str]) -> str:
    return f'"{shorten(redact(text, secrets_in(headers)), 200)}"'


def _judge(
    answer: Answer, expect: str | None, headers: Mapping[str, str], *, waited: bool
) -> tuple[bool, str]:
    if not answer.state:
        return False, "the result is neither a task nor a message of the A2A version that was spoken."
    if answer.unfinished:
        why = "when the time ran out" if waited else "and ServiceNow does not poll in sync mode"
        return False, f"the task was still {answer.state} {why}."
    if answer.state not in ("completed", "input-required"):
        said = f": {_quote(answer.text, headers)}" if answer.text else ""
        return False, f"the task ended as {_quote(answer.state, headers)}{said}."
    if not answer.text:
        return False, "the reply holds no text from the agent."
    places = [place for place, text in answer.texts.items() if (expect or "").casefold() in text.casefold()]
    if not places:
        return (
            False,
            f"expected {_quote(expect or '', headers)}, but the agent said {_quote(answer.text, headers)}.",
        )
    verb = "asked for more input" if answer.state == "input-required" else "answered"
    return True, f"the agent {verb} in {' and '.join(places)}."


def _message(protocol: Protocol, text: str, *, blocking: bool, callback_url: str | None) -> dict[str, Any]:
    message: dict[str, Any] = {"messageId": str(uuid4())}
    configuration: dict[str, Any] = {}
    if protocol is V0_3:
        message |= {"kind": "message", "role": "user", "parts": [{"kind": "text", "text": text}]}
        # Servers of 0.2 refuse a configuration that lacks the modes.
        at_once, push_key = {"blocking": False, "acceptedOutputModes": []}, "pushNotificationConfig"
    else:
        message |= {"role": "ROLE_USER", "parts": [{"text": text}]}
        at_once, push_key = {"returnImmediately": True}, "taskPushNotificationConfig"
    if not blocking:
        configuration |= at_once
    if callback_url:
        configuration[push_key] = {"url": callback_url}
    if not configuration:
        return {"message": message}
    return {"message": message, "configuration": configuration}


def _tenant(protocol: Protocol, card: Card | None, url: str) -> dict[str, str]:
    """In 1.0, an interface can name a tenant, which every call must repeat."""
    if card and protocol is V1_0:
        for entry in card.interfaces:
            if entry.url == url and entry.tenant:
                return {"tenant": entry.tenant}
    return {}


def _poll(
    agent: Endpoint, protocol: Protocol, tenant: dict[str, str], call: Call, answer: Answer
) -> tuple[Call, Answer]:
    pause = 0.05
    while answer.unfinished and monotonic() + pause < agent.deadline:
        sleep(pause)
        pause = min(pause * 2, 2)
        poll = agent.call(protocol.get_task, {"id": answer.task_id, **tenant}, protocol.headers)
        if isinstance(poll.reply, NoReply) and monotonic() >= agent.deadline:
            break
        call, answer = poll, read_answer(poll.result or {})
    return call, answer


def _ask_about_push(agent: Endpoint, protocol: Protocol, tenant: dict[str, str], task_id: str) -> Call:
    """Reading a task's push settings shows whether the agent has any, and makes it call nobody."""
    params = {"id": task_id} if protocol is V0_3 else {"taskId": task_id, "id": task_id, **tenant}
    return agent.call(protocol.get_push_config, params, protocol.headers)


def _failure(agent: Endpoint, call: Call) -> str:
    """Why the call has no result; empty if it has one."""
    fault, reply = agent.obstacle(call), call.reply
    if isinstance(reply, Reply) and not fault and not call.is_jsonrpc:
        fault = agent.not_jsonrpc(reply)
    if fault and isinstance(reply, NoReply):
        return f"{fault.message} {reply.hint}".rstrip()
    if fault:
        return (
            f"{fault.message} It said {_quote(call.complaint, agent.headers)}."
            if call.complaint
            else fault.message
        )
    if call.code is not None:
        return f"the agent gave JSON-RPC error {call.code}: {_quote(call.complaint, agent.headers)}."
    return ""


def send(
    http: httpx.Client,
    endpoint: str,
    headers: Mapping[str, str],
    text: str,
    expect: str | None = None,
    *,
    wait: bool = False,
    callback_url: str | None = None,
    timeout: float = 60,
    card: Card | None = None,
    versions: Collection[str] = VERSIONS,
) -> Outcome:
    """Run the agent once. Raises only what the client's guard raises.

    `wait` is for an async agent: the call does not block, the task is polled until it ends, and the agent
    must support push notifications. Of several `versions`, the one that the `card` offers is tried first.
    """
    started = monotonic()
    agent = Endpoint(http, endpoint, headers, started + timeout)
    for protocol in _spoken(versions, card, endpoint):
        tenant = _tenant(protocol, card, endpoint)
        params = _message(protocol, text, blocking=not wait, callback_url=callback_url)
        call = agent.call(protocol.send, params | tenant, protocol.headers)
        # Only an unknown method is sure not to have run the agent.
        if not call.method_unknown:
            break
    result = call.result or {}
    if protocol is V1_0:
        result = object_at(result, "task") or object_at(result, "message")
    answer = read_answer(result)
    if wait:
        call, answer = _poll(agent, protocol, tenant, call, answer)

    passed, detail = False, _failure(agent, call)
    if not detail:
        passed, detail = _judge(answer, expect, headers, waited=wait)
    warnings = []
    if passed and list(answer.texts) == ["the artifacts"]:
        warnings.append("the text is only in artifacts, which ServiceNow may not read.")
    # An agent that was given a callback has already had its chance to refuse it.
    if passed and wait and not callback_url:
        push = _ask_about_push(agent, protocol, tenant, answer.task_id or str(uuid4()))
        if push.code == PUSH_UNSUPPORTED:
            passed, detail = False, "the agent sends no push notifications, so an async call gets no answer."
        elif push.method_unknown or push.code == OPERATION_UNSUPPORTED:
            warnings.append("the agent keeps no push settings, so it may never answer an async call.")
    return Outcome(
        passed=passed,
        detail=detail,
        text=redact(answer.text, secrets_in(headers)),
        status=call.status,
        rpc_code=call.code,
        seconds=monotonic() - started,
        warnings=tuple(warnings),
    )


def url_answers(http: httpx.Client, url: str, *, timeout: float = 10) -> str | None:
    """None if something answers at this callback URL, else the reason. Sends no credential."""
    deadline = monotonic() + timeout
    reply = exchange(http, "GET", url, {}, deadline)
    if isinstance(reply, Reply) and reply.status in (404, 501):
        # Some servers route by method, and know a webhook's path only for POST.
        reply = exchange(http, "POST", url, {}, deadline, json={})
    if isinstance(reply, NoReply):
        return reply.reason
    if reply.redirects:
        return f"it redirects to {location(reply, {})}"
    return f"it answered HTTP {reply.status}" if reply.status in (404, 410) or reply.status >= 500 else None
