"""From manifests and an instance to a plan."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from a2a_iac.engine.diff import assess, scope
from a2a_iac.engine.fitting import schema_findings
from a2a_iac.engine.plan import changes, missing_secrets, waits
from a2a_iac.engine.rows import Goal, Resource
from a2a_iac.engine.safety import refusals
from a2a_iac.engine.standing import Survey
from a2a_iac.findings import Finding, Refusal, error, errors
from a2a_iac.manifest.policy import judge_of
from a2a_iac.manifest.project import Project
from a2a_iac.operations.deployment import locate
from a2a_iac.operations.describing import describe, overview
from a2a_iac.operations.discovery import WORKERS, Discovery
from a2a_iac.operations.instance import Instance
from a2a_iac.operations.selection import select, with_neighbours
from a2a_iac.report.document import Plan, summarise
from a2a_iac.resources import desired
from a2a_iac.resources.kind import Facts


@dataclass(frozen=True)
class Planned:
    plan: Plan
    survey: Survey
    facts: Facts


def make_plan(project: Project, instance: Instance, only: Sequence[str] = ()) -> Planned:
    """Reads, and never writes. Errors are raised."""
    chosen = select(project, only)
    examined = with_neighbours(project, chosen)
    pool = ThreadPoolExecutor(WORKERS)
    try:
        discovery = Discovery(
            project, instance, pool, [a.partition(".")[2] for a in examined if a.startswith("agent.")]
        )
        # The cards are judged against what is deployed, so a first pass without them finds that.
        build = locate(project, instance, examined, only, discovery.so_far)
        survey = build.survey
        found = discovery.decide(build, chosen)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if errors(found):
        lookups = [problem for standing in survey.standings.values() for problem in standing.problems]
        raise Refusal(*found, *judge_of(project)(lookups))
    # An agent that is adopted under its card's name could not be found until now.
    late = [a for a in chosen if (entry := build.of(a).entry) and entry.adopt and a.startswith("agent.")]
    assess(survey, desired.resources(project, build, late))
    resources = survey.live.settle(lambda: desired.resources(project, build, chosen))
    goal = _goal(project, resources, only)
    survey = replace(survey, rows={}, bound={}, standings={})
    checked = examine(instance, survey, goal)
    checked += desired.findings(project, replace(build, survey=survey), chosen)
    checked += missing_secrets(survey, instance.vault)
    return _planned(project, instance, survey, goal, build.facts, [*found, *judge_of(project)(checked)])


def plan_destroy(project: Project, instance: Instance, only: Sequence[str] = ()) -> Planned:
    survey = locate(project, instance, (), only).survey
    declared = [
        desired.bare(project.stack.stack, address, entry) for address, entry in project.entries().items()
    ]
    chosen = [
        replace(r, absent=not r.release, adopt=False) for r in declared if not only or r.address in only
    ]
    # No record links a callback to those who use it, so only the manifests can tell.
    staying = {entry.address for entry in survey.ledger.values() if only and entry.address not in only}
    for user in sorted(staying):
        for need in project.needs.get(user, ()):
            if need in only and need.startswith("callback."):
                raise Refusal(
                    error("in-use", f"{user} needs it.", "Destroy that too, or change it first.", need)
                )
    goal = _goal(project, chosen, only)
    return _planned(
        project, instance, survey, goal, Facts(), judge_of(project)(examine(instance, survey, goal))
    )


def examine(instance: Instance, survey: Survey, goal: Goal) -> list[Finding]:
    """Diff a goal against the instance, and give every reason not to apply it."""
    assess(survey, scope(survey, goal))
    found = [*refusals(survey, goal), *schema_findings(survey, instance.dictionary, instance.vault)]
    instance.questions = survey.live.questions()
    return found


def _goal(project: Project, resources: list[Resource], only: Sequence[str]) -> Goal:
    stack = project.stack.stack
    absent = [
        replace(desired.bare(stack, a, entry), absent=not entry.release, adopt=False)
        for a, entry in project.absent.items()
    ]
    resources = [*resources, *(resource for resource in absent if not only or resource.address in only)]
    declared = (
        [*absent, *(desired.bare(stack, a, entry) for a, entry in project.entries().items())] if only else []
    )
    spared = {resource.prefix for resource in declared} - {resource.prefix for resource in resources}
    return Goal(stack, tuple(resources), tuple(sorted(spared)), tuple(only))


def _planned(
    project: Project, instance: Instance, survey: Survey, goal: Goal, facts: Facts, found: list[Finding]
) -> Planned:
    findings = list(dict.fromkeys([*project.findings, *found]))
    if errors(findings):
        raise Refusal(*findings)
    described = describe(survey, changes(survey, goal))
    plan = Plan(
        format=1,
        environment=project.target.name,
        instance=instance.identity,
        summary=summarise(described),
        changes=described,
        findings=findings,
        waits=waits(survey, can_elevate=instance.can_elevate),
        agents=overview(project, facts, described),
        goal=goal,
    )
    return Planned(plan, survey, facts)
