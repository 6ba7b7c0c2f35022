"""Plan one environment, once another has proved the same manifests."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from a2a_iac.cards.card import Card, read_card
from a2a_iac.cards.compare import card_changes
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.make import Planned, make_plan
from a2a_iac.commands.verify import skipped_tests, verify
from a2a_iac.findings import Finding, Refusal, error, errors, warning
from a2a_iac.kit.build import Facts
from a2a_iac.kit.markers import Called, marked
from a2a_iac.kit.spec import Entry, secrets_of
from a2a_iac.manifest.project import Project
from a2a_iac.report.document import Basis
from a2a_iac.report.trials import Verification
from a2a_iac.urls import SANDBOX_URL, origin


def plan_promotion(
    source: Project,
    proven_on: Instance,
    target: Project,
    instance: Instance,
    only: Sequence[str],
    confirmed: bool,
) -> Planned:
    tested, verification = _prove(source, proven_on, only, confirmed)
    _refuse_skipped(verification, target)
    planned, judge = make_plan(target, instance, only, confirmed=confirmed), target.judge()
    plan = planned.plan
    found = judge(
        [*_cards(source, tested.facts, plan.basis.facts), *_shared(source, tested, target, plan.basis)]
    )
    found += judge(each for each in skipped_tests(verification.results) if target.target.forbids(each))
    if verification.results and not verification.summary["passed"]:
        message = f"no test passed in {source.target.name}, so nothing shows that its agents work."
        found += judge([warning("untested", message, "Test them on the instance.")])
    if errors(found):
        raise Refusal(*found)
    basis = replace(plan.basis, ignored=(*plan.basis.ignored, *judge.ignored))
    return planned._replace(plan=replace(plan, findings=[*plan.findings, *found], basis=basis))


def _prove(
    source: Project, instance: Instance, only: Sequence[str], confirmed: bool
) -> tuple[Basis, Verification]:
    """Refuses unless the source is as declared and passes its tests. Gives what was tested."""
    name, plan = source.target.name, make_plan(source, instance, only).plan
    found = []
    for change in plan.changes:
        how = "; ".join(change.details[:3]) if change.action == "update" else f"to {change.action}"
        hint = f"Apply to {name} first, so that what is promoted is what was tested."
        found.append(error("drift", f"{name} differs from the manifests ({how}).", hint, change.address))
    if found:
        raise Refusal(*found)
    verification = verify(source, instance, only, planning=not confirmed)
    for trial in verification.results:
        if trial.result == "failed":
            message = f'in {name}, "{trial.name or "deployed"}" failed: {trial.detail}'
            found.append(error("test-failed", message, "", trial.address))
    if found:
        raise Refusal(*found)
    return plan.basis, verification


def _refuse_skipped(verification: Verification, target: Project) -> None:
    """An entry that stays behind in the source is not promoted, and so needs no proof."""
    found = [replace(each, level="error") for each in verification.findings if each.address in target.entries]
    if found:
        raise Refusal(*found)


def _without_urls(card: Card) -> Card:
    return read_card(json.loads(re.sub(r'https?://[^\s"\\]*', "https://host/", json.dumps(card.raw))))


def _cards(source: Project, tested: Facts, facts: Facts) -> Iterator[Finding]:
    name = source.target.name
    for address, card in facts.cards.items():
        if address not in tested.cards:
            yield warning(
                "untested",
                f"it is not deployed in {name}, so nothing tested it.",
                "Review it with care.",
                address,
            )
        elif lines := card_changes(_without_urls(tested.cards[address]), _without_urls(card)):
            message = f"its card differs from the one tested in {name}: {'; '.join(lines)}."
            yield warning(
                "card-changed", message, "Check that both run the same release of the agent.", address
            )


def _secrets(project: Project, entry: Entry) -> set[object]:
    """The value of each where that can be read, or else where it comes from."""
    return {each.ref.read(project.target.root) or each.ref for each in secrets_of(entry) if not each.keep}


def _endpoints(address: str, entry: Entry, facts: Facts) -> set[str]:
    urls = [
        url or facts.endpoints.get(address) for _, url, called in marked(entry, Called) if called.endpoint
    ]
    # Each embedded sandbox serves its own demo agents under this one name.
    return {url for url in urls if url and origin(url) != SANDBOX_URL}


def _shared(source: Project, tested: Basis, target: Project, basis: Basis) -> Iterator[Finding]:
    hint = f"Unless that is meant, give {target.target.name} its own through `vars` or `overrides`."
    for address, new in basis.entries.items():
        if (old := source.entries.get(address)) is None:
            continue
        urls = _endpoints(address, old, tested.facts) & _endpoints(address, new, basis.facts)
        same = [f"endpoint ({url})" for url in sorted(urls)]
        if _secrets(source, old) & _secrets(target, new):
            same.append("secret")
        if same:
            message = f"{target.target.name} would use the same {' and '.join(same)} as {source.target.name}."
            yield warning("shared-with-source", message, hint, address)
