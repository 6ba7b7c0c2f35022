"""What can refuse a plan before its first write."""

from pathlib import Path

from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.comparison import Comparison, compare
from a2a_iac.commands.resources import locate
from a2a_iac.engine.plan.waits import waits
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Finding, Refusal, error, errors
from a2a_iac.kinds import tables
from a2a_iac.kit.build import Context
from a2a_iac.policy.rules import learned_findings, remarks
from a2a_iac.report.document import Plan
from a2a_iac.report.neighbours import aside


class Outdated(Refusal):
    """The instance no longer needs the changes that the plan lists."""


def check_allowed(instance: Instance, plan: Plan) -> None:
    """What can be refused with no secret at hand."""
    if plan.instance != instance.identity:
        message = f"the plan was made for {plan.instance}, and {instance.target.name} is {instance.identity}."
        raise Refusal(error("plan", message, "Make a plan for this instance."))
    _check_policy(instance, plan)


def check_origin(plan: Plan, stack: str | None, environment: str, out_dir: Path) -> None:
    """A plan is held against the policy of the manifests at hand, so it has to be theirs."""
    if stack not in (None, plan.stack):
        hint = "Plan again, or point -f at that stack's manifests."
        if (own := aside(out_dir, environment, str(stack))).exists():
            hint = f"This stack's plan was moved to {own}."
        message = f'the plan was made for the stack "{plan.stack}", and these manifests are "{stack}".'
        raise Refusal(error("plan", message, hint))
    if environment != plan.environment:
        message = f"the plan was made for {plan.environment} ({plan.instance}), and not for {environment}."
        raise Refusal(error("plan", message, "Make a plan for this environment."))


def check_ready(instance: Instance, plan: Plan) -> None:
    """What can be refused before anyone is asked to confirm."""
    check_allowed(instance, plan)
    instance.target.check_secrets(plan.basis.entries)
    hint = "Set it; nothing was written."
    missing = [
        error("secret", f"apply has to send {edit.source}, which is missing or empty.", hint, change.address)
        for change in plan.changes
        for edit in change.edits
        if edit.source and instance.secrets.read(edit.source) is None
    ]
    if missing:
        raise Refusal(*missing)
    if elevated_edits(instance, plan):
        instance.elevation_account()


def offline_findings(instance: Instance, plan: Plan) -> list[Finding]:
    target, entries = instance.target, plan.basis.entries
    offline = [
        remark.finding for remark in remarks(target.root, entries, target.policies, local=target.local)
    ]
    return [*offline, *learned_findings(target.policies, entries, plan.basis.facts)]


def _check_policy(instance: Instance, plan: Plan) -> None:
    """The policy as it is now, which may be stricter than when the plan was made."""
    target, entries, offline = instance.target, plan.basis.entries, offline_findings(instance, plan)
    judged = target.judge(entries)([*plan.findings, *plan.basis.ignored, *offline])
    forbidden = {(each.address, each.message): each for each in reversed(judged) if target.forbids(each)}
    if forbidden:
        raise Refusal(*reversed(forbidden.values()))


def elevated_edits(instance: Instance, plan: Plan) -> int:
    if not (instance.can_elevate and plan.changes):
        return 0
    elevated = {table.name for table in tables(instance.dictionary).values() if table.wants_elevation}
    return sum(edit.table in elevated for change in plan.changes for edit in change.edits)


def still_as_planned(instance: Instance, plan: Plan, survey: Survey) -> Comparison:
    """Work the changes out again. Refuses unless they are the ones that were reviewed."""
    context = Context(plan.stack, plan.basis.entries, instance.dictionary, survey, plan.basis.facts)
    locate(context)
    comparison = compare(instance, context, plan.basis)
    problems = errors(instance.target.judge(plan.basis.entries)(comparison.findings))
    # An entry that gave up `moved_from` is deleted and created under one address.
    now = {(change.address, change.action == "delete"): change for change in comparison.changes.values()}
    then = {(change.address, change.action == "delete"): change for change in plan.changes}
    same = {key for key in now.keys() & then.keys() if now[key].does_the_same_as(then[key])}
    if plan.basis.managed is not None:
        # The release that made it knew no holds. What is held stays so, and the rest is applied.
        held = {
            (wait.address, False)
            for wait in waits(comparison.context.survey, can_elevate=True)
            if wait.code == "held"
        }
        same |= {key for key in held & then.keys() if key not in now or now[key].is_part_of(then[key])}
    if differing := sorted({address for address, _ in (now | then).keys() - same}):
        listed = ", ".join(differing[:5]) + (" and more" if len(differing) > 5 else "")
        message = f"the plan is out of date: the records or secrets of {listed} have changed since."
        raise Outdated(
            error("plan", message, "Nothing was changed. Plan again, with the secrets that apply has."),
            *problems,
        )
    if problems:
        raise Refusal(*problems)
    return comparison
