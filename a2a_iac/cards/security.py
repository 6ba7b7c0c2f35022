"""Read which credentials a card accepts, in the forms of every protocol version."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from a2a_iac.cards.fields import object_at, objects_at, strings, text_at, value_at


@dataclass(frozen=True)
class Scheme:
    name: str
    kind: Literal["header", "unsupported", "unknown"]
    label: str
    """What it asks for, in words: "a bearer token"."""
    header: str = ""
    """Empty when the card wants a key and does not say where."""
    prefix: str = ""
    token_url: str = ""
    """Only of a client credentials flow, since the others need a person."""
    scopes: tuple[str, ...] = ()


# 1.0 wraps a scheme's fields in one of these keys; earlier versions name a `type` beside the fields.
_WRAPPERS = {
    "apiKeySecurityScheme": "apikey",
    "httpAuthSecurityScheme": "http",
    "oauth2SecurityScheme": "oauth2",
    "openIdConnectSecurityScheme": "openidconnect",
    "mtlsSecurityScheme": "mutualtls",
}


def _scheme(name: str, declared: object) -> Scheme:
    kind, body = text_at(declared, "type").lower().replace("_", "").replace("-", ""), declared
    for wrapper, wrapped_kind in _WRAPPERS.items():
        if isinstance(wrapped := value_at(declared, wrapper), dict):
            kind, body = wrapped_kind, wrapped
    if kind == "apikey":
        location = (text_at(body, "in") or text_at(body, "location") or "header").lower()
        if location != "header":
            return Scheme(name, "unsupported", f"a key in the {location}")
        header = text_at(body, "name")
        return Scheme(name, "header", f"a key in the {header} header" if header else "a key", header)
    if kind in ("oauth", "oauth2", "openidconnect"):
        token_url = text_at(object_at(object_at(body, "flows"), "clientCredentials"), "tokenUrl")
        return Scheme(name, "header", "an OAuth token", "Authorization", "Bearer", token_url)
    if kind in ("http", "bearer", "basic"):
        prefix = (text_at(body, "scheme") if kind == "http" else kind).capitalize() or "Bearer"
        return Scheme(name, "header", f"Authorization: {prefix}", "Authorization", prefix)
    if kind in ("mutualtls", "mtls"):
        return Scheme(name, "unsupported", "a client certificate")
    return Scheme(name, "unknown", f'the unexplained scheme "{name}"')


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
                replace(
                    schemes.get(name) or _scheme(name, {"type": name}),
                    scopes=strings(value_at(scopes, "list") or scopes),
                )
                for name, scopes in needs.items()
            )
        )
    return tuple(alternatives)
