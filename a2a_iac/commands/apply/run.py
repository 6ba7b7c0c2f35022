"""Take the lock, write, and say how it ended."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from operator import call
from pathlib import Path

from a2a_iac.commands.apply.guards import elevated_edits, still_as_planned
from a2a_iac.commands.apply.journal import Journal, operator
from a2a_iac.commands.apply.signals import interruptible
from a2a_iac.commands.apply.trials import trying_credentials
from a2a_iac.commands.apply.wording import reworded_for_apply
from a2a_iac.commands.change.gate import Gate
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.comparison import Comparison, compare
from a2a_iac.commands.plan.make import Planned
from a2a_iac.commands.resources import locate
from a2a_iac.commands.stack_note import keep_stack_note
from a2a_iac.commands.update_set import retire, write_update_set
from a2a_iac.engine.apply.run import Run
from a2a_iac.engine.ledger import intent
from a2a_iac.engine.ledger.lock import ALL_STACKS, LEASE_SECONDS, Lease, acquire
from a2a_iac.engine.plan.gates import open_gates
from a2a_iac.engine.state import Survey
from a2a_iac.engine.tables import Switch
from a2a_iac.findings import Refusal, errors
from a2a_iac.report.document import Outcome, Plan
from a2a_iac.servicenow.lanes import LANES
from a2a_iac.servicenow.writing import Write

_WRITES_WORTH_TWO_SESSIONS = 50


def plan_in_turn(instance: Instance, stack: str, make: Callable[[], Planned], lock_timeout: float) -> Planned:
    """Planning takes no lock, so what looks like a conflict may be another apply's work in progress."""
    try:
        return make()
    except Refusal as refusal:
        if all(finding.code not in ("clash", "in-use", "unreadable") for finding in errors(refusal.findings)):
            raise
    Lease(instance.client, stack, "", lock_timeout).wait_until_free()
    return make()


def apply(
    instance: Instance,
    plan: Plan,
    out_dir: Path,
    lock_timeout: float,
    progress: Callable[[], None],
    gate: Gate | None,
    approve: Callable[[Plan], None] | None = None,
) -> Outcome:
    """`approve` is given the plan in this run's own words, before the first write."""

    def approved(comparison: Comparison) -> Plan:
        if approve is None:
            return plan
        worded = reworded_for_apply(instance, plan, comparison)
        approve(worded)
        return worded

    if not plan.changes:
        comparison = still_as_planned(instance, plan, instance.survey(plan.stack))
        return apply_nothing(instance, approved(comparison), comparison, out_dir)
    client, leases = instance.client, [Lease(instance.client, plan.stack, operator(), lock_timeout)]
    if any(change.contested for change in plan.changes):
        # Another stack's run is no mistake of this user's, so it is waited for.
        leases.append(Lease(client, ALL_STACKS, operator(), max(lock_timeout, LEASE_SECONDS)))
    with interruptible() as interrupted, ExitStack() as held:
        verdict = held.enter_context(trying_credentials(instance, plan))
        held.callback(client.lanes.each, call, [*(lease.release for lease in leases), client.end_elevation])
        if elevated := elevated_edits(instance, plan):
            client.start_elevating(*instance.elevation_account(), _sessions(plan, elevated))

        def check() -> None:
            interrupted()
            for lease in leases:
                lease.hold()

        survey = acquire(leases, check, lambda: instance.survey(plan.stack), instance.locks_seen)
        survey.live.check = check
        comparison = still_as_planned(instance, plan, survey)
        plan = approved(comparison)
        untried = verdict()
        client.finish_elevating()
        if gate:
            gate.begin(replace(plan, changes=list(comparison.changes.values())))
        with Journal(out_dir, plan, instance.target.root, client.user().get("user_name", "")) as journal:
            if gate:
                journal.note("change-request", number=gate.number)

            def observe(address: str, phase: str, write: Write, outcome: str) -> None:
                journal.write(address, phase, write, outcome)
                progress()

            outcome = replace(_write(instance, plan, comparison, observe, out_dir), journal=str(journal.path))
            outcome = replace(outcome, findings=[*untried, *outcome.findings])
            journal.end(outcome)
        if gate:
            outcome = gate.end(outcome)
    return gate.report(outcome) if gate else outcome


