"""Fetch the agents' cards, and decide which card and endpoint each agent gets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from a2a_iac.cards.card import Card, load_card
from a2a_iac.cards.checks import check_card, check_description, check_fit
from a2a_iac.cards.credential import sign_in
from a2a_iac.cards.fetch import fetch_card
from a2a_iac.cards.rpc import probe, url_answers
from a2a_iac.engine.fitting import misfits
from a2a_iac.findings import Finding, Refusal, error, errors, warning
from a2a_iac.manifest.models import Agent, Alias, Provider
from a2a_iac.manifest.policy import judge_of
from a2a_iac.manifest.project import Project
from a2a_iac.operations.credentials import credential_of, is_complete
from a2a_iac.operations.instance import Instance
from a2a_iac.resources import alias as aliases
from a2a_iac.resources import callback as callbacks
from a2a_iac.resources import card as cards
from a2a_iac.resources import tables as t
from a2a_iac.resources.agent import graph
from a2a_iac.resources.kind import Build, Facts
from a2a_iac.urls import origin, reach_findings

WORKERS = 100


@dataclass
class _Case:
    build: Build
    agent: Agent
    provider: Provider
    alias: Alias
    deployed_url: str
    card: Card | None = None
    findings: list[Finding] = field(default_factory=list)
    changed: bool = False

    @property
    def pin(self) -> str:
        return self.alias.url or (self.deployed_url if self.alias.existing or self.alias.release else "")

    @property
    def url(self) -> str:
        return self.pin or (self.card.endpoint if self.card else "")


class Discovery:
    """Starts fetching at once, so that the cards arrive while the instance is being read."""

    def __init__(
        self, project: Project, instance: Instance, pool: ThreadPoolExecutor, agents: Sequence[str]
    ) -> None:
        self._project, self._instance, self._pool = project, instance, pool
        self._judge = judge_of(project)
        self._agents = {key: agent for key in agents if not (agent := project.stack.agents[key]).release}
        # Starting a hundred threads takes as long as a request, so the first to the instance does not wait.
        self._fetches = pool.submit(self._start)

    def _start(self) -> dict[str, Future[Card]]:
        keys = dict.fromkeys(agent.provider for agent in self._agents.values())
        return {key: self._pool.submit(self._fetch, self._project.stack.providers[key]) for key in keys}

    def _fetch(self, provider: Provider) -> Card:
        target, http = self._project.target, self._instance.http
        if provider.card_file:
            return load_card(target.root / provider.card_file)
        credential = credential_of(target, self._project.stack.aliases.get(provider.alias or ""))
        return fetch_card(http, provider.card_url, sign_in(http, credential))

    def so_far(self) -> Facts:
        """With the names that have arrived, the search for namesakes can share an earlier round."""
        fetches = {
            key: self._fetches.result()[agent.provider]
            for key, agent in self._agents.items()
            if not agent.adopt
        }
        return Facts(
            names={key: f.result().name for key, f in fetches.items() if f.done() and not f.exception()}
        )

    def decide(self, build: Build, chosen: Sequence[str]) -> list[Finding]:
        """Fill in `build.facts`. Each agent either gets a card, or has an error among the findings."""
        stack = self._project.stack
        cases = [
            _Case(
                build.of(f"agent.{key}"),
                agent,
                stack.providers[agent.provider],
                stack.aliases[agent.alias],
                aliases.deployed_url(build, agent.alias),
            )
            for key, agent in self._agents.items()
        ]
        for case in cases:
            self._examine(case)
        doubtful = [
            case
            for case in cases
            if (case.changed or case.url != case.deployed_url)
            and not (case.provider.card_file or errors(case.findings))
        ]
        for case, found in zip(doubtful, self._pool.map(self._probe, doubtful), strict=True):
            self._note(case, found)
        sharing = defaultdict(list)
        for case in cases:
            sharing[case.agent.alias].append(case)
        self._fall_back([case for case in cases if errors(case.findings)])
        for key, group in sharing.items():
            self._agree(key, group)
        for case in cases:
            if case.card and not errors(case.findings):
                build.facts.cards[case.build.key] = case.card
                build.facts.endpoints[case.agent.alias] = case.url
                self._note(case, check_description(case.agent.description or case.card.description))
        for provider in stack.providers.values():
            if provider.alias and all(agent.alias != provider.alias for agent in stack.agents.values()):
                build.facts.endpoints.setdefault(provider.alias, provider.card_url)
        return [finding for case in cases for finding in case.findings] + list(self._callbacks(build, chosen))

    def _note(self, case: _Case, findings: Sequence[Finding]) -> None:
        case.findings += self._judge(replace(finding, address=case.build.address) for finding in findings)

    def _examine(self, case: _Case) -> None:
        try:
            card = self._fetches.result()[case.agent.provider].result()
        except Refusal as refusal:
            # With no card at all there is nothing to go on with, whatever `ignore` says.
            case.findings += [replace(finding, address=case.build.address) for finding in refusal.findings]
            return
        # The stored copy is another way to the agent, so it may not lead where the manifests do not.
        trusted = card.endpoint and origin(card.endpoint) in map(origin, (case.provider.card_url, case.pin))
        case.card = card if trusted or not case.pin else replace(card, endpoint=case.pin)
        stored, table = case.build.live("card"), case.build.survey.live.model[t.CARD]
        case.changed = not all(
            table.same(c, v, stored.get(c, "")) for c, v in cards.columns(case.card).items()
        )
        self._note(
            case,
            [
                *check_card(card, probed=not case.provider.card_file),
                *self._fit(case, card),
                *self._endpoint(case, card),
                *(self._storable(case.build, case.card) if case.changed else ()),
            ],
        )
        if not errors(case.findings) and not (case.url and (card.name or case.agent.name)):
            message = "the card gives no name or no endpoint."
            case.findings.append(
                error("card-invalid", message, "Set `name`, and the alias's `url`.", case.build.address)
            )
        if case.changed and stored and not errors(case.findings):
            hint = "Review the change in the plan. To hold a card still, use `card_file`."
            self._note(case, [warning("card-changed", "the card differs from the instance's copy.", hint)])

    def _fit(self, case: _Case, card: Card) -> list[Finding]:
        found = check_fit(
            card, credential_of(self._project.target, case.alias), asynchronous=case.agent.mode == "async"
        )
        return [finding for finding in found if not (case.alias.existing and finding.code == "auth-mismatch")]

    def _endpoint(self, case: _Case, card: Card) -> Iterator[Finding]:
        if card.endpoint and case.pin and case.pin != card.endpoint:
            message = f"calls go to the alias's {case.pin}, but the card names {card.endpoint}."
            yield warning(
                "endpoint-origin", message, "If the agent or its tunnel has moved, update the alias."
            )
        if case.pin or not card.endpoint:
            return
        if not self._project.target.local:
            yield from reach_findings(card.endpoint, "the card's endpoint")
        if origin(card.endpoint) != origin(case.provider.card_url):
            message = (
                f"the card is served from {origin(case.provider.card_url)}, "
                f"but sends calls to {card.endpoint}."
            )
            hint = (
                "If that is right, pin it as the alias's `url`. "
                "If the agent's host or tunnel changed, correct its card."
            )
            yield error("endpoint-origin", message, hint)

    def _storable(self, build: Build, card: Card) -> Iterator[Finding]:
        model = build.survey.live.model
        skills = cards.skill_columns(card, build.dictionary).values() if model[t.CARD_SKILL].parent else ()
        for table, values in [(t.CARD, cards.columns(card)), *((t.CARD_SKILL, skill) for skill in skills)]:
            for cause, cure in misfits(build.dictionary, model[table], values):
                yield error("schema", f"the card cannot be stored: {cause}", cure)

    def _probe(self, case: _Case) -> list[Finding]:
        http, credential = self._instance.http, credential_of(self._project.target, case.alias)
        found, complete = [], is_complete(case.alias, credential)
        try:
            headers = sign_in(http, credential)
        except Refusal as refusal:
            found, headers, complete = [replace(f, level="warning") for f in refusal.findings], {}, False
        for finding in probe(http, case.url, headers, authenticated=complete):
            # A pinned endpoint may be open to the instance alone. Then the card's own word has to do.
            if finding.code == "card-unreachable" and case.pin and case.card:
                found += [replace(finding, level="warning"), *errors(check_card(case.card, probed=False))]
            else:
                found.append(finding)
        return found

    def _fall_back(self, cases: Sequence[_Case]) -> None:
        """A deployed agent keeps its stored card and endpoint, unless the manifests changed them."""
        if not cases:
            return
        live = cases[0].build.survey.live
        graphs = live.settle(
            lambda: [
                graph(live, record) if record else None for record in (c.build.live("agent") for c in cases)
            ]
        )
        for case, around in zip(cases, graphs, strict=True):
            if not (around and around.card and around.provider) or case.provider.card_file:
                continue
            repinned = case.card is not None and case.pin not in ("", case.deployed_url)
            stored = cards.read(around.card)
            if (
                repinned
                or around.provider.get("agent_card_url") != case.provider.card_url
                or not stored.endpoint
            ):
                continue
            # The stored copy can have been edited, and may no more steer a credential than a card may.
            if not case.pin and origin(stored.endpoint) != origin(case.provider.card_url):
                if not case.deployed_url:
                    continue
                stored = replace(stored, endpoint=case.deployed_url)
            ours = self._fit(case, stored)
            kept = [
                replace(f, level="warning", hint=f"The stored card and endpoint are kept. {f.hint}")
                if f.level == "error"
                else f
                for f in case.findings
                if f.code != "card-changed" and all(f.message != finding.message for finding in ours)
            ]
            case.card, case.findings = stored, []
            self._note(case, [*kept, *ours])

    def _agree(self, key: str, group: Sequence[_Case]) -> None:
        """An alias has one connection, and so one endpoint for all its agents."""
        if len({case.url for case in group if case.card}) < 2:
            return
        others = ", ".join(sorted({case.url for case in group if case.card}))
        hint = "Give each endpoint an alias of its own."
        moved = [case for case in group if case.card and case.url != case.deployed_url]
        for case in moved:
            message = f'the agents that share the alias "{key}" have different endpoints: {others}.'
            case.findings.append(error("endpoint-origin", message, hint, case.build.address))
        self._fall_back([case for case in moved if case.build.live("card").get("url") == case.deployed_url])

    def _callbacks(self, build: Build, chosen: Sequence[str]) -> Iterator[Finding]:
        for key, callback in self._project.stack.callbacks.items():
            address = f"callback.{key}"
            if callback.verify != "probe" or callback.release or address not in chosen:
                continue
            verified = callbacks.is_verified(build.of(address), callback)
            if reason := None if verified else url_answers(self._instance.http, callback.url):
                hint = "Start the receiver and plan again, or press Verify URL on the instance."
                yield warning(
                    "callback-unverified", f"{callback.url} is not marked verified: {reason}.", hint, address
                )
            else:
                build.facts.answering.add(key)
