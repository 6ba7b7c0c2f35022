"""What an alias would send to an agent: turn it into headers, or suggest one from a card."""

import re
from dataclasses import dataclass, field, replace
from time import monotonic

import httpx

from a2a_iac.cards.card import Card
from a2a_iac.cards.exchange import SECONDS, NoReply, exchange
from a2a_iac.cards.fields import text_at
from a2a_iac.cards.quoting import redact
from a2a_iac.cards.security import Scheme
from a2a_iac.findings import Refusal, error
from a2a_iac.urls import is_url

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[!-~]([ -~]*[!-~])?")
# Manifests are templates, so text from a card may enter one only if it has no braces.
_INERT = re.compile(r"[^{}\s]+")


@dataclass(frozen=True)
class TokenRequest:
    url: str
    client_id: str
    scopes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Credential:
    header: str = ""
    """Empty: nothing is sent."""
    scheme: str = ""
    secret: str | None = field(default=None, repr=False)
    """The key without `scheme`, or the client secret. None: not available here."""
    token: TokenRequest | None = None
    """The secret buys a token, which is sent as Authorization: Bearer."""


def _access_token(http: httpx.Client, request: TokenRequest, secret: str) -> str:
    form = {"grant_type": "client_credentials", "client_id": request.client_id, "client_secret": secret}
    if request.scopes:
        form["scope"] = " ".join(request.scopes)
    reply = exchange(http, "POST", request.url, {}, monotonic() + SECONDS, data=form)
    if isinstance(reply, NoReply):
        message = f"cannot reach the token endpoint {request.url}: {reply.reason}."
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
    message = f"the token endpoint {request.url} answered HTTP {reply.status}{said} and gave no token."
    hint = "Check `token_url`, `client_id`, `client_secret` and `scopes`, and that the grant is allowed."
    raise Refusal(error("auth-mismatch", message, hint))


def sign_in(http: httpx.Client, credential: Credential) -> dict[str, str]:
    """The headers that carry this credential; none if there is no secret to send."""
    if not credential.header or credential.secret is None:
        return {}
    if credential.token:
        return {"Authorization": f"Bearer {_access_token(http, credential.token, credential.secret)}"}
    header = credential.header
    value = f"{credential.scheme} {credential.secret}" if credential.scheme else credential.secret
    if not (_HEADER_NAME.fullmatch(header) and _HEADER_VALUE.fullmatch(value)):
        hint = (
            "Check `header` and the key for line breaks, spaces at either end and characters outside ASCII."
        )
        raise Refusal(error("auth-mismatch", "the key cannot be sent as an HTTP header.", hint))
    return {header: value}


def wanted_scheme(card: Card) -> Scheme | None:
    """The first way to sign in that one credential can meet, safe to write into a manifest.

    None if the card needs no sign-in, or offers none that can be met.
    """
    if () in card.alternatives:
        return None
    schemes = (needs[0] for needs in card.alternatives if len(needs) == 1)
    scheme = next((scheme for scheme in schemes if scheme.kind == "header"), None)
    if scheme is None:
        return None
    return replace(
        scheme,
        header=scheme.header if _HEADER_NAME.fullmatch(scheme.header) else "X-API-Key",
        prefix=scheme.prefix if _HEADER_NAME.fullmatch(scheme.prefix) else "",
        token_url=scheme.token_url if is_url(scheme.token_url) and _INERT.fullmatch(scheme.token_url) else "",
        scopes=tuple(filter(_INERT.fullmatch, scheme.scopes)),
    )
