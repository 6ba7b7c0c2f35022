"""Call an agent as ServiceNow does: A2A 0.3 over JSON-RPC, with no version header and no redirects."""

from collections.abc import Mapping
from dataclasses import dataclass
from time import monotonic, sleep
from typing import Any
from uuid import uuid4

import httpx

from a2a_iac.cards.answer import Answer, read_answer
from a2a_iac.cards.checks import SERVE_0_3
from a2a_iac.cards.exchange import SECONDS, NoReply, Reply, exchange, location, tunnel_hint
from a2a_iac.cards.fields import object_at, text_at
from a2a_iac.cards.quoting import redact, secrets_in, shorten
from a2a_iac.findings import Finding, error, warning

TASK_NOT_FOUND = -32001
VERSION_UNSUPPORTED = -32009
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602


@dataclass(frozen=True)
class Outcome:
    passed: bool
    detail: str
    """Why it failed, or where the text was found."""
    text: str = ""
    status: int = 0
    rpc_code: int | None = None
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)  # An agent can echo a credential.
class _Call:
    reply: Reply | NoReply
    result: dict[str, Any] | None = None
    code: int | None = None
    complaint: str = ""

    @property
    def method_exists(self) -> bool:
        return self.result is not None or self.code in (TASK_NOT_FOUND, INVALID_PARAMS)


def _call(
    http: httpx.Client,
    endpoint: str,
    headers: Mapping[str, str],
    method: str,
    params: dict[str, Any],
    deadline: float,
) -> _Call:
    request = {"jsonrpc": "2.0", "id": str(uuid4()), "method": method, "params": params}
    reply = exchange(http, "POST", endpoint, headers, deadline, json=request)
    if isinstance(reply, NoReply):
        return _Call(reply)
    document = reply.document()
    problem = object_at(document, "error")
    code = problem.get("code")
    # REST gateways use the same shape for their errors, with the HTTP status as the code.
    if type(code) is int and (code < 0 or "jsonrpc" in document):
        return _Call(reply, code=code, complaint=text_at(problem, "message"))
    if "jsonrpc" in document and "result" in document and 200 <= reply.status < 300:
        return _Call(reply, result=object_at(document, "result"))
    return _Call(reply, complaint=text_at(problem, "message"))


def _http_fault(call: _Call, endpoint: str, headers: Mapping[str, str]) -> Finding | None:
    """What kept the request from a JSON-RPC server, if anything did."""
    reply, shown = call.reply, shorten(endpoint, 160)
    if isinstance(reply, NoReply):
        hint = tunnel_hint(endpoint, reply) or "Check that the agent is running, and reachable from here."
        return error("card-unreachable", f"cannot reach the endpoint {shown}: {reply.reason}.", hint)
    answered = f"the endpoint {shown} answered HTTP {reply.status}"
    if reply.redirects:
        hint = "Put the final URL in the card or the alias's `url`; check https and the trailing slash."
        return error("endpoint-redirect", f"{answered}, a redirect to {location(reply, headers)}.", hint)
    if reply.status in (401, 403):
        message = f"{answered} to {'the credential' if headers else 'a call with no credential'}."
        return error("auth-mismatch", message, "Check the header, scheme and secret in the alias's `auth`.")
    if reply.status in (502, 503, 504):
        hint = tunnel_hint(endpoint, reply) or "Check that the agent is running."
        return error("card-unreachable", f"{answered}.", hint)
    if call.result is None and call.code is None:
        body = "more than 1 MB" if reply.oversized else "a body that is not JSON-RPC"
        hint = "Check that the agent is running, and that the card's `url` is its exact JSON-RPC path."
        return error("transport", f"{answered} with {body}.", tunnel_hint(endpoint, reply) or hint)
    return None