def _sessions(plan: Plan, elevated: int) -> int:
    """A session keeps one lane busy, so a second pays only where many elevated writes exceed that share."""
    edits = sum(len(change.edits) for change in plan.changes)
    return 2 if elevated >= _WRITES_WORTH_TWO_SESSIONS and elevated * LANES > edits else 1


def apply_nothing(instance: Instance, plan: Plan, comparison: Comparison, out_dir: Path) -> Outcome:
    """End a plan that has no changes. It takes no lock, so the comparison that showed that is enough."""
    intent.withdraw(comparison.context.survey)
    keep_stack_note(instance, comparison.context.survey, comparison.goal, writing=False)
    return _with_waits(Outcome(plan), instance, comparison, out_dir)


def _write(
    instance: Instance,
    plan: Plan,
    comparison: Comparison,
    observe: Callable[[str, str, Write, str], None],
    out_dir: Path,
) -> Outcome:
    survey, elevate = comparison.context.survey, instance.elevate if instance.can_elevate else None
    address = {prefix: change.address for prefix, change in comparison.changes.items()}
    # The run works its edits out anew in each round, so these would only take room.
    comparison.changes.clear()
    run = Run(
        survey,
        comparison.goal,
        list(address),
        instance.dictionary,
        instance.secrets,
        elevate,
        survey.live.check,
        observe,
    )
    noted = partial(observe, "", "ledger")
    switched_on, stopped = _switched_on(survey), None
    try:
        with instance.client.lanes.meanwhile(
            partial(keep_stack_note, instance, survey, comparison.goal, noted, writing=True)
        ):
            run.begin()
        run.finish()
        keep_stack_note(instance, survey, comparison.goal, noted, writing=False)
    except Refusal as refusal:
        stopped = refusal
    judge = instance.target.judge(plan.basis.entries)
    ended = {*run.finished, *run.failed, *run.skipped}
    outcome = Outcome(
        plan,
        done=[address[p] for p in run.planned if p in run.finished and not survey.states[p].all_edits()],
        failed=[address[prefix] for prefix in run.failed],
        skipped={address[prefix]: blocker for prefix, blocker in run.skipped.items()},
        unfinished=[address[p] for p in run.planned if p not in ended],
        switched_off=sorted(switched_on - _switched_on(survey)),
        findings=[*run.failed.values(), *(stopped.findings if stopped else ()), *judge(run.warnings)],
    )
    if stopped:
        return outcome
    while retire(instance, survey, noted):
        # A row whose id is now retired needs a new one, and the update set has to create that.
        context = instance.context(plan.stack, plan.basis.entries, plan.basis.facts)
        locate(context)
        comparison = compare(instance, context, plan.basis)
        survey = comparison.context.survey
    return _with_waits(outcome, instance, comparison, out_dir)


def _switched_on(survey: Survey) -> set[str]:
    """The addresses that are on, and declared so."""
    return {
        state.resource.address
        for state in survey.states.values()
        for row, gate in open_gates(survey, state)
        if isinstance(gate, Switch) and gate.is_open(row.values)
    }


def _with_waits(outcome: Outcome, instance: Instance, comparison: Comparison, out_dir: Path) -> Outcome:
    blocked = {*outcome.failed, *outcome.skipped}
    survey, judge = comparison.context.survey, instance.target.judge(comparison.context.entries)
    left, findings = comparison.waiting(judge, can_elevate=instance.can_elevate)
    pending = [wait for wait in left if wait.address not in blocked]
    known = {(each.address, each.message) for each in outcome.plan.findings}
    waiting = {wait.address for wait in pending}
    return replace(
        outcome,
        done=[address for address in outcome.done if address not in waiting],
        waits=pending,
        findings=[
            *outcome.findings,
            *(each for each in findings if (each.address, each.message) not in known),
        ],
        update_set=str(write_update_set(instance, survey, outcome.plan.stack, out_dir) or ""),
    )
