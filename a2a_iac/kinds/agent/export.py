"""Leave out of an exported agent what its card already says."""

from a2a_iac.kinds.agent import tables as t
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.callback.export import callback_for
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kinds.settings.rows import export_too
from a2a_iac.kinds.settings.spec import OUTBOUND
from a2a_iac.kit.export import Export
from a2a_iac.urls import is_url, origin


def tidied(export: Export, address: str, agent: Agent) -> Agent:
    export_too(export, OUTBOUND)
    card, changes = export.readings[address].card, {}
    if agent.mode == "async":
        changes = callback_for(export, agent.name)
    if card and agent.description == (card.description or agent.name):
        changes["description"] = None
    alias = f"{Alias.kind}.{agent.alias}"
    if agent.alias and all(
        _card_gives_endpoint(export, user, alias)
        for user in export.users[alias]
        if user.startswith(f"{Agent.kind}.")
    ):
        export.entries[alias] = export.entries[alias].model_copy(update={"url": None})
    return export.adopting(
        address, agent.model_copy(update=changes), export.live.find(t.AGENT, "name", agent.name)
    )


def _card_gives_endpoint(export: Export, agent: str, alias: str) -> bool:
    """A card may give the endpoint only if that is on the card's own origin."""
    reading = export.readings[agent]
    card_url = export.readings[f"{Provider.kind}.{reading.entry.provider}"].entry.card_url
    endpoint = reading.card.endpoint if reading.card else ""
    return (
        export.readings[alias].entry.url == endpoint
        and is_url(card_url)
        and origin(endpoint) == origin(card_url)
    )