def probe(
    http: httpx.Client, endpoint: str, headers: Mapping[str, str], *, authenticated: bool
) -> list[Finding]:
    """Ask for a task that does not exist, which shows the protocol version and never runs the agent.

    `authenticated` says that `headers` are exactly what the instance will send, possibly none.
    """
    deadline = monotonic() + SECONDS
    params = {"id": str(uuid4())}
    old = _call(http, endpoint, headers, "tasks/get", params, deadline)
    shown = shorten(endpoint, 160)
    if fault := _http_fault(old, endpoint, headers):
        if fault.code == "auth-mismatch" and not authenticated:
            message = (
                f"the endpoint {shown} wants a credential that is not available here, so it is unchecked."
            )
            return [warning("auth-mismatch", message, "Provide the alias's secret to have it checked.")]
        return [fault]
    if old.method_exists:
        return []
    if old.code in (METHOD_NOT_FOUND, VERSION_UNSUPPORTED):
        # A hand-written server may have message/send and no tasks/get, so that alone proves nothing.
        new = _call(http, endpoint, {**headers, "A2A-Version": "1.0"}, "GetTask", params, deadline)
        if new.method_exists:
            message = f"the endpoint {shown} serves only A2A 1.0, and ServiceNow speaks 0.3."
            return [error("protocol-version", message, SERVE_0_3)]
    message = f"the probe of {shown} is inconclusive: tasks/get gave JSON-RPC error {old.code}."
    return [warning("protocol-version", message, "Give the agent `tests`, and run `a2a-iac verify`.")]


def _quote(text: str, headers: Mapping[str, str]) -> str:
    return f'"{shorten(redact(text, secrets_in(headers)), 200)}"'


def _judge(
    answer: Answer, expect: str | None, headers: Mapping[str, str], *, waited: bool
) -> tuple[bool, str]:
    if not answer.state:
        return False, "the result is neither an A2A 0.3 task nor a message."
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
) -> Outcome:
    """Run the agent once. With `wait`, an unfinished task is polled until it ends. Never raises."""
    started = monotonic()
    deadline = started + timeout
    parts = [{"kind": "text", "text": text}]
    params: dict[str, Any] = {
        "message": {"kind": "message", "role": "user", "messageId": str(uuid4()), "parts": parts}
    }
    if callback_url:
        params["configuration"] = {"pushNotificationConfig": {"url": callback_url}}
    call = _call(http, endpoint, headers, "message/send", params, deadline)
    answer = read_answer(call.result or {})
    pause = 0.05
    while wait and answer.unfinished and monotonic() + pause < deadline:
        sleep(pause)
        pause = min(pause * 2, 2)
        poll = _call(http, endpoint, headers, "tasks/get", {"id": answer.task_id}, deadline)
        if isinstance(poll.reply, NoReply) and monotonic() >= deadline:
            break
        call, answer = poll, read_answer(poll.result or {})

    if fault := _http_fault(call, endpoint, headers):
        said = f" It said {_quote(call.complaint, headers)}." if call.complaint else ""
        passed, detail = False, fault.message + said
    elif call.code is not None:
        passed, detail = (
            False,
            f"the agent gave JSON-RPC error {call.code}: {_quote(call.complaint, headers)}.",
        )
    else:
        passed, detail = _judge(answer, expect, headers, waited=wait)
    artifacts_only = passed and list(answer.texts) == ["the artifacts"]
    return Outcome(
        passed=passed,
        detail=detail,
        text=redact(answer.text, secrets_in(headers)),
        status=call.reply.status if isinstance(call.reply, Reply) else 0,
        rpc_code=call.code,
        seconds=monotonic() - started,
        warnings=("the text is only in artifacts, which ServiceNow may not read.",) if artifacts_only else (),
    )


def url_answers(http: httpx.Client, url: str) -> str | None:
    """None if something answers at this callback URL, else the reason. Sends no credential."""
    deadline = monotonic() + SECONDS
    reply = exchange(http, "GET", url, {}, deadline)
    if isinstance(reply, Reply) and reply.status in (404, 501):
        # Some servers route by method, and know a webhook's path only for POST.
        reply = exchange(http, "POST", url, {}, deadline, json={})
    if isinstance(reply, NoReply):
        return reply.reason
    if reply.redirects:
        return f"it redirects to {location(reply, {})}"
    return f"it answered HTTP {reply.status}" if reply.status in (404, 410) or reply.status >= 500 else None
