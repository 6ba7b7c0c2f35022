"""Plan one environment, once another has proved the same manifests."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from a2a_iac.cards.card import Card, read_card
from a2a_iac.cards.compare import card_changes
from a2a_iac.findings import Finding, Refusal, error, errors, warning
from a2a_iac.manifest.models import Alias, Callback, InboundClient
from a2a_iac.manifest.policy import judge_of
from a2a_iac.manifest.project import Project
from a2a_iac.operations.instance import Instance
from a2a_iac.operations.planning import Planned, make_plan
from a2a_iac.operations.selection import select
from a2a_iac.operations.verifying import verify
from a2a_iac.resources.kind import Facts


def prove(source: Project, instance: Instance, only: Sequence[str]) -> Facts:
    """Refuses unless the source is as declared and passes its tests. Gives the cards that were tested."""
    name, planned = source.target.name, make_plan(source, instance, only)
    hint = f"Apply to {name} first, so that what is promoted is what was tested."
    drift = [
        error(
            "drift",
            f"{name} differs from the manifests ({'; '.join(c.details[:3]) or f'to {c.action}'}).",
            hint,
            c.address,
        )
        for c in planned.plan.changes
    ]
    if drift:
        raise Refusal(*drift)
    failures = [
        error(
            "test-failed",
            f'in {name}, "{trial.name or "deployed"}" failed: {trial.detail}',
            "",
            trial.address,
        )
        for trial in verify(source, instance, only)
        if trial.result == "failed"
    ]
    if failures:
        raise Refusal(*failures)
    return planned.facts


def plan_promotion(
    source: Project, tested: Facts, target: Project, instance: Instance, only: Sequence[str]
) -> Planned:
    planned = make_plan(target, instance, only)
    found = judge_of(target)(
        [*_cards(source, tested, planned.facts), *_shared(source, tested, target, planned.facts, only)]
    )
    if errors(found):
        raise Refusal(*found)
    return replace(planned, plan=replace(planned.plan, findings=[*planned.plan.findings, *found]))


def _without_urls(card: Card) -> Card:
    return read_card(json.loads(re.sub(r'https?://[^\s"\\]*', "https://host/", json.dumps(card.raw))))


def _cards(source: Project, tested: Facts, facts: Facts) -> Iterator[Finding]:
    name = source.target.name
    for key, card in facts.cards.items():
        if key not in tested.cards:
            yield warning(
                "untested",
                f"it is not deployed in {name}, so nothing tested it.",
                "Review it with care.",
                f"agent.{key}",
            )
        elif lines := card_changes(_without_urls(tested.cards[key]), _without_urls(card)):
            message = f"its card differs from the one tested in {name}: {'; '.join(lines)}."
            yield warning(
                "card-changed", message, "Check that both run the same release of the agent.", f"agent.{key}"
            )


def _secret(project: Project, entry: Alias | Callback | InboundClient) -> object:
    """Its value where that can be read, or else where it comes from."""
    secret = getattr(entry.auth, "key", None) or getattr(entry.auth, "client_secret", None)
    return None if secret is None or secret.keep else secret.ref.read(project.target.root) or secret.ref


def _shared(
    source: Project, tested: Facts, target: Project, facts: Facts, only: Sequence[str]
) -> Iterator[Finding]:
    theirs, ours = source.entries(), target.entries()
    hint = f"Unless that is meant, give {target.target.name} its own through `vars` or `overrides`."
    for address in select(target, only):
        old, new = theirs.get(address), ours.get(address)
        if not (
            isinstance(old, Alias | Callback | InboundClient)
            and isinstance(new, Alias | Callback | InboundClient)
        ):
            continue
        key, same = address.partition(".")[2], []
        urls = [
            getattr(entry, "url", None) or (known.endpoints.get(key) if isinstance(entry, Alias) else None)
            for entry, known in ((old, tested), (new, facts))
        ]
        if urls[0] and urls[0] == urls[1]:
            same.append(f"endpoint ({urls[0]})")
        if (secret := _secret(source, old)) and secret == _secret(target, new):
            same.append("secret")
        if same:
            message = f"{target.target.name} would use the same {' and '.join(same)} as {source.target.name}."
            yield warning("shared-with-source", message, hint, address)
