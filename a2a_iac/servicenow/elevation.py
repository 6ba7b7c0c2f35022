"""A signed-in session that has elevated its own security_admin role: the only REST way to write an ACL."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import httpx

from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.sign_in import json_object
from a2a_iac.servicenow.wire import Wire, explain

ROLE = "security_admin"
_ROLES = "/api/now/ui/impersonate/role"
_MFA_HINT = (
    'Every local account has to enrol in MFA, unless it is in the group "MFA Exempted User Group". '
    "Add it there; or remove `elevation`, and import the ACLs as an update set."
)


class ElevatedSession:
    can_lock_out = False
    hint = (
        f"The `elevation` account needs a local password, the {ROLE} role and no MFA, and must not be "
        "web-service-only. Or remove `elevation`, and import the ACLs as an update set."
    )

    def __init__(self, username: str, password: str) -> None:
        self.username, self._password = username, password
        self._headers: Mapping[str, str] = {}

    def headers(self, wire: Wire) -> Mapping[str, str]:
        if self._headers:
            return self._headers
        # A session can end between two steps, which looks just like a role that is not granted.
        for _ in range(3):
            if token := self._sign_in(wire):
                self._headers = {"X-UserToken": token, "Accept": "application/json"}
                self._request(wire, "POST", _ROLES, json={"roles": ROLE}, headers=self._headers)
                if not self.lapsed(wire):
                    return self._headers
        raise self._refusal(f"the instance did not grant {ROLE if token else 'a session token'}")

    def renew(self, refused: Mapping[str, str]) -> bool:
        self._headers = {}
        return True

    def lapsed(self, wire: Wire) -> bool:
        result = json_object(self._request(wire, "GET", _ROLES, headers=self._headers)).get("result")
        return not (isinstance(result, dict) and ROLE in (result.get("activeRoles") or ()))

    def sign_out(self, wire: Wire) -> None:
        """Otherwise the session would keep its role until it times out. If this fails, it does just that."""
        if self._headers:
            with suppress(httpx.HTTPError):
                wire.request("GET", "/logout.do", headers=self._headers, timeout=5)
            self._headers = {}

    def _sign_in(self, wire: Wire) -> str:
        """Gives the session's token; empty if none came."""
        wire.http.cookies.clear()
        form = {
            "sysparm_type": "login",
            "user_name": self.username,
            "user_password": self._password,
            "ni.nolog.user_password": "true",
        }
        login = self._request(wire, "POST", "/angular.do?sysparm_type=view_form.login", data=form)
        status = json_object(login).get("status")
        if status == "mfa_code_required":
            raise self._refusal("the account needs an MFA code", _MFA_HINT)
        if status == "error" or login.is_error:
            raise self._refusal("the sign-in was refused")
        # This call answers 401 by design, and hands over the CSRF token as it does so.
        answer = self._request(wire, "POST", "/angular.do?sysparm_type=get_user")
        return str(answer.headers.get("X-UserToken-Response", ""))

    def _request(self, wire: Wire, method: str, path: str, **options: Any) -> httpx.Response:
        cause, wait = "", ""
        for attempt in range(ATTEMPTS):
            if attempt:
                pause(attempt - 1, int(wait) if wait.isdecimal() else 0)
            try:
                response = wire.request(method, path, **options)
            except httpx.HTTPError as problem:
                cause = explain(problem)
                continue
            passing = response.status_code in (202, 429) or response.is_server_error
            if not passing and b"Hibernating" not in response.content:
                return response
            cause, wait = f"HTTP {response.status_code}", response.headers.get("retry-after", "")
        raise self._refusal(cause)

    def _refusal(self, cause: str, hint: str = "") -> Refusal:
        return Refusal(
            error("elevation", f'cannot elevate as "{self.username}": {cause}.', hint or self.hint)
        )
