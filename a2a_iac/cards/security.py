"""Read which credentials a card accepts, in the forms of every protocol version."""

import re
from typing import Any, Literal, NamedTuple

from a2a_iac.cards.fields import object_at, objects_at, strings, text_at, value_at


class Flow(NamedTuple):
    grant: str
    token_url: str
    auth_url: str = ""


class Scheme(NamedTuple):
    name: str
    kind: Literal["header", "unsupported", "unknown"]
    label: str
    """What it asks for, in words: "a bearer token"."""
    header: str = ""
    """Empty when the card wants a key and does not say where."""
    prefix: str = ""
    oauth: bool = False
    """It wants a token from an issuer, so a fixed key would expire."""
    flows: tuple[Flow, ...] = ()
    """Those that an instance can run, best first. Empty if the card names none, as with OpenID Connect."""
    scopes: tuple[str, ...] = ()
    """Those that the card requires."""

    @property
    def grant(self) -> str:
        return self.flows[0].grant if self.flows else ""

    @property
    def token_url(self) -> str:
        return self.flows[0].token_url if self.flows else ""

    @property
    def auth_url(self) -> str:
        return self.flows[0].auth_url if self.flows else ""


_GRANTS = {"clientCredentials": "client_credentials", "authorizationCode": "authorization_code"}
_OTHER_FLOWS = ("implicit", "password", "deviceCode")
_SIGV4 = re.compile(r"sig[-_ ]?v4|aws4|aws[-_ ]?iam", re.IGNORECASE)
# These compute a new header for each request.
_CHALLENGES = ("Digest", "Negotiate", "Ntlm", "Dpop", "Hoba", "Mutual", "Signature")

# 1.0 wraps a scheme's fields in one of these keys; earlier versions name a `type` beside the fields.
_WRAPPERS = {
    "apiKeySecurityScheme": "apikey",
    "httpAuthSecurityScheme": "http",
    "oauth2SecurityScheme": "oauth2",
    "openIdConnectSecurityScheme": "openidconnect",
    "mtlsSecurityScheme": "mutualtls",
}


def _oauth(name: str, declared: dict[str, Any]) -> Scheme:
    flows = tuple(
        Flow(grant, text_at(flow, "tokenUrl"), text_at(flow, "authorizationUrl"))
        for key, grant in _GRANTS.items()
        if isinstance(flow := value_at(declared, key), dict)
    )
    others = [key for key in _OTHER_FLOWS if object_at(declared, key)]
    if others and not flows:
        return Scheme(name, "unsupported", f"an OAuth token from the {others[0]} flow")
    return Scheme(name, "header", "an OAuth token", "Authorization", "Bearer", oauth=True, flows=flows)


def _scheme(name: str, declared: object) -> Scheme:
    kind, body = text_at(declared, "type").lower().replace("_", "").replace("-", ""), declared
    for wrapper, wrapped_kind in _WRAPPERS.items():
        if isinstance(wrapped := value_at(declared, wrapper), dict):
            kind, body = wrapped_kind, wrapped
    # No version has a type for SigV4, so cards dress it as a key or as an HTTP scheme.
    marks = (text_at(body, key) for key in ("scheme", "bearerFormat", "x-amazon-apigateway-authtype"))
    if _SIGV4.search(" ".join((name, kind, *marks))):
        return Scheme(name, "unsupported", "an AWS SigV4 signature")
    if kind == "apikey":
        location = (text_at(body, "in") or text_at(body, "location") or "header").lower()
        if location != "header":
            return Scheme(name, "unsupported", f"a key in the {location}")
        header = text_at(body, "name")
        return Scheme(name, "header", f"a key in the {header} header" if header else "a key", header)
    if kind in ("oauth", "oauth2", "openidconnect"):
        return _oauth(name, object_at(body, "flows"))
    if kind in ("http", "bearer", "basic"):
        prefix = (text_at(body, "scheme") if kind == "http" else kind).capitalize() or "Bearer"
        if prefix in _CHALLENGES:
            return Scheme(name, "unsupported", f"HTTP {prefix} authentication")
        return Scheme(name, "header", f"Authorization: {prefix}", "Authorization", prefix)
    if kind in ("mutualtls", "mtls"):
        return Scheme(name, "unsupported", "a client certificate")
    return Scheme(name, "unknown", f'the unexplained scheme "{name}"')


def beyond_one_header(needs: tuple[Scheme, ...]) -> bool:
    """Whether an alternative surely takes more than the one fixed header or token that an alias sends."""
    headers = {scheme.header.lower() for scheme in needs if scheme.kind == "header"}
    prefixes = {scheme.prefix for scheme in needs if scheme.prefix}
    return len(headers) > 1 or len(prefixes) > 1 or any(scheme.kind == "unsupported" for scheme in needs)


def read_schemes(raw: dict[str, Any]) -> dict[str, Scheme]:
    if declared := object_at(raw, "securitySchemes"):
        return {name: _scheme(name, body) for name, body in declared.items()}
    # The 0.1 form, which later cards still use.
    legacy = object_at(raw, "authentication")
    return {
        name: _scheme(name, {"type": name, "name": text_at(legacy, "apiKeyHeader")})
        for name in strings(value_at(legacy, "schemes"))
        if name.lower() not in ("none", "public")
    }


def read_requirements(raw: dict[str, Any], schemes: dict[str, Scheme]) -> tuple[tuple[Scheme, ...], ...]:
    """Alternatives, each of which needs all of its schemes. An empty one admits anyone."""
    alternatives = []
    for entry in objects_at(raw, "securityRequirements") or objects_at(raw, "security"):
        needs = entry["schemes"] if isinstance(entry.get("schemes"), dict) else entry
        alternatives.append(
            tuple(
                (schemes.get(name) or _scheme(name, {"type": name}))._replace(
                    scopes=strings(value_at(scopes, "list") or scopes),
                )
                for name, scopes in needs.items()
            )
        )
    return tuple(alternatives)
