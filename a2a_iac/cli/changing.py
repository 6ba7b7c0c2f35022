"""The commands that plan and make changes."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import Output, reporting
from a2a_iac.findings import Refusal, error

if TYPE_CHECKING:
    from a2a_iac.operations.instance import Instance
    from a2a_iac.operations.planning import Planned
    from a2a_iac.report.document import Plan

_REPLANS = 3


def plan(
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    only: o.Only = None,
    detailed_exitcode: o.Detailed = False,
    as_json: o.Json = False,
    out_dir: o.OutDir = o.OUT_DIR,
    verbose: o.Verbose = False,
) -> None:
    """Show what apply would change, and save that plan. Writes nothing to the instance."""
    with reporting(as_json, verbose) as out:
        from a2a_iac.manifest.load import environment_names, load_project
        from a2a_iac.operations.instance import connect
        from a2a_iac.operations.planning import make_plan
        from a2a_iac.report.files import prepare, replacing

        out.data |= {"summary": {"create": 0, "update": 0, "delete": 0}, "changes": []}
        names = (
            [name for name in environment_names(manifests) if env in (None, name)]
            if manifests.is_dir()
            else []
        )
        with replacing(out_dir, names[0] if len(names) == 1 else None):
            project = load_project(manifests, env, o.variables(var))
            with connect(project.target) as instance:
                prepare()
                with out.progress("Planning"):
                    planned = make_plan(project, instance, only or ())
                _save(out, instance, planned, out_dir, verbose)
        out.code = 2 if detailed_exitcode and planned.plan.changes else 0


def apply(
    saved: Annotated[
        Path | None, Argument(metavar="[PLAN]", help="A saved <env>.plan.json. Without one, plan first.")
    ] = None,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    only: o.Only = None,
    yes: o.Yes = False,
    allow_delete: o.AllowDelete = False,
    lock_timeout: o.LockTimeout = 0,
    as_json: o.Json = False,
    out_dir: o.OutDir = o.OUT_DIR,
    verbose: o.Verbose = False,
) -> None:
    """Make the instance match the manifests, or carry out a saved plan."""
    with reporting(as_json, verbose) as out:
        from a2a_iac.manifest.load import load_project, load_target
        from a2a_iac.operations.instance import connect
        from a2a_iac.operations.planning import make_plan
        from a2a_iac.report.saved import load

        if saved is None:
            project = load_project(manifests, env, o.variables(var))
            with connect(project.target) as instance:
                consent = _Consent(out, instance, yes, allow_delete, lock_timeout, out_dir, verbose)
                consent.plan_and_apply(project.stack.stack, lambda: make_plan(project, instance, only or ()))
            return
        if only:
            raise Refusal(error("usage", "a saved plan is applied whole.", "Give --only to `plan` instead."))
        reviewed = load(saved)
        # Which secrets the planning run lacked says nothing about this one.
        reviewed = replace(reviewed, findings=[f for f in reviewed.findings if f.code != "secret-unchecked"])
        with connect(load_target(manifests, env or reviewed.environment, o.variables(var))) as instance:
            _Consent(out, instance, True, allow_delete, lock_timeout, out_dir, verbose).apply(reviewed)


def destroy(
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    only: Annotated[
        list[str] | None, Option("--only", metavar="ADDRESS", help="Delete only this; repeatable.")
    ] = None,
    yes: o.Yes = False,
    allow_delete: o.AllowDelete = False,
    lock_timeout: o.LockTimeout = 0,
    as_json: o.Json = False,
    out_dir: o.OutDir = o.OUT_DIR,
    verbose: o.Verbose = False,
) -> None:
    """Delete what the stack owns. Settings stay as they are."""
    with reporting(as_json, verbose) as out:
        from a2a_iac.manifest.load import load_project
        from a2a_iac.operations.instance import connect
        from a2a_iac.operations.planning import plan_destroy

        project = load_project(manifests, env, o.variables(var))
        with connect(project.target) as instance:
            consent = _Consent(out, instance, yes, yes or allow_delete, lock_timeout, out_dir, verbose)
            consent.plan_and_apply(project.stack.stack, lambda: plan_destroy(project, instance, only or ()))


def promote(
    source: o.Source,
    destination: o.Destination,
    manifests: o.Manifests = o.MANIFESTS,
    var: o.Vars = None,
    only: o.Only = None,
    yes: Annotated[bool, Option("-y", "--yes", help="Apply the plan, instead of only saving it.")] = False,
    allow_delete: o.AllowDelete = False,
    lock_timeout: o.LockTimeout = 0,
    as_json: o.Json = False,
    out_dir: o.OutDir = o.OUT_DIR,
    verbose: o.Verbose = False,
) -> None:
    """Check that FROM matches the manifests and passes its tests, then plan TO."""
    with reporting(as_json, verbose) as out:
        from a2a_iac.manifest.load import load_project
        from a2a_iac.operations.instance import connect
        from a2a_iac.operations.promoting import plan_promotion, prove
        from a2a_iac.report.files import replacing

        proven, project = (load_project(manifests, name, o.variables(var)) for name in (source, destination))
        if source == destination:
            raise Refusal(error("usage", "FROM and TO are the same environment.", "Name two."))
        with connect(project.target) as instance:
            with replacing(out_dir, destination):
                with (
                    connect(proven.target) as first,
                    out.progress(f"Checking {source}, planning {destination}"),
                ):
                    planned = plan_promotion(
                        proven, prove(proven, first, only or ()), project, instance, only or ()
                    )
                out.line(f"{source} matches the manifests and fails no test.", "green")
                _save(out, instance, planned, out_dir, verbose, show=not yes)
            if yes:
                _Consent(out, instance, True, allow_delete, lock_timeout, out_dir, verbose).apply(
                    planned.plan
                )


def _show(out: Output, plan: "Plan", verbose: bool, *, needed: bool = False) -> None:
    from a2a_iac.report import saved, terminal

    out.note(plan.findings)
    out.lines(terminal.plan_lines(plan, verbose=verbose), needed=needed)
    out.data |= saved.public(plan)


def _save(
    out: Output, instance: "Instance", planned: "Planned", out_dir: Path, verbose: bool, *, show: bool = True
) -> None:
    from a2a_iac.operations.handover import write_update_set
    from a2a_iac.report import files, terminal

    update_set = write_update_set(instance, planned.survey, planned.plan.goal.stack, out_dir)
    path = files.save(out_dir, planned.plan)
    if show:
        _show(out, planned.plan, verbose)
        out.lines(
            terminal.wait_lines(
                "Apply will leave this to a person:", planned.plan.waits, str(update_set or "")
            )
        )
        if planned.plan.changes:
            out.line(f"Saved as {path}, with .md and .html reports beside it.")


@dataclass(frozen=True)
class _Consent:
    out: Output
    instance: "Instance"
    yes: bool
    allow_delete: bool
    lock_timeout: float
    out_dir: Path
    verbose: bool

    def plan_and_apply(self, stack: str, make: Callable[[], "Planned"]) -> None:
        """If another apply got there first, what is left is planned, and confirmed, again."""
        from a2a_iac.operations.applying import Outdated, plan_in_turn

        for attempt in range(1, _REPLANS + 1):
            with self.out.progress("Planning"):
                planned = plan_in_turn(self.instance, stack, make, self.lock_timeout)
            try:
                return self.apply(planned.plan)
            except Outdated:
                if attempt == _REPLANS:
                    raise
                self.out.line("The instance changed meanwhile; planning again.", "yellow")
        return None

    def apply(self, plan: "Plan") -> None:
        from a2a_iac.operations import applying
        from a2a_iac.report import terminal

        out, unconfirmed = self.out, bool(plan.deletions) and not self.allow_delete
        _show(out, plan, self.verbose, needed=not self.yes)
        applying.check_ready(self.instance, plan)
        if unconfirmed:
            named = ", ".join(change.address for change in plan.deletions[:10])
            question = f"This plan deletes {named}{' and more' * (len(plan.deletions) > 10)}."
            out.ask(question, "delete", "If that is meant, pass --allow-delete (for destroy, --yes).")
        elif plan.changes and not self.yes:
            out.ask(f"Apply this to {plan.title}?", "yes", "Pass --yes.")
        # Beside its own write, a new record needs about half a write of closing, linking and bookkeeping.
        estimate = sum(2 + len(change.edits) * 3 // 2 for change in plan.changes)
        with out.progress("Applying", estimate) as advance:
            outcome = applying.apply(
                self.instance, plan, applying.Options(self.out_dir, self.lock_timeout, advance)
            )
        out.note(outcome.findings)
        out.lines(terminal.outcome_lines(outcome))
        out.data |= asdict(outcome)
        out.code = outcome.exit_code
