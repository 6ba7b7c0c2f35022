"""Carry out a plan: under the lock, and only if it is still what the instance needs."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from a2a_iac.engine.apply import Run
from a2a_iac.engine.lock import Lease
from a2a_iac.engine.plan import Change, changes, waits
from a2a_iac.engine.standing import Survey
from a2a_iac.findings import Refusal, error, errors
from a2a_iac.operations.handover import write_update_set
from a2a_iac.operations.instance import Instance
from a2a_iac.operations.journal import Journal, operator
from a2a_iac.operations.planning import Planned, examine
from a2a_iac.report.document import Outcome, Plan
from a2a_iac.resources.desired import model
from a2a_iac.servicenow.writing import Write


class Outdated(Refusal):
    """The instance no longer needs the changes that the plan lists."""


@dataclass(frozen=True)
class Options:
    out_dir: Path
    lock_timeout: float = 0
    progress: Callable[[], None] = lambda: None


def check_ready(instance: Instance, plan: Plan) -> None:
    """What can be refused before anyone is asked to confirm."""
    if plan.instance != instance.identity:
        message = f"the plan was made for {plan.instance}, and {instance.target.name} is {instance.identity}."
        raise Refusal(error("plan", message, "Make a plan for this instance."))
    missing = [
        error(
            "secret",
            f"apply has to send {edit.source}, which is missing or empty.",
            "Set it; nothing was written.",
            change.address,
        )
        for change in plan.changes
        for edit in change.edits
        if edit.source and instance.vault.read(edit.source) is None
    ]
    if missing:
        raise Refusal(*missing)
    if _elevated_edits(instance, plan):
        instance.elevation_account()


def _elevated_edits(instance: Instance, plan: Plan) -> int:
    tables = model(instance.dictionary)
    edits = (edit for change in plan.changes for edit in change.edits)
    return sum(tables[edit.table].elevated for edit in edits) if instance.can_elevate else 0


def plan_in_turn(instance: Instance, stack: str, make: Callable[[], Planned], lock_timeout: float) -> Planned:
    """Planning takes no lock, so what looks like a conflict may be another apply's work in progress."""
    try:
        return make()
    except Refusal as refusal:
        if all(finding.code not in ("clash", "in-use", "unreadable") for finding in errors(refusal.findings)):
            raise
    Lease(instance.client, stack, "").wait_until_free(time.monotonic() + lock_timeout)
    return make()


def apply(instance: Instance, plan: Plan, options: Options) -> Outcome:
    client, stack = instance.client, plan.goal.stack
    if not plan.changes:
        survey = instance.survey(stack)
        _confirm(instance, plan, survey)
        return _outcome(instance, plan, survey, options)
    elevated = _elevated_edits(instance, plan)
    with _interruptible() as interrupted, ThreadPoolExecutor(1) as pool, ExitStack() as held:
        elevation = pool.submit(instance.elevate, elevated) if elevated else None
        lease = Lease(client, stack, operator())
        held.callback(lease.release)
        survey = lease.acquire(options.lock_timeout, interrupted, lambda: instance.survey(stack))

        def check() -> None:
            interrupted()
            lease.hold()

        survey.live.check = check
        found = _confirm(instance, plan, survey)
        if elevation:
            elevation.result()
        account = client.user().get("user_name", "")
        with Journal(options.out_dir, plan, instance.target.root, account) as journal:

            def observe(address: str, phase: str, write: Write, outcome: str) -> None:
                journal.write(address, phase, write, outcome)
                options.progress()

            run = Run(
                survey,
                plan.goal,
                list(found),
                instance.dictionary,
                instance.vault,
                instance.elevate if instance.can_elevate else None,
                check,
                observe,
            )
            stopped = None
            try:
                run.apply()
            except Refusal as refusal:
                stopped = refusal
            outcome = _outcome(instance, plan, survey, options, run, stopped, journal.path)
            journal.note(
                "end",
                done=outcome.done,
                failed=outcome.failed,
                skipped=outcome.skipped,
                unfinished=outcome.unfinished,
            )
    return outcome


def _confirm(instance: Instance, plan: Plan, survey: Survey) -> Mapping[str, Change]:
    problems = errors(examine(instance, survey, plan.goal))
    found = changes(survey, plan.goal)
    now = {(c.address, c.action == "delete"): (c.action, c.edits, c.notes) for c in found.values()}
    then = {(c.address, c.action == "delete"): (c.action, c.edits, c.notes) for c in plan.changes}
    if differing := sorted({key[0] for key in now | then if now.get(key) != then.get(key)}):
        listed = ", ".join(differing[:5]) + (" and more" if len(differing) > 5 else "")
        message = (
            f"the plan is out of date: the records or secrets of {listed} "
            "are not as they were when it was made."
        )
        raise Outdated(
            error("plan", message, "Nothing was changed. Plan again, with the secrets that apply has."),
            *problems,
        )
    if problems:
        raise Refusal(*problems)
    return found


def _outcome(
    instance: Instance,
    plan: Plan,
    survey: Survey,
    options: Options,
    run: Run | None = None,
    stopped: Refusal | None = None,
    journal: Path | None = None,
) -> Outcome:
    address = {prefix: standing.resource.address for prefix, standing in survey.standings.items()}
    failed, skipped = (run.failed, run.skipped) if run else ({}, {})
    blocked = {address[prefix] for prefix in (*failed, *skipped)}
    pending = (
        []
        if stopped
        else [w for w in waits(survey, can_elevate=instance.can_elevate) if w.address not in blocked]
    )
    update_set = None if stopped else write_update_set(instance, survey, plan.goal.stack, options.out_dir)
    planned, finished = (run.planned, run.finished) if run else ([], set())
    waiting = {wait.address for wait in pending}
    return Outcome(
        done=[
            address[p]
            for p in planned
            if p in finished and address[p] not in waiting and not survey.standings[p].all_edits()
        ],
        failed=[address[prefix] for prefix in failed],
        skipped={address[prefix]: blocker for prefix, blocker in skipped.items()},
        unfinished=[address[p] for p in planned if p not in finished and address[p] not in blocked],
        waits=pending,
        findings=[*failed.values(), *(stopped.findings if stopped else ()), *(run.warnings if run else ())],
        update_set=str(update_set or ""),
        journal=str(journal or ""),
    )


@contextmanager
def _interruptible() -> Iterator[Callable[[], None]]:
    """Turn SIGINT and SIGTERM into a stop between requests, so that the lock is released."""
    stop = threading.Event()

    def check() -> None:
        if stop.is_set():
            raise Refusal(
                error("interrupted", "apply was interrupted.", "Run it again; it goes on from here.")
            )

    main = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda *_: stop.set())
        for number in (signal.SIGINT, signal.SIGTERM)
        if main
    }
    try:
        yield check
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
