"""The names that an agent cannot have. Its ACL is named after it, and may travel in an XML update set."""

import re
from collections.abc import Iterator

from a2a_iac.cards.card import CONTROL
from a2a_iac.findings import Finding, error
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kit.build import Build

# An ACL's name is split at its dots, and a part that ends in an asterisk matches other names.
_WILDCARD = re.compile(r"\*\s*(\.|$)")


def name_findings(name: str, whose: str = "its") -> Iterator[Finding]:
    hint = "Give the agent a `name` without it."
    if CONTROL.search(name):
        yield error("manifest", f"{whose} name has a control character.", hint)
    elif _WILDCARD.search(name):
        message = f'the `*` in {whose} name "{name}" would make its ACL a wildcard that covers other agents.'
        yield error("manifest", message, hint)


def effective_name_findings(build: Build[Agent]) -> Iterator[Finding]:
    """Where the manifests give no name, the instance's stands, or else the card's."""
    if build.entry.name:
        yield from name_findings(build.entry.name)
    elif deployed := build.live("agent").get("name"):
        yield from name_findings(deployed, "its deployed")
    elif card := build.context.facts.cards.get(build.address):
        yield from name_findings(card.name, "its card's")
