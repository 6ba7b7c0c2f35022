"""The four ways to sign in to an instance."""

import re
import time
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

import httpx

from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Call, interpret
from a2a_iac.servicenow.wire import Wire, explain

GRANT_PROPERTY = "glide.oauth.inbound.client.credential.grant_type.enabled"


@dataclass(frozen=True)
class FixedHeader:
    name: str
    value: str = field(repr=False)
    hint: str
    can_lock_out: bool = False

    def __post_init__(self) -> None:
        if not self.value.isascii():
            raise Refusal(error("sign-in", "the key or token is not ASCII text.", "Copy it again."))

    def headers(self, wire: Wire) -> Mapping[str, str]:
        return {self.name: self.value}

    def renew(self, refused: Mapping[str, str]) -> bool:
        return False


def basic(username: str, password: str) -> FixedHeader:
    hint = (
        "Check the password, and that no reset is pending. Recent instances restrict basic auth: the account "
        "must be web-service-only or hold the role snc_basic_auth_api_access. OAuth has no such limit."
    )
    value = f"Basic {b64encode(f'{username}:{password}'.encode()).decode()}"
    return FixedHeader("Authorization", value, hint, can_lock_out=True)


def api_key(key: str) -> FixedHeader:
    return FixedHeader(
        "x-sn-apikey", key, "Check the key, and that the Table API's access policy accepts keys."
    )


def token(value: str) -> FixedHeader:
    hint = "The token is wrong or has expired. Get a new one, or use `type: oauth`, which renews itself."
    return FixedHeader("Authorization", f"Bearer {value}", hint)


class ClientCredentials:
    can_lock_out = False
    hint = (
        "Check the client id and secret. The grant is off by default: "
        f"it needs the property {GRANT_PROPERTY} "
        "set to true, and an OAuth application user on the client."
    )

    def __init__(self, client_id: str, client_secret: str) -> None:
        self._form = {
            "grant_type": "client_credentials",
            "client_id": client_id,
            "client_secret": client_secret,
        }
        self._lock = Lock()
        self._headers: Mapping[str, str] = {}
        self._good_until = 0.0
        self._failure: Refusal | None = None

    def headers(self, wire: Wire) -> Mapping[str, str]:
        with self._lock:
            if self._failure:
                raise self._failure
            if time.monotonic() >= self._good_until:
                grant = self._grant(wire)
                lifetime = str(grant.get("expires_in", ""))
                self._headers = {"Authorization": f"Bearer {grant['access_token']}"}
                self._good_until = time.monotonic() + 0.9 * (int(lifetime) if lifetime.isdecimal() else 1800)
            return self._headers

    def renew(self, refused: Mapping[str, str]) -> bool:
        with self._lock:
            if refused is self._headers:
                self._good_until = 0.0
        return True

    def _grant(self, wire: Wire) -> dict[str, Any]:
        hint = "Check the instance's address and state, and HTTPS_PROXY and SSL_CERT_FILE if you need them."
        for attempt in range(ATTEMPTS):
            try:
                response = wire.request("POST", "/oauth_token.do", data=self._form)
            except httpx.HTTPError as problem:
                cause, wait = explain(problem), 0
            else:
                grant = json_object(response)
                if response.status_code == 200 and grant.get("access_token"):
                    return grant
                reply = interpret(
                    Call("GET", "", secret=True), response.status_code, response.headers, response.content
                )
                cause, wait = reply.message, reply.retry_after
                if reply.state == "refused" or reply.status == 401:
                    code = re.fullmatch(
                        r"(invalid|unsupported|unauthorized|access|server)_[a-z_]+", str(grant.get("error"))
                    )
                    cause, hint = f"{cause}, {code[0]}" if code else cause, self.hint
                    break
            if attempt < ATTEMPTS - 1:
                pause(attempt, wait)
        self._failure = Refusal(error("sign-in", f"{wire.url} gave no token ({cause}).", hint))
        raise self._failure


def json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        document = response.json()
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}
