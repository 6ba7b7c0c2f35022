"""Fetch each provider's card once, in the background."""

from collections.abc import Mapping
from concurrent.futures import Future

from a2a_iac.cards.card import Card, load_card
from a2a_iac.cards.credential import Credential, sign_in
from a2a_iac.cards.fetch import fetch_card
from a2a_iac.kinds import credentials
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.build import Facts
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.spec import Entry


def start_fetches(entries: Mapping[str, Entry], facts: Facts, caller: Caller) -> dict[str, Future[Card]]:
    """By the address of each agent that is managed."""
    by_provider: dict[str, Future[Card]] = {}
    fetches = {}
    for address, agent in entries.items():
        if not isinstance(agent, Agent) or agent.release:
            continue
        if agent.provider not in by_provider:
            by_provider[agent.provider] = caller.pool.submit(_fetch, entries, agent.provider, caller)
        fetches[address] = by_provider[agent.provider]
        if not agent.adopt:
            _note_name(fetches[address], address, facts)
    return fetches


def _note_name(fetch: Future[Card], address: str, facts: Facts) -> None:
    def note(done: Future[Card]) -> None:
        if not done.cancelled() and not done.exception():
            facts.names[address] = done.result().name

    fetch.add_done_callback(note)


def _fetch(entries: Mapping[str, Entry], key: str, caller: Caller) -> Card:
    provider = entries[f"{Provider.kind}.{key}"]
    assert isinstance(provider, Provider)
    if provider.card_file:
        return load_card(caller.root / provider.card_file)
    alias = entries.get(f"{Alias.kind}.{provider.alias}") if provider.alias else None
    credential = credentials.sent(alias.auth, caller.root) if isinstance(alias, Alias) else Credential()
    return fetch_card(caller.http, provider.card_url, sign_in(caller.http, credential))
