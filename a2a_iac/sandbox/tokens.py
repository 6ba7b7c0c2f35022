"""The OAuth token endpoint, and the tokens it has issued."""

import secrets
from dataclasses import dataclass
from urllib.parse import parse_qsl

from .accounts import basic_credentials, usable, user_with_password
from .cipher import unseal
from .instance import Instance
from .schema import Row
from .wire import Call, Reply, json_reply

# The deploying client is built in, so that it works whatever becomes of the rows that manifests manage.
CLIENT_ID = "a2a-iac"
SECRET = "sandbox"
_GRANT_PROPERTY = "glide.oauth.inbound.client.credential.grant_type.enabled"


@dataclass(frozen=True)
class Token:
    user_id: str
    entity_id: str  # empty for the built-in client
    asked: frozenset[str]  # the scopes named in the request
    expires: float


class Tokens:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._issued: dict[str, Token] = {}

    def expire_all(self) -> None:
        self._issued = {}

    def valid(self, text: str) -> Token | None:
        token = self._issued.get(text)
        return token if token and token.expires > self._instance.now() else None

    def endpoint(self, call: Call) -> Reply:
        instance = self._instance
        form = dict(parse_qsl(call.body.decode(errors="replace")))
        client_id, secret = basic_credentials(call)
        client_id, secret = form.get("client_id", client_id), form.get("client_secret", secret)

        entity: Row | None = None
        if (client_id, secret) == (CLIENT_ID, SECRET):
            enabled = instance.behaviour.client_credentials
            user = instance.first("sys_user", user_name="admin")
        else:
            clients = instance.find("oauth_entity", client_id=client_id, type="client", active="true")
            entity = next((c for c in clients if secret and unseal(c["client_secret"]) == secret), None)
            if not entity:
                return _denied()
            granted = entity["inbound_grant_type"] in ("", "client_credential", "multiple")
            enabled = granted and instance.property_is_true(_GRANT_PROPERTY)
            user = instance.get("sys_user", entity["user"])

        if form.get("grant_type") == "password":
            user = user_with_password(instance, form.get("username", ""), form.get("password", ""))
        elif form.get("grant_type") != "client_credentials" or not enabled:
            return json_reply(400, dict.fromkeys(("error", "error_description"), "unsupported_grant_type"))
        if not user or not usable(user):
            return _denied()
        return self._issue(
            user["sys_id"], entity["sys_id"] if entity else "", frozenset(form.get("scope", "").split())
        )

    def _issue(self, user_id: str, entity_id: str, asked: frozenset[str]) -> Reply:
        behaviour, now = self._instance.behaviour, self._instance.now()
        issued = self._issued = {text: token for text, token in self._issued.items() if token.expires > now}
        same = (
            text
            for text, t in issued.items()
            if (t.user_id, t.entity_id, t.asked) == (user_id, entity_id, asked)
        )
        text = next(same, "") if behaviour.token_reused else ""
        if not text:
            text = secrets.token_urlsafe(48)
            issued[text] = Token(user_id, entity_id, asked, now + behaviour.token_seconds)
        seconds = round(issued[text].expires - now)
        return json_reply(200, {"access_token": text, "token_type": "Bearer", "expires_in": seconds})


def has_scope(instance: Instance, token: Token, entity: Row, name: str) -> bool:
    restricted = entity["scope_restriction_status"] == "restricted"
    if restricted and instance.behaviour.scope_must_be_asked and name not in token.asked:
        return False
    mapping = "oauth_entity_auth_scope_mapping"
    scopes = instance.find("sys_auth_scope", name=name)
    return any(instance.find(mapping, oauth_entity=entity["sys_id"], auth_scope=s["sys_id"]) for s in scopes)


def _denied() -> Reply:
    return json_reply(401, {"error": "server_error", "error_description": "access_denied"})
