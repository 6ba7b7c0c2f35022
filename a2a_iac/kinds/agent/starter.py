"""A ready entry for an agent: the sandbox's demo, or one from its card."""

import json
from typing import Any
from urllib.parse import urlsplit

from a2a_iac.cards.card import Card
from a2a_iac.cards.credential import wanted_scheme
from a2a_iac.cards.inspection import inspect
from a2a_iac.cards.security import Scheme
from a2a_iac.findings import Finding, Refusal, errors, warning
from a2a_iac.kinds import credentials
from a2a_iac.kit.export import slug
from a2a_iac.kit.kind import Starter
from a2a_iac.kit.spec import Template
from a2a_iac.urls import is_url, origin

_SETTINGS = {"settings": {"external_agents": True}}
_ACCESS = {"acl": {"roles": ["itil"]}}
_DEMO = {
    "provider": {"card_url": Template("{{ sandbox_url }}/demo/.well-known/agent-card.json")},
    "alias": {"auth": {"type": "none"}},
    **_ACCESS,
    "tests": [{"send": "Hello", "expect": "You said"}],
}
_SOME_ISSUER = Scheme("", "header", "an OAuth token", oauth=True)


def starter(source: str | None) -> Starter:
    if source is None:
        return Starter("demo", _DEMO, _SETTINGS, [])
    try:
        card, found = inspect(source)
    except Refusal as refusal:
        if refusal.findings[0].code != "auth-mismatch":
            raise
        return _for_private_card(source, refusal.findings[0])
    findings = [warning(finding.code, finding.message, finding.hint) for finding in found]
    key = slug(card.name) or "agent"
    provider, files = {"card_url": source}, {}
    if not is_url(source):
        site = origin(card.endpoint) if card.endpoint else "https://agent.example"
        provider = {"card_url": f"{site}/.well-known/agent-card.json", "card_file": f"cards/{key}.json"}
        files[provider["card_file"]] = json.dumps(card.raw, indent=2) + "\n"
        message = (
            f"a file does not say where its card is served, so the entry assumes {provider['card_url']}."
        )
        findings.append(warning("card-url", message, "Check `card_url`: the instance is given it too."))
    if any(finding.code == "auth-unsupported" for finding in errors(found)):
        alias: dict[str, Any] = {"name": key, "existing": True}
    else:
        alias = _alias(card, key, provider["card_url"], findings)
    return Starter(key, {"provider": provider, "alias": alias, **_ACCESS}, _SETTINGS, findings, files)


def _variable(key: str) -> str:
    name = f"{key.upper().replace('-', '_')}_SECRET"
    return f"A2A_{name}" if name[0].isdigit() else name


def _alias(card: Card, key: str, card_url: str, findings: list[Finding]) -> dict[str, Any]:
    scheme = wanted_scheme(card)
    alias: dict[str, Any] = {"auth": credentials.suggest(scheme, _variable(key))}
    if card.endpoint and origin(card.endpoint) != origin(card_url):
        alias["url"] = card.endpoint
        message = f"the card sends calls to another origin, so the entry pins {card.endpoint}."
        findings.append(warning("endpoint-origin", message, "Check that address before you apply."))
    if scheme:
        hint = f"Set {_variable(key)}, and check the rest of `auth`."
        if scheme.oauth and not scheme.token_url:
            hint = (
                f"The card names no token URL: fill in `token_url` and `client_id`, and set {_variable(key)}."
            )
        findings.append(warning("secret-unchecked", "the agent wants a credential.", hint))
    return alias


def _for_private_card(url: str, denial: Finding) -> Starter:
    """One alias fetches the card and calls the agent. The hosts that hide their cards want OAuth."""
    host = urlsplit(url).hostname or ""
    key = slug(host.partition(".")[0]) if host[0].isalpha() else "agent"
    entry = {
        "provider": {"card_url": url, "alias": key},
        "alias": {"auth": credentials.suggest(_SOME_ISSUER, _variable(key))},
        **_ACCESS,
    }
    hint = f"Fill in the alias's `auth`, which also fetches the card, and set {_variable(key)}."
    return Starter(key, entry, _SETTINGS, [warning(denial.code, denial.message, hint)])
