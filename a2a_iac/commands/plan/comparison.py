"""Hold a plan's basis against the instance. Planning and applying both go through here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from a2a_iac.commands.follow_ups import follow_ups
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.leftovers import leftovers, note_losses
from a2a_iac.commands.resources import bare, instance_findings, resources
from a2a_iac.engine.plan.changes import Change, changes
from a2a_iac.engine.plan.diff import assess, scope
from a2a_iac.engine.plan.refusals import refusals
from a2a_iac.engine.plan.schema_check import schema_findings
from a2a_iac.engine.plan.shared_rows import disagreements
from a2a_iac.engine.plan.waits import Wait, waits
from a2a_iac.engine.rows import Goal, Resource
from a2a_iac.findings import Finding, warning
from a2a_iac.kit.build import Context
from a2a_iac.policy.judge import Judge
from a2a_iac.report.document import Basis


class Comparison(NamedTuple):
    context: Context
    goal: Goal
    changes: dict[str, Change]
    """By resource prefix."""
    findings: list[Finding]
    """Not judged yet."""
    unclaimed: list[Wait]

    def waiting(self, judge: Judge, *, can_elevate: bool) -> tuple[list[Wait], list[Finding]]:
        """What is left to a person as things now stand, and the findings that go with that."""
        findings, standing = follow_ups(self.context, judge)
        for wait in (*waits(self.context.survey, can_elevate=can_elevate), *self.unclaimed):
            judged = judge([warning(wait.code, wait.message, "", wait.address)]) if wait.code else []
            if judged or not wait.code:
                standing.append(wait)
                findings += judged
        return standing, findings


def compare(
    instance: Instance,
    located: Context,
    basis: Basis,
    places: Mapping[str, str] = {},
    on_changes: Callable[[Context, Mapping[str, Change]], None] = lambda context, found: None,
) -> Comparison:
    """`located` has been through a first pass, so that the rows can take account of what is deployed.

    That pass is spent here: its survey is emptied, and becomes that of the comparison.

    `on_changes` is told of the changes before they are checked, so that its reads can share their rounds.
    """
    stack, context = located.stack, located._replace(entries=basis.entries)
    wanted = resources(context, basis.entries, places)
    if basis.managed is not None:
        wanted = [_limited(resource, basis.managed) for resource in wanted]
    for address, entry in basis.absent.items():
        wanted.append(bare(stack, address, entry)._replace(absent=not entry.release, adopt=False))
    note_losses(located.survey, wanted)
    left = leftovers(context, basis)
    wanted = [resource for resource in wanted if resource.prefix not in left.spared]
    goal = Goal(stack, (*wanted, *left.resources), (*basis.spared, *left.spared), basis.only)
    survey = located.survey
    survey.rows, survey.bound, survey.states, survey.held_secrets = {}, {}, {}, {}
    assess(survey, scope(survey, goal))
    found = changes(survey, stack)
    on_changes(context, found)
    findings = [*refusals(survey, goal), *schema_findings(survey, instance.dictionary, instance.secrets)]
    findings += [*instance_findings(context), *left.findings, *disagreements(survey, goal)]
    instance.questions = survey.live.questions()
    return Comparison(context, goal, found, findings, left.waits)


def _limited(resource: Resource, managed: Mapping[str, Sequence[str]]) -> Resource:
    """Without the rows and columns that the release which made the plan did not write."""
    rows = []
    for row in resource.rows:
        if row.id in managed:
            rows.append(replace(row, values={c: v for c, v in row.values.items() if c in managed[row.id]}))
        elif not row.written:
            rows.append(row)
    return resource._replace(rows=tuple(rows))
