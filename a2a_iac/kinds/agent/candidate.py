"""One agent's card and endpoint, and all that speaks against them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cached_property

from a2a_iac.cards.card import Card
from a2a_iac.cards.checks import check_card, check_fit
from a2a_iac.cards.credential import Credential, sign_in
from a2a_iac.cards.rpc import probe
from a2a_iac.engine.plan.schema_check import misfits
from a2a_iac.findings import Finding, Refusal, error, errors, warning
from a2a_iac.kinds.agent import card as stored_card
from a2a_iac.kinds.agent import tables as t
from a2a_iac.kinds.agent.existing_alias import leads_elsewhere
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.alias.rows import deployed_url
from a2a_iac.kinds.alias.sign_in import is_someone_elses, sent_once_applied
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.build import Build
from a2a_iac.kit.caller import Caller
from a2a_iac.urls import origin, reach_findings


@dataclass
class Candidate:
    build: Build[Agent]
    caller: Caller
    card: Card | None = None
    findings: list[Finding] = field(default_factory=list)
    changed: bool = False
    """The card differs from the instance's copy."""
    _probing: Future[list[Finding]] | None = None

    @cached_property
    def provider(self) -> Provider:
        return self.build.context.at(Provider, self.build.entry.provider).entry

    @cached_property
    def alias(self) -> Build[Alias]:
        return self.build.context.at(Alias, self.build.entry.alias)

    @cached_property
    def credential(self) -> Credential:
        return sent_once_applied(self.alias, self.caller.root)

    @property
    def deployed_url(self) -> str:
        return deployed_url(self.alias)

    @property
    def pin(self) -> str:
        """The endpoint, where the card has no say in it."""
        alias = self.alias.entry
        return alias.url or (self.deployed_url if alias.existing or alias.release else "")

    @property
    def url(self) -> str:
        return self.pin or (self.card.endpoint if self.card else "")

    def note(self, findings: Iterable[Finding]) -> None:
        self.findings += self.caller.judge(
            replace(finding, address=self.build.address) for finding in findings
        )

    def examine(self, card: Card) -> None:
        """Judge a fetched card, with no further request."""
        # The stored copy is another way to the agent, so it may not lead where the manifests do not.
        trusted = card.endpoint and origin(card.endpoint) in map(origin, (self.provider.card_url, self.pin))
        self.card = card if trusted or not self.pin else card._replace(endpoint=self.pin)
        self.changed = stored_card.differs(self.build, self.card)
        self.note(check_card(card, probed=not self.provider.card_file, versions=self.caller.versions))
        self.note([*self.fit(card), *self._endpoint(card)])
        if self.changed:
            self.note(self._storable(self.card))
        if not errors(self.findings) and not (self.url and (card.name or self.build.entry.name)):
            message, hint = "the card gives no name or no endpoint.", "Set `name`, and the alias's `url`."
            self.findings.append(error("card-invalid", message, hint, self.build.address))

    def fit(self, card: Card) -> list[Finding]:
        asynchronous = self.build.entry.mode == "async"
        existing = is_someone_elses(self.alias.entry, self.build.context.entries)
        found = check_fit(card, self.credential, asynchronous=asynchronous, existing=existing)
        return [*found, *leads_elsewhere(self.build, card, self.caller)]

    def _endpoint(self, card: Card) -> Iterator[Finding]:
        if card.endpoint and self.pin and self.pin != card.endpoint and not self.alias.entry.existing:
            message = f"calls go to the alias's {self.pin}, but the card names {card.endpoint}."
            yield warning(
                "endpoint-origin", message, "If the agent or its tunnel has moved, update the alias."
            )
        if self.pin or not card.endpoint:
            return
        if not self.caller.local:
            private = self.alias.entry.behind_firewall()
            yield from reach_findings(card.endpoint, "the card's endpoint", may_be_private=private)
        if origin(card.endpoint) != origin(self.provider.card_url):
            source = origin(self.provider.card_url)
            message = f"the card is served from {source}, but sends calls to {card.endpoint}."
            hint = (
                "If that is right, pin it as the alias's `url`. "
                "If the agent's host or tunnel changed, correct its card."
            )
            yield error("endpoint-origin", message, hint)

    def _storable(self, card: Card) -> Iterator[Finding]:
        skills = stored_card.skill_columns(self.build, card).values()
        for table, values in [
            (t.CARD, stored_card.columns(card)),
            *((t.CARD_SKILL, skill) for skill in skills),
        ]:
            limits = stored_card.limits(self.build, table)
            for cause, cure in misfits(
                self.build.dictionary, self.build.snapshot.tables[table], values, limits
            ):
                yield error("schema", f"the card cannot be stored: {cause}", cure)

    def start_probe(self) -> None:
        """Ask an endpoint that is not proven yet whether it speaks A2A, without running the agent."""
        unproven = self.changed or self.url != self.deployed_url
        if unproven and not (self.provider.card_file or errors(self.findings)):
            self._probing = self.caller.pool.submit(self._probe_findings)

    def finish_probe(self) -> None:
        if self._probing:
            self.note(self._probing.result())

    def _probe_findings(self) -> list[Finding]:
        try:
            return self._probe()
        except Refusal as refusal:
            return list(refusal.findings)

    def _probe(self) -> list[Finding]:
        credential, consent = self.credential, self.caller.consent
        versions, timeout = self.caller.versions, self.provider.timeout
        if self.alias.entry.existing and origin(self.url) != origin(self.provider.card_url):
            # Its owner chose that URL, and the manifests send their secret only where they say.
            credential = replace(credential, secret=None)
        withheld = bool(consent.lacking(credential, self.url))
        found: list[Finding] = []
        complete = credential.available and not withheld
        try:
            headers = {} if withheld else sign_in(self.caller.http, credential, timeout=timeout)
        except Refusal as refusal:
            # A token endpoint may be open to the instance alone, so only its refusal is an error.
            found = [
                replace(f, level="warning") if f.code == "card-unreachable" else f for f in refusal.findings
            ]
            headers, complete = {}, False
        if errors(found):
            return found
        for finding in probe(
            self.caller.http,
            self.url,
            headers,
            authenticated=complete,
            card=self.card,
            versions=versions,
            timeout=timeout,
        ):
            if withheld and finding.code == "auth-mismatch":
                cause, hint = consent.withheld(credential, self.url)
                message = f"{self.url} wants a credential, so what it speaks is unchecked: {cause}"
                found.append(warning("secret-unchecked", message, f"Apply tries it before it writes. {hint}"))
                continue
            # It may be open to the instance alone. Then the card's own word has to do.
            out_of_reach = self.pin or self.alias.entry.behind_firewall()
            if finding.code == "card-unreachable" and out_of_reach and self.card:
                found += [
                    replace(finding, level="warning"),
                    *errors(check_card(self.card, probed=False, versions=versions)),
                ]
            else:
                found.append(finding)
        if complete and not found:
            self.build.context.facts.accepted.add((self.url, credential))
        return found
