"""What an alias would send to an agent: turn it into headers, or suggest one from a card."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from time import monotonic
from typing import Literal

import httpx

from a2a_iac.cards.card import Card
from a2a_iac.cards.exchange import SECONDS, NoReply, exchange, known_cure
from a2a_iac.cards.fields import text_at
from a2a_iac.cards.quoting import redact
from a2a_iac.cards.security import Flow, Scheme, beyond_one_header
from a2a_iac.findings import Refusal, error
from a2a_iac.secrets import SecretRef, basic_pair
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
    client_auth: Literal["body", "basic", "private_key_jwt"] = "body"
    grant: Literal["client_credentials", "jwt_bearer", "authorization_code"] = "client_credentials"
    params: Mapping[str, str] = field(default_factory=dict, hash=False)
    """More fields for the request's body, such as `audience`."""


@dataclass(frozen=True)
class Credential:
    header: str = ""
    """Empty: nothing is sent."""
    scheme: str = ""
    secret: str | None = field(default=None, repr=False)
    """The key without `scheme`, or the client secret. None: not available here."""
    token: TokenRequest | None = None
    """The secret buys a token, which is sent as Authorization: Bearer."""
    sources: tuple[SecretRef, ...] = field(default=(), compare=False)
    """Where the secret comes from."""

    @property
    def instance_only(self) -> bool:
        """Whether signing in takes a private key or a person's consent, which only the instance holds."""
        if self.token is None:
            return False
        return self.token.grant != "client_credentials" or self.token.client_auth == "private_key_jwt"

    @property
    def available(self) -> bool:
        """Whether `sign_in` gives exactly what the instance will send, which may be nothing."""
        return not self.header or (self.secret is not None and not self.instance_only)


def _access_token(http: httpx.Client, request: TokenRequest, secret: str, timeout: float) -> str:
    form: dict[str, str] = {"grant_type": request.grant}
    headers = {}
    if request.client_auth == "basic":
        # Not URL-encoded first: whether the instance does that is not known, and most clients do not.
        headers["Authorization"] = f"Basic {basic_pair(request.client_id, secret)}"
    else:
        form |= {"client_id": request.client_id, "client_secret": secret}
    if request.scopes:
        form["scope"] = " ".join(request.scopes)
    form.update(request.params)
    reply = exchange(http, "POST", request.url, headers, monotonic() + timeout, data=form)
    # A gateway also says "not found" to callers from outside, which tells nothing of the secret.
    if isinstance(reply, NoReply) or reply.status in (404, 408, 429) or reply.status >= 500:
        reason = reply.reason if isinstance(reply, NoReply) else f"it answered HTTP {reply.status}"
        message = f"cannot reach the token endpoint {request.url}: {reason}."
        hint = known_cure(request.url, reply) or "Check `token_url`, and that it is reachable from here."
        raise Refusal(error("card-unreachable", message, hint))
    answer = reply.document()
    token = text_at(answer, "access_token")
    if reply.status == 200 and _HEADER_VALUE.fullmatch(token):
        return token
    # Only a plain error code is repeated, because descriptions often quote the request.
    code = redact(text_at(answer, "error"), [secret])
    said = f" ({code})" if re.fullmatch(r"[a-z_]{1,40}", code) else ""
    message = f"the token endpoint {request.url} answered HTTP {reply.status}{said} and gave no token."
    hint = "Check `token_url`, `client_id`, `client_secret`, `client_auth` and `scopes`."
    raise Refusal(error("auth-mismatch", message, hint))


def sign_in(http: httpx.Client, credential: Credential, *, timeout: float = SECONDS) -> dict[str, str]:
    """The headers that carry this credential; none if it is not `available` here.

    Raises a Refusal: `auth-mismatch` if it is refused, `card-unreachable` if the token endpoint is silent.
    """
    if not credential.header or credential.secret is None or credential.instance_only:
        return {}
    if credential.token:
        return {
            "Authorization": f"Bearer {_access_token(http, credential.token, credential.secret, timeout)}"
        }
    header = credential.header
    value = f"{credential.scheme} {credential.secret}" if credential.scheme else credential.secret
    if not (_HEADER_NAME.fullmatch(header) and _HEADER_VALUE.fullmatch(value)):
        hint = (
            "Check `header` and the key for line breaks, spaces at either end and characters outside ASCII."
        )
        raise Refusal(error("auth-mismatch", "the key cannot be sent as an HTTP header.", hint))
    return {header: value}


def _inert_url(url: str) -> str:
    return url if is_url(url) and _INERT.fullmatch(url) else ""


def wanted_scheme(card: Card) -> Scheme | None:
    """The first way to sign in that one credential can meet, safe to write into a manifest.

    None if the card needs no sign-in, or offers none that can be met.
    """
    if () in card.alternatives:
        return None
    schemes = [
        max(needs, key=lambda scheme: scheme.oauth)
        for needs in card.alternatives
        if all(scheme.kind == "header" for scheme in needs) and not beyond_one_header(needs)
    ]
    if not schemes:
        return None
    # Any other way comes before one that needs a person.
    scheme = min(schemes, key=lambda scheme: scheme.grant == "authorization_code")
    return scheme._replace(
        header=scheme.header if _HEADER_NAME.fullmatch(scheme.header) else "X-API-Key",
        prefix=scheme.prefix if _HEADER_NAME.fullmatch(scheme.prefix) else "",
        flows=tuple(
            Flow(flow.grant, _inert_url(flow.token_url), _inert_url(flow.auth_url)) for flow in scheme.flows
        ),
        scopes=tuple(filter(_INERT.fullmatch, scheme.scopes)),
    )
