"""Make the plan of an apply, or of a destroy."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.comparison import Comparison, compare
from a2a_iac.commands.plan.describe import described, picture
from a2a_iac.commands.plan.head_start import HeadStart, is_new
from a2a_iac.commands.plan.writers import with_writers
from a2a_iac.commands.resources import bare, locate, resources
from a2a_iac.commands.selection import check_known, select, with_users
from a2a_iac.engine.plan.diff import assess
from a2a_iac.engine.plan.secret_changes import missing_secrets
from a2a_iac.engine.plan.sharing import users_left_out
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Finding, Refusal, error, errors
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Context, Facts
from a2a_iac.kit.kind import Discovery
from a2a_iac.kit.spec import Absent, Entry
from a2a_iac.manifest.project import Project
from a2a_iac.policy.judge import Judge
from a2a_iac.policy.rules import learned_findings
from a2a_iac.report.document import Basis, Plan


class Planned(NamedTuple):
    plan: Plan
    comparison: Comparison

    @property
    def survey(self) -> Survey:
        return self.comparison.context.survey


def located(
    project: Project, instance: Instance, entries: Mapping[str, Entry], only: Sequence[str], facts: Facts
) -> Context:
    """The entries with their records, found without waiting for any card."""
    context = _context(project, instance, entries, only, facts)
    locate(context, project.places)
    return context


def _context(
    project: Project, instance: Instance, entries: Mapping[str, Entry], only: Sequence[str], facts: Facts
) -> Context:
    context = instance.context(project.name, entries, facts)
    check_known(
        only, {*project.entries, *project.absent, *(e.address for e in context.survey.ledger.values())}
    )
    return context


def make_plan(
    project: Project, instance: Instance, only: Sequence[str] = (), *, confirmed: bool = False
) -> Planned:
    """`confirmed`: the plan will be applied with no question, which is consent to send its secrets."""
    planned = _make_plan(project, instance, only, confirmed)
    others = users_left_out(planned.survey) if only else []
    if not others:
        return planned
    # A shared credential changes for all its users, so they have to be looked at, and must be as declared.
    planned = _make_plan(project, instance, [*only, *others], confirmed)
    if changing := [each.address for each in planned.plan.changes if each.address in others and each.edits]:
        message = (
            "it shares a credential that this run changes, and has a change of its own that is left out."
        )
        raise Refusal(
            *(error("shared", message, f"Add --only {each}, or apply everything.", each) for each in changing)
        )
    return planned


def _make_plan(project: Project, instance: Instance, only: Sequence[str], confirmed: bool) -> Planned:
    chosen, facts, judge = select(project, only), Facts(), project.judge()
    examined = with_users(project, chosen)
    instance.target.check_secrets(examined)
    with instance.caller(judge, chosen.values() if confirmed else ()) as caller:
        discoveries = [kind.discover(examined, facts, caller) for kind in KINDS.values() if kind.discover]
        context = _context(project, instance, examined, only, facts)
        head_start = HeadStart(instance, applying=confirmed)
        _first_pass(context, chosen, discoveries, head_start, project.places)
        found = [finding for discovery in discoveries for finding in discovery.decide(context, list(chosen))]
    found += learned_findings(instance.target.policies, chosen, facts)
    if errors(found := judge(found)):
        raise Refusal(
            *found, *judge(each for state in context.survey.states.values() for each in state.problems)
        )
    # An entry that is adopted under the name in its card could not be found until now.
    late = [address for address, entry in chosen.items() if entry.adopt and address in facts.cards]
    assess(context.survey, resources(context, late, project.places))
    absent = {address: entry for address, entry in project.absent.items() if not only or address in only}
    basis = _basis(project, chosen, absent, only, facts)
    return _planned(project, instance, context, basis, judge, found, head_start)


def _first_pass(
    context: Context,
    chosen: Container[str],
    discoveries: Sequence[Discovery],
    head_start: HeadStart,
    places: Mapping[str, str],
) -> None:
    """Cards are judged against what is deployed, so a pass without them finds that."""
    wanted = resources(context, context.entries, places)
    new = {each.address for each in wanted if each.address in chosen and is_new(context.survey, each)}
    if new:
        head_start.expect_writes()
    for discovery in discoveries:
        discovery.begin(context, new)
    assess(context.survey, wanted)


def plan_destroy(project: Project, instance: Instance, only: Sequence[str] = ()) -> Planned:
    context = located(project, instance, {}, only, Facts())
    # No record links a callback to those who use it, so ask the manifests too.
    for user in sorted(
        entry.address for entry in context.survey.ledger.values() if entry.address not in only
    ):
        for need in project.needs.get(user, ()):
            if need in only:
                raise Refusal(
                    error("in-use", f"{user} needs it.", "Destroy that too, or change it first.", need)
                )
    absent = {
        address: Absent.of(entry)
        for address, entry in {**project.entries, **project.absent}.items()
        if not only or address in only
    }
    basis, head_start = _basis(project, {}, absent, only, context.facts), HeadStart(instance)
    return _planned(project, instance, context, basis, project.judge(), [], head_start)


def _basis(
    project: Project,
    entries: Mapping[str, Entry],
    absent: Mapping[str, Entry],
    only: Sequence[str],
    facts: Facts,
) -> Basis:
    left_out = [
        bare(project.name, address, entry).prefix
        for address, entry in {**project.entries, **project.absent}.items()
        if address not in entries and address not in absent
    ]
    return Basis(entries, facts, absent, tuple(only), tuple(sorted(left_out)))


def _planned(
    project: Project,
    instance: Instance,
    context: Context,
    basis: Basis,
    judge: Judge,
    found: list[Finding],
    head_start: HeadStart,
) -> Planned:
    comparison = compare(instance, context, basis, project.places, head_start.note_changes)
    context, survey = comparison.context, comparison.context.survey
    checked = judge([*comparison.findings, *missing_secrets(survey, instance.secrets)])
    waiting, held = comparison.waiting(judge, can_elevate=instance.can_elevate)
    findings = list(dict.fromkeys([*project.findings, *found, *checked, *held]))
    if errors(findings):
        raise Refusal(*findings)
    changes = described(context, comparison.changes, {wait.address for wait in waiting})
    changes = with_writers(changes, head_start.writers())
    findings += head_start.findings()
    basis = replace(basis, ignored=tuple(judge.ignored))
    plan = Plan(
        project.name,
        project.target.name,
        instance.identity,
        changes,
        findings,
        waiting,
        picture(context, changes),
        basis,
    )
    return Planned(plan, comparison)
