"""Decide which card and endpoint each agent gets."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from a2a_iac.cards.card import Card
from a2a_iac.cards.checks import check_description
from a2a_iac.findings import Finding, Refusal, error, errors, warning
from a2a_iac.kinds.agent import card as stored_card
from a2a_iac.kinds.agent.candidate import Candidate
from a2a_iac.kinds.agent.fetching import Fetch, start_fetches
from a2a_iac.kinds.agent.reading import parts, provider_of
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.alias.sign_in import holder
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.build import Context, Facts
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.kind import Discovery
from a2a_iac.kit.spec import Entry
from a2a_iac.urls import origin


def discover(entries: Mapping[str, Entry], facts: Facts, caller: Caller) -> Discovery:
    # Starting a hundred threads takes as long as a request, so the first to the instance does not wait.
    fetches = caller.pool.submit(start_fetches, entries, facts, caller)
    early: dict[str, Candidate] = {}

    def begin(context: Context, new: Container[str]) -> None:
        """An agent with no records is judged by its card alone, so its probe need not wait for a read."""
        for address, fetch in fetches.result().items():
            candidate = Candidate(context.build(address), caller)
            owners = (address, candidate.alias.address, holder(candidate.alias).address)
            if fetch.has_arrived and all(each in new for each in owners):
                card = fetch.card()
                if not caller.consent.lacking(candidate.credential, candidate.pin or card.endpoint):
                    early[address] = _examined(candidate, fetch)

    return Discovery(lambda context, chosen: _decide(context, fetches.result(), early, caller), begin)


def _decide(
    context: Context, fetches: Mapping[str, Fetch], early: Mapping[str, Candidate], caller: Caller
) -> list[Finding]:
    """Each agent either gets a card, or has an error among the findings."""
    caller.consent.learn(context.survey)
    for fetch in fetches.values():
        fetch.start()
    candidates = [
        early.get(address) or _examined(Candidate(context.build(address), caller), fetch)
        for address, fetch in fetches.items()
    ]
    for each in candidates:
        each.finish_probe()
    _fall_back(context, [each for each in candidates if errors(each.findings)])
    sharing = defaultdict(list)
    for each in candidates:
        sharing[each.alias.key].append(each)
    for key, group in sharing.items():
        _agree(context, key, group)
    for each in candidates:
        if each.card and not errors(each.findings):
            _accept(context.facts, each, each.card)
    _aim_discovery_aliases(context)
    return [finding for each in candidates for finding in each.findings]


def _examined(candidate: Candidate, fetch: Fetch) -> Candidate:
    try:
        card = fetch.card()
    except Refusal as refusal:
        # With no card at all there is nothing to go on with, whatever `ignore` says.
        candidate.findings += [
            replace(finding, address=candidate.build.address) for finding in refusal.findings
        ]
    else:
        candidate.note(fetch.findings)
        if fetch.signed_in:
            candidate.build.context.facts.accepted.add((fetch.provider.card_url, fetch.credential))
        candidate.examine(card)
        candidate.start_probe()
    return candidate


def _accept(facts: Facts, candidate: Candidate, card: Card) -> None:
    facts.cards[candidate.build.address] = card
    facts.endpoints[candidate.alias.address] = candidate.url
    _allow_time(facts, candidate.alias.address, candidate.provider)
    candidate.note(check_description(candidate.build.entry.description or card.description))
    # Said only now, so that a policy against it refuses the plan, and does not just keep the old card.
    if candidate.changed and candidate.build.live("card"):
        hint = "Review the change in the plan. To hold a card still, use `card_file`."
        candidate.note([warning("card-changed", "the card differs from the instance's copy.", hint)])


def _aim_discovery_aliases(context: Context) -> None:
    """An alias that only fetches a card leads to that card."""
    calling = {build.entry.alias for build in context.every(Agent)}
    for provider in (build.entry for build in context.every(Provider)):
        if not provider.alias:
            continue
        address = context.at(Alias, provider.alias).address
        if provider.alias not in calling:
            context.facts.endpoints.setdefault(address, provider.card_url)
        if provider.alias not in calling or not provider.card_file:
            context.facts.card_urls.setdefault(address, provider.card_url)
            _allow_time(context.facts, address, provider)


def _allow_time(facts: Facts, alias: str, provider: Provider) -> None:
    facts.timeouts[alias] = max(provider.timeout, facts.timeouts.get(alias, 0))


def _fall_back(context: Context, candidates: Sequence[Candidate]) -> None:
    """A deployed agent keeps its stored card and endpoint, unless the manifests changed them."""
    stored = context.survey.live.settle(lambda: [_stored(each) for each in candidates])
    for each, card in zip(candidates, stored, strict=True):
        if card is None:
            continue
        # What is wrong with the manifests, and not with the new card, stays an error.
        misfit = each.fit(card)
        repeated = {finding.message for finding in misfit}
        kept = [_as_warning(finding) for finding in each.findings if finding.message not in repeated]
        each.card, each.findings, each.changed = card, [], False
        each.note([*kept, *misfit])


def _as_warning(finding: Finding) -> Finding:
    if finding.level == "warning":
        return finding
    return replace(finding, level="warning", hint=f"The stored card and endpoint are kept. {finding.hint}")


def _stored(candidate: Candidate) -> Card | None:
    """The instance's copy of the card, if it still stands for what the manifests declare."""
    live, record, declared = candidate.build.snapshot, candidate.build.live("agent"), candidate.provider
    if not record or declared.card_file:
        return None
    records = parts(live, record)
    provider = provider_of(live, records)
    if not (records["card"] and provider and provider.get("agent_card_url") == declared.card_url):
        return None
    card = stored_card.read(records["card"])
    repinned = candidate.card is not None and candidate.pin not in ("", candidate.deployed_url)
    if repinned or not card.endpoint:
        return None
    if candidate.pin or origin(card.endpoint) == origin(declared.card_url):
        return card
    # The stored copy can have been edited, and may no more steer a credential than a card may.
    return card._replace(endpoint=candidate.deployed_url) if candidate.deployed_url else None


def _agree(context: Context, key: str, group: Sequence[Candidate]) -> None:
    """An alias has one connection, and so one endpoint for all its agents."""
    urls = sorted({each.url for each in group if each.card})
    if len(urls) < 2:
        return
    message = f'the agents that share the alias "{key}" have different endpoints: {", ".join(urls)}.'
    moved = [each for each in group if each.card and each.url != each.deployed_url]
    for each in moved:
        hint = "Give each endpoint an alias of its own."
        each.findings.append(error("endpoint-origin", message, hint, each.build.address))
    _fall_back(context, [each for each in moved if each.build.live("card").get("url") == each.deployed_url])
