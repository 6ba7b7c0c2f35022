"""Signed-in sessions, and the elevation that lasts for one of them."""

import secrets
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from starlette.requests import cookie_parser

from .accounts import Caller, user_with_password
from .instance import Instance
from .wire import Call, Reply, json_reply, no_resource, not_authenticated, not_authorized

_ROLE = "security_admin"


@dataclass
class Session:
    user_id: str
    last_used: float
    csrf_token: str = field(default_factory=lambda: secrets.token_hex(36))
    elevated: bool = False


def session_id(call: Call) -> str:
    return cookie_parser(call.headers.get("cookie", "")).get("JSESSIONID", "")


def session_cookie(identifier: str = "") -> dict[str, str]:
    return {"Set-Cookie": f"JSESSIONID={identifier or secrets.token_hex(16)}; Path=/; HttpOnly"}


class Sessions:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._open: dict[str, Session] = {}

    def expire_all(self) -> None:
        self._open = {}

    def drop_elevation(self) -> None:
        for session in list(self._open.values()):
            session.elevated = False

    def proven(self, call: Call) -> Session | None:
        """The call's session. A cookie counts for nothing without the session's CSRF token."""
        session = self._by_cookie(call)
        return session if session and call.headers.get("x-usertoken") == session.csrf_token else None

    def angular(self, call: Call) -> Reply:
        """The processor behind the sign-in page."""
        match call.params.get("sysparm_type"):
            case "view_form.login":
                return self._login(call)
            case "get_user":
                if session := self.proven(call):
                    return json_reply(200, {"user_id": session.user_id})
                # The token is handed out on a 401, even to a session that is signed in.
                session = self._by_cookie(call)
                token = session.csrf_token if session else secrets.token_hex(36)
                return Reply(401, headers={"X-UserToken-Response": token})
        raise no_resource()

    def sign_out(self, call: Call) -> Reply:
        self._open.pop(session_id(call), None)
        return Reply(302, headers={"Location": "/logout_success.do"})

    def roles(self, call: Call, caller: Caller) -> Reply:
        """List or set the elevated roles. A refusal shows only in the list."""
        session = self.proven(call)
        if call.method == "POST":
            if not session:
                raise not_authenticated()
            wanted = str(call.json.get("roles", "")).split(",") if isinstance(call.json, dict) else []
            if _ROLE in wanted and _ROLE not in caller.roles:
                raise not_authorized(f"The user does not hold {_ROLE}")
            session.elevated = _ROLE in wanted and self._instance.behaviour.elevation != "refused"
        available = [{"name": _ROLE, "description": "May change access controls"}]
        result = {
            "roles": available if _ROLE in caller.roles else [],
            "activeRoles": [_ROLE] if session and session.elevated else [],
        }
        return json_reply(200, {"result": result})

    def _login(self, call: Call) -> Reply:
        form = dict(parse_qsl(call.body.decode(errors="replace")))
        user = user_with_password(self._instance, form.get("user_name", ""), form.get("user_password", ""))
        if not user or user["web_service_access_only"] == "true":
            return json_reply(200, {"status": "error", "message": "User name or password invalid"})
        if self._instance.behaviour.elevation == "mfa" and not self._exempt_from_mfa(user["sys_id"]):
            return json_reply(200, {"status": "mfa_code_required"})
        identifier = secrets.token_hex(16)
        self._open[identifier] = Session(user["sys_id"], self._instance.now())
        return json_reply(200, {"status": "success"}, session_cookie(identifier))

    def _exempt_from_mfa(self, user_id: str) -> bool:
        groups = self._instance.find("sys_user_group", name="MFA Exempted User Group")
        return any(self._instance.find("sys_user_grmember", user=user_id, group=g["sys_id"]) for g in groups)

    def _by_cookie(self, call: Call) -> Session | None:
        session, now = self._open.get(session_id(call)), self._instance.now()
        if not session or now - session.last_used > self._instance.behaviour.session_seconds:
            return None
        session.last_used = now
        return session
