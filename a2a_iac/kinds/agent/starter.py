"""A ready entry for an agent: the sandbox's demo, or one from its card."""

from typing import Any

from a2a_iac.cards.credential import wanted_scheme
from a2a_iac.cards.inspection import inspect
from a2a_iac.findings import Refusal, error, warning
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


def starter(url: str | None) -> Starter:
    if url is None:
        return Starter("demo", _DEMO, _SETTINGS, [])
    if not is_url(url):
        raise Refusal(
            error("usage", "--card takes the card's http(s) URL.", "The instance needs that URL too.")
        )
    card, found = inspect(url)
    findings = [warning(finding.code, finding.message, finding.hint) for finding in found]
    key = slug(card.name) or "agent"
    variable = f"{key.upper().replace('-', '_')}_SECRET"
    if variable[0].isdigit():
        variable = f"A2A_{variable}"
    alias: dict[str, Any] = {"auth": credentials.suggest(wanted_scheme(card), variable)}
    if card.endpoint and origin(card.endpoint) != origin(url):
        alias["url"] = card.endpoint
        message = f"the card sends calls to another origin, so the entry pins {card.endpoint}."
        findings.append(warning("endpoint-origin", message, "Check that address before you apply."))
    if alias["auth"]["type"] != "none":
        hint = f"Set {variable}, and check the rest of `auth`."
        findings.append(warning("secret-unchecked", "the agent wants a credential.", hint))
    return Starter(key, {"provider": {"card_url": url}, "alias": alias, **_ACCESS}, _SETTINGS, findings)
