"""One JSON-RPC call to an agent, in the words of either protocol version."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import uuid4

import httpx

from a2a_iac.cards.exchange import NoReply, Reply, exchange, known_cure, location
from a2a_iac.cards.fields import object_at, text_at
from a2a_iac.cards.quoting import shorten
from a2a_iac.findings import Finding, error

TASK_NOT_FOUND = -32001
PUSH_UNSUPPORTED = -32003
OPERATION_UNSUPPORTED = -32004
VERSION_UNSUPPORTED = -32009
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602

_DENIAL = re.compile(
    r"unauthori[sz]ed|unauthenticated|authentication (failed|required)"
    r"|invalid (api.?key|token|credential)",
    re.IGNORECASE,
)


class Protocol(NamedTuple):
    version: str
    send: str
    get_task: str
    get_push_config: str
    headers: Mapping[str, str]


# A 0.3 client sends no version header, and a2a-sdk 1.x fails the 0.3 methods if it gets one.
V0_3 = Protocol("0.3", "message/send", "tasks/get", "tasks/pushNotificationConfig/get", {})
V1_0 = Protocol("1.0", "SendMessage", "GetTask", "GetTaskPushNotificationConfig", {"A2A-Version": "1.0"})
PROTOCOLS = (V0_3, V1_0)


@dataclass(frozen=True, repr=False)  # An agent can echo a credential.
class Call:
    reply: Reply | NoReply
    result: dict[str, Any] | None = None
    code: int | None = None
    complaint: str = ""

    @property
    def status(self) -> int:
        return self.reply.status if isinstance(self.reply, Reply) else 0

    @property
    def is_jsonrpc(self) -> bool:
        return self.result is not None or self.code is not None

    @property
    def method_unknown(self) -> bool:
        return self.code in (METHOD_NOT_FOUND, VERSION_UNSUPPORTED)

    @property
    def denied(self) -> bool:
        """Some servers refuse a credential in a JSON-RPC error, under HTTP 200."""
        if self.status in (401, 403) or self.code in (401, 403):
            return True
        return self.code is not None and bool(_DENIAL.match(self.complaint))


@dataclass(frozen=True, repr=False)
class Endpoint:
    """An agent's URL, with the headers that carry our credential and the time by which all calls must end."""

    http: httpx.Client
    url: str
    headers: Mapping[str, str]
    deadline: float

    @property
    def label(self) -> str:
        return f"the endpoint {shorten(self.url, 160)}"

    def call(self, method: str, params: dict[str, Any], headers: Mapping[str, str]) -> Call:
        request = {"jsonrpc": "2.0", "id": str(uuid4()), "method": method, "params": params}
        reply = exchange(self.http, "POST", self.url, self.headers, self.deadline, headers, json=request)
        if isinstance(reply, NoReply):
            return Call(reply)
        document = reply.document()
        problem = object_at(document, "error")
        code = problem.get("code")
        # REST gateways use the same shape for their errors, with the HTTP status as the code.
        if type(code) is int and (code < 0 or "jsonrpc" in document):
            return Call(reply, code=code, complaint=text_at(problem, "message"))
        if "jsonrpc" in document and "result" in document and 200 <= reply.status < 300:
            return Call(reply, result=object_at(document, "result"))
        return Call(reply, complaint=text_at(problem, "message"))

    def obstacle(self, call: Call) -> Finding | None:
        """What kept a call from the agent, whatever its method, if anything did."""
        reply = call.reply
        if isinstance(reply, NoReply):
            hint = known_cure(self.url, reply) or "Check that the agent is running, and reachable from here."
            return error("card-unreachable", f"cannot reach {self.label}: {reply.reason}.", hint)
        answered = f"{self.label} answered HTTP {reply.status}"
        if reply.redirects:
            hint = "Put the final URL in the card or the alias's `url`; check https and the trailing slash."
            message = f"{answered}, a redirect to {location(reply, self.headers)}."
            return error("endpoint-redirect", message, hint)
        if call.denied:
            if reply.status not in (401, 403):
                answered = f"{self.label} gave a refusal, JSON-RPC error {call.code},"
            message = f"{answered} to {'the credential' if self.headers else 'a call with no credential'}."
            return error(
                "auth-mismatch", message, "Check the header, scheme and secret in the alias's `auth`."
            )
        if reply.status in (408, 429, 502, 503, 504):
            hint = known_cure(self.url, reply) or "Check that the agent is running."
            return error("card-unreachable", f"{answered}.", hint)
        return None

    def not_jsonrpc(self, reply: Reply) -> Finding:
        body = "more than 1 MB" if reply.oversized else "a body that is not JSON-RPC"
        hint = "Check that the agent is running, and that the card's `url` is its exact JSON-RPC path."
        message = f"{self.label} answered HTTP {reply.status} with {body}."
        return error("transport", message, known_cure(self.url, reply) or hint)
