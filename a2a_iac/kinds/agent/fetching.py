"""Fetch each provider's card once, in the background."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

from a2a_iac.cards.card import Card, load_card
from a2a_iac.cards.credential import Credential, sign_in
from a2a_iac.cards.fetch import fetch_card
from a2a_iac.findings import Finding, Refusal, error, warning
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.alias.sign_in import sent_by
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.build import Facts
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.spec import Entry


@dataclass
class Fetch:
    """Of one provider's card."""

    provider: Provider
    credential: Credential
    caller: Caller
    findings: list[Finding] = field(default_factory=list)
    future: Future[Card] | None = None
    _withheld: bool = False

    @property
    def _may_sign_in(self) -> bool:
        return not self.caller.consent.lacking(self.credential, self.provider.card_url)

    @property
    def signed_in(self) -> bool:
        """Whether the card was asked for with the credential."""
        return self.credential.available and not (self._withheld or self.provider.card_file)

    @property
    def has_arrived(self) -> bool:
        """Whether `card` would give a card at once, and ask nobody."""
        return bool(self.future and self.future.done() and not self.future.exception() and not self._withheld)

    def start_early(self) -> None:
        """Before the instance has told where it sends the secret, so only if that does not matter."""
        if self._may_sign_in:
            self.start()

    def start(self) -> None:
        if self.future is None:
            self._withheld = not self._may_sign_in
            self.future = self.caller.pool.submit(
                self._fetch, Credential() if self._withheld else self.credential
            )

    def _fetch(self, credential: Credential) -> Card:
        if self.provider.card_file:
            return load_card(self.caller.root / self.provider.card_file)
        http, timeout = self.caller.http, self.provider.timeout
        return fetch_card(
            http, self.provider.card_url, sign_in(http, credential, timeout=timeout), timeout=timeout
        )

    def card(self) -> Card:
        """Raises a Refusal if there is none. It may ask a person, so it belongs on the main thread."""
        assert self.future
        if not self._withheld:
            return self.future.result()
        consent, url = self.caller.consent, self.provider.card_url
        try:
            card = self.future.result()
        except Refusal as refusal:
            # A private card can also answer "not found", or lead to a sign-in page.
            failure = refusal.findings[0]
            if failure.code == "host-not-allowed":
                raise
            if not consent.ask(self.credential, url):
                cause, hint = consent.withheld(self.credential, url)
                raise Refusal(error("card-unreachable", f"{failure.message} {cause}", hint)) from None
            self.future = None
            self.start()
            return self.card()
        if not self._may_sign_in:
            cause, hint = consent.withheld(self.credential, url)
            self.findings = [
                warning("secret-unchecked", f"the card was read without signing in: {cause}", hint)
            ]
        return card


def start_fetches(entries: Mapping[str, Entry], facts: Facts, caller: Caller) -> dict[str, Fetch]:
    """By the address of each agent that is managed."""
    by_provider: dict[str, Fetch] = {}
    fetches = {}
    for address, agent in entries.items():
        if not isinstance(agent, Agent) or agent.release:
            continue
        if agent.provider not in by_provider:
            by_provider[agent.provider] = _fetch_for(entries, agent.provider, caller)
            by_provider[agent.provider].start_early()
        fetches[address] = by_provider[agent.provider]
        if not agent.adopt and (future := fetches[address].future):
            _note_name(future, address, facts)
    return fetches


def _note_name(fetch: Future[Card], address: str, facts: Facts) -> None:
    def note(done: Future[Card]) -> None:
        if not done.cancelled() and not done.exception():
            facts.names[address] = done.result().name

    fetch.add_done_callback(note)


def _fetch_for(entries: Mapping[str, Entry], key: str, caller: Caller) -> Fetch:
    provider = entries[f"{Provider.kind}.{key}"]
    assert isinstance(provider, Provider)
    alias = entries.get(f"{Alias.kind}.{provider.alias}")
    if provider.card_file or not (provider.alias and isinstance(alias, Alias)):
        return Fetch(provider, Credential(), caller)
    return Fetch(provider, sent_by(alias, entries, caller.root), caller)
