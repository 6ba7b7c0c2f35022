"""Nobody wrote an existing alias's URL into the manifests, so nobody has vouched for it."""

from dataclasses import replace

from a2a_iac.cards.card import Card
from a2a_iac.findings import Finding, warning
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.alias.tables import CONNECTION
from a2a_iac.kit.build import Build
from a2a_iac.kit.caller import Caller


def leads_elsewhere(agent: Build[Agent], card: Card, caller: Caller) -> list[Finding]:
    """An error for each active connection whose URL is not the card's, since the instance may pick any."""
    alias = agent.context.at(Alias, agent.entry.alias)
    if not (alias.entry.existing and card.endpoint):
        return []
    offered = {each.url.rstrip("/") for each in card.interfaces} | {card.endpoint.rstrip("/")}
    hint = "Name this agent's own alias. If a gateway stands between, add `ignore: [endpoint-origin]`."
    found = []
    for connection in agent.snapshot.find(CONNECTION, "connection_alias", alias.live("alias").get("sys_id")):
        url = connection.get("connection_url", "")
        if connection.get("active") == "true" and url and url.rstrip("/") not in offered:
            message = f"the existing alias leads to {url}, but the card names {card.endpoint}."
            found.append(warning("endpoint-origin", message, hint, agent.address))
    # As an error this code cannot be ignored, so it becomes one only once `ignore` has had its say.
    return [replace(finding, level="error") for finding in caller.judge(found)]
