"""What an alias would send to an agent: turn it into headers, or suggest one from a card."""

import re
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Literal

import httpx

from a2a_iac.cards.card import Card
from a2a_iac.cards.exchange import SECONDS, NoReply, exchange
from a2a_iac.cards.fields import text_at
from a2a_iac.cards.quoting import redact
from a2a_iac.findings import Refusal, error
from a2a_iac.urls import is_url

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[!-~]([ -~]*[!-~])?")
# Manifests are templates, so text from a card may enter one only if it has no braces.
_INERT = re.compile(r"[^{}\s]+")


@dataclass(frozen=True)
class Credential:
    type: Literal["none", "api_key", "oauth"] = "none"
    header: str = ""
    scheme: str = ""
    secret: str | None = field(default=None, repr=False)
    """The key without `scheme`, or the client secret. None: not available here."""
    token_url: str = ""
    client_id: str = ""
    scopes: tuple[str, ...] = ()


def _access_token(http: httpx.Client, credential: Credential, secret: str) -> str:
    form = {"grant_type": "client_credentials", "client_id": credential.client_id, "client_secret": secret}
    if credential.scopes:
        form["scope"] = " ".join(credential.scopes)
    reply = exchange(http, "POST", credential.token_url, {}, monotonic() + SECONDS, data=form)
    if isinstance(reply, NoReply):
        message = f"cannot reach the token endpoint {credential.token_url}: {reply.reason}."
        raise Refusal(
            error("auth-mismatch", message, "Check `token_url`, and that it is reachable from here.")
        )
    answer = reply.document()
    token = text_at(answer, "access_token")
    if reply.status == 200 and _HEADER_VALUE.fullmatch(token):
        return token
    # Only a plain error code is repeated, because descriptions often quote the request.
    code = redact(text_at(answer, "error"), [secret])
    said = f" ({code})" if re.fullmatch(r"[a-z_]{1,40}", code) else ""
    message = (
        f"the token endpoint {credential.token_url} answered HTTP {reply.status}{said} and gave no token."
    )
    hint = "Check `token_url`, `client_id`, `client_secret` and `scopes`, and that the grant is allowed."
    raise Refusal(error("auth-mismatch", message, hint))


def sign_in(http: httpx.Client, credential: Credential) -> dict[str, str]:
    """The headers that carry this credential; none if there is no secret to send."""
    if credential.type == "none" or credential.secret is None:
        return {}
    if credential.type == "oauth":
        return {"Authorization": f"Bearer {_access_token(http, credential, credential.secret)}"}
    header = credential.header or "Authorization"
    value = f"{credential.scheme} {credential.secret}" if credential.scheme else credential.secret
    if not (_HEADER_NAME.fullmatch(header) and _HEADER_VALUE.fullmatch(value)):
        hint = (
            "Check `header` and the key for line breaks, spaces at either end and characters outside ASCII."
        )
        raise Refusal(error("auth-mismatch", "the key cannot be sent as an HTTP header.", hint))
    return {header: value}


def suggest_auth(card: Card, secret_name: str) -> dict[str, Any]:
    """An alias's `auth:` for the first alternative that one credential can meet."""
    if () in card.alternatives:
        return {"type": "none"}
    secret = {"env": secret_name}
    schemes = (scheme for needs in sorted(card.alternatives, key=len) for scheme in needs)
    scheme = next((scheme for scheme in schemes if scheme.kind == "header"), None)
    if scheme is None:
        return {"type": "none"}
    if is_url(scheme.token_url) and _INERT.fullmatch(scheme.token_url):
        scopes = [scope for scope in scheme.scopes if _INERT.fullmatch(scope)]
        auth = {"type": "oauth", "token_url": scheme.token_url, "client_id": "servicenow"}
        return {**auth, "client_secret": secret, **({"scopes": scopes} if scopes else {})}
    header = scheme.header if _HEADER_NAME.fullmatch(scheme.header) else "X-API-Key"
    prefix = {"scheme": scheme.prefix} if _HEADER_NAME.fullmatch(scheme.prefix) else {}
    return {"type": "api_key", "header": header, **prefix, "key": secret}
