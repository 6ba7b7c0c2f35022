"""Send one request to the instance: signed in, within the limit on concurrency, noting its clock."""

import logging
import time
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from email.utils import parsedate_to_datetime
from threading import Lock
from typing import Any, Protocol

import httpx

from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.calls import Call, Reply, interpret
from a2a_iac.servicenow.lanes import Lanes
from a2a_iac.servicenow.queries import Form

# Above the platform's 60-second quota, so a call that timed out here is no longer running there.
TIMEOUT = httpx.Timeout(75, connect=10)
_OUT_OF_SCOPE = "the OAuth client is limited to its scopes (HTTP 403: Access to unscoped api is not allowed)."
_WIDEN_SCOPE = (
    "In the application registry, make the client broadly scoped, or give it the scope useraccount."
)

log = logging.getLogger(__name__)


class SignIn(Protocol):
    @property
    def can_lock_out(self) -> bool:
        """Repeated failures could lock the account, so the first request goes alone."""

    @property
    def hint(self) -> str:
        """The cure for a refused sign-in."""

    def headers(self, wire: "Wire") -> Mapping[str, str]: ...

    def renew(self, refused: Mapping[str, str]) -> bool:
        """Forget the headers that were refused; say whether new ones can be had."""


class Wire:
    def __init__(self, url: str, http: httpx.Client, sign_in: SignIn, lanes: Lanes) -> None:
        self.url, self.http, self.sign_in, self.lanes = url, http, sign_in, lanes
        self.batching = True
        self.forms: dict[tuple[str, str, bool], Form | None] = {}
        """For each kind of query that was refused, the form that works; None if none does."""
        self._accepted = False
        self._first = Lock()
        self._rejected: Refusal | None = None
        self._clock = time.time() - time.monotonic()

    def now(self) -> float:
        """The time on the instance."""
        return self._clock + time.monotonic()

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self.lanes.turn:
            response = self.http.request(method, self.url + path, **options)
        # A response and its stream refer to each other, which would keep both bodies until a collection.
        response.stream = httpx.ByteStream(response.content)
        with suppress(KeyError, ValueError):
            self._clock = parsedate_to_datetime(response.headers["date"]).timestamp() - time.monotonic()
        log.debug("%s %s: %s", method, path.partition("?")[0], response.status_code)
        return response

    def send(self, call: Call) -> Reply:
        with self._first if self.sign_in.can_lock_out and not self._accepted else nullcontext():
            if self._rejected:
                raise self._rejected
            if call.batch and not self.batching:
                return Reply("unsent", message="Batch is off")
            headers = self.sign_in.headers(self)
            reply = self._send(call, headers)
            # A second 401 may be a second expiry. A password is never renewed, and so never tried again.
            for _ in range(3):
                if reply.status == 401 and self.sign_in.renew(headers):
                    headers = self.sign_in.headers(self)
                    reply = self._send(call, headers)
            # Sign-in policies are set for each API, so a 401 from Batch alone settles nothing.
            if call.batch and (reply.state == "refused" or reply.status == 401):
                self.batching = False
                return Reply("unsent", message="Batch is off")
            if reply.status == 401 and call.optional:
                return Reply("refused", 401, reply.message)
            if reply.status == 401:
                message = f"{self.url} refused the sign-in ({reply.message})."
                self._rejected = Refusal(error("sign-in", message, self.sign_in.hint))
                raise self._rejected
            if is_out_of_scope(reply) and not call.optional:
                raise Refusal(error("sign-in", _OUT_OF_SCOPE, _WIDEN_SCOPE))
            self._accepted = True
            return reply

    def _send(self, call: Call, signed: Mapping[str, str]) -> Reply:
        media_type, content = call.file or ("application/json", None)
        headers = {"Accept": "application/json", "Content-Type": media_type, **signed}
        try:
            response = self.request(call.method, call.url, json=call.body, content=content, headers=headers)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as problem:
            return Reply("unsent", message=explain(problem))
        except httpx.HTTPError as problem:
            return Reply("unknown", message=explain(problem))
        return interpret(call, response.status_code, response.headers, response.content)


def is_out_of_scope(reply: Reply) -> bool:
    return reply.status == 403 and "unscoped api" in reply.message.lower()


def explain(problem: httpx.HTTPError) -> str:
    """Only connection errors are quoted: others can repeat a header's value."""
    if isinstance(problem, httpx.ConnectError | httpx.ProxyError):
        return f"cannot connect: {problem}"
    return f"no answer ({type(problem).__name__})"
