"""The Python interface: a method for each command. Every guard is behind it."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from a2a_iac.commands.boundary import public, public_methods
from a2a_iac.commands.card import card as check_card
from a2a_iac.commands.instance import Instance, sign_in_to
from a2a_iac.dialog import Dialog, require_consent
from a2a_iac.findings import Refusal, error, of_stack
from a2a_iac.hosts import trusted_hosts
from a2a_iac.manifest.imposed import load_policy
from a2a_iac.manifest.load import environment_names, load_project, load_target, stack_in
from a2a_iac.manifest.project import Project, Target
from a2a_iac.network import load_certificates
from a2a_iac.policy.spec import NO_POLICY, Policy
from a2a_iac.report import files, neighbours
from a2a_iac.report.document import Outcome, Plan

# A command is imported when it is called, and where it can be, while the sign-in is being waited for.
if TYPE_CHECKING:
    from a2a_iac.commands.apply.flow import Flow
    from a2a_iac.commands.change.gate import Gate
    from a2a_iac.commands.change.request import Requested
    from a2a_iac.commands.diff import Diff
    from a2a_iac.commands.doctor.checks import Diagnosis
    from a2a_iac.commands.doctor.compare import Comparison
    from a2a_iac.commands.export.run import Exported
    from a2a_iac.commands.plan.make import Planned
    from a2a_iac.commands.switch import Switched
    from a2a_iac.commands.validate import Validation
    from a2a_iac.manifest.folder import Written
    from a2a_iac.report.inventory import Inventory
    from a2a_iac.report.status import Status
    from a2a_iac.report.trials import Verification

__all__ = ["Dialog", "Outcome", "Plan", "Stack", "card", "connect", "init"]


@public_methods
class Stack(ExitStack):
    """A manifest directory and one of its environments. The instance is signed in to on first use."""

    def __init__(
        self,
        root: Path,
        env: str | None,
        variables: Mapping[str, str],
        out_dir: Path,
        dialog: Dialog,
        policy: Path | None,
        trusted: tuple[str, ...],
    ) -> None:
        super().__init__()
        self._root, self._env, self._variables = root, env, variables
        self._out_dir, self._dialog = out_dir, dialog
        self._policy, self._trusted = policy, trusted
        self._signed_in: Instance | None = None

    def _imposed(self) -> Policy:
        return load_policy(self._policy) if self._policy else NO_POLICY

    def _instance(self, target: Target | None = None) -> Instance:
        """Each command reads the files anew, and keeps the last sign-in unless the environment changed."""
        load_certificates()
        target = target or load_target(self._root, self._env, self._variables, self._imposed())
        if self._signed_in is None or self._signed_in.target != target:
            self._signed_in = self.enter_context(sign_in_to(target, self._dialog, self._trusted))
            self.callback(setattr, self, "_signed_in", None)
        self._signed_in.secrets.forget()
        return self._signed_in

    def _load(self, beside: str | None = None) -> tuple[Project, Instance]:
        load_certificates()
        project = load_project(self._root, self._env, self._variables, beside, self._imposed())
        instance = self._instance(project.target)
        instance.client.start_sign_in()
        return project, instance

    def _other(self, env: str) -> "Stack":
        return self.enter_context(
            Stack(self._root, env, self._variables, self._out_dir, self._dialog, self._policy, self._trusted)
        )

    def _holder(self, instance: Instance) -> Instance:
        """The instance that holds the change requests."""
        name = instance.target.environment.change.environment
        return instance if name in (None, instance.target.name) else self._other(str(name))._instance()

    def _gate(self, instance: Instance, change: str | None, plan: Plan | None = None) -> "Gate | None":
        """Every write but `disable` passes through here first."""
        if change:
            from a2a_iac.commands.change.gate import Gate

            gate = Gate(instance, self._holder(instance), change.strip())
            gate.check(plan)
            return gate
        # An empty number is a pipeline's variable that was never set.
        if instance.target.environment.change.required or change is not None:
            hint = "Pass --change NUMBER. For a saved plan, `a2a-iac request-change PLAN` opens one."
            raise Refusal(
                error("change-request", f"writing to {instance.target.name} needs a change request.", hint)
            )
        return None

    def validate(self, *, show: bool = False) -> "Validation":
        """Check the manifests with no network and no secrets: for every environment, unless one was named."""
        from a2a_iac.commands.validate import validate

        return validate(self._root, self._env, self._variables, self._imposed(), show=show)

    def plan(self, *, only: Sequence[str] = ()) -> Plan:
        """Work out and save what apply would change. Writes nothing to the instance."""

        def make(project: Project, instance: Instance) -> "Planned":
            from a2a_iac.commands.plan.make import make_plan

            return make_plan(project, instance, only)

        return self._save(make)

    def _save(self, make: Callable[[Project, Instance], "Planned"], beside: str | None = None) -> Plan:
        names = [name for name in environment_names(self._root) if self._env in (None, name)]
        env = names[0] if len(names) == 1 else None
        # Whatever is wrong with the manifests is told below, together with the rest.
        with suppress(Refusal):
            if env:
                stack = stack_in(self._root, env, self._variables)
                neighbours.make_room(self._out_dir, env, stack, for_plan=True)
        with files.replacing(self._out_dir, env):
            project, instance = self._load(beside)
            from a2a_iac.commands.update_set import write_update_set

            files.prepare()
            with of_stack(project.name), self._dialog.progress("Planning"):
                planned = make(project, instance)
            update_set = write_update_set(instance, planned.survey, project.name, self._out_dir)
            path = files.save(self._out_dir, planned.plan)
        return replace(planned.plan, file=str(path), update_set=str(update_set or ""))

    def _saved(self, plan: Plan | str | Path) -> Plan:
        from a2a_iac.commands.apply.guards import check_origin
        from a2a_iac.report import saved

        if not isinstance(plan, Plan):
            plan = saved.load(Path(plan))
        self._env = self._env or plan.environment
        check_origin(plan, stack_in(self._root, self._env, self._variables), self._env, self._out_dir)
        return plan

    def request_change(self, plan: Plan | str | Path) -> "Requested":
        """Open a change request for a plan or a saved plan, or find the one that it has."""
        from a2a_iac.commands.change.request import request_change

        plan = self._saved(plan)
        instance = self._instance()
        return request_change(instance, self._holder(instance), plan)

    def apply(
        self,
        plan: Plan | str | Path | None = None,
        *,
        only: Sequence[str] = (),
        allow_delete: bool = False,
        lock_timeout: float = 0,
        change: str | None = None,
        ask: bool = False,
    ) -> Outcome:
        """Carry out a plan or a saved plan. With neither, plan first, and with `ask` have that confirmed."""
        if plan is None:
            project, instance = self._load()
            from a2a_iac.commands.plan.make import make_plan

            make = partial(make_plan, project, instance, only, confirmed=not ask)
            return self._flow(instance, allow_delete, lock_timeout, change, ask).plan_and_apply(
                project.name, make
            )
        if only:
            raise Refusal(error("usage", "a saved plan is applied whole.", "Give --only to `plan` instead."))
        from_file = not isinstance(plan, Plan)
        plan = self._saved(plan)
        # Which secrets the planning run lacked says nothing about this one.
        plan = replace(plan, findings=[each for each in plan.findings if each.code != "secret-unchecked"])
        return self._flow(self._instance(), allow_delete, lock_timeout, change).apply(
            plan, from_file=from_file
        )

    def _flow(
        self,
        instance: Instance,
        allow_delete: bool,
        lock_timeout: float,
        change: str | None,
        ask: bool = False,
    ) -> "Flow":
        from a2a_iac.commands.apply.flow import Flow

        return Flow(
            instance, self._out_dir, allow_delete, lock_timeout, partial(self._gate, instance, change), ask
        )

    def destroy(
        self,
        *,
        only: Sequence[str] = (),
        yes: bool = False,
        allow_delete: bool = False,
        lock_timeout: float = 0,
        change: str | None = None,
    ) -> Outcome:
        """Delete what the stack owns, but for settings. `yes` covers only what the manifests declare."""
        from a2a_iac.commands.plan.make import plan_destroy

        project, instance = self._load()
        flow = self._flow(instance, allow_delete, lock_timeout, change)
        return flow.plan_and_apply(project.name, partial(plan_destroy, project, instance, only), yes)

    def promote(self, to: str, *, only: Sequence[str] = (), confirmed: bool = False) -> Plan:
        """Check that this environment is as declared and passes its tests, then save a plan for `to`.

        `confirmed`: the plan will be applied with no question, so its secrets may be sent while it is made.
        """
        from a2a_iac.commands.promote import plan_promotion

        source, instance = self._load(to)
        if source.target.name == to:
            raise Refusal(error("usage", "FROM and TO are the same environment.", "Name two."))
        return self._other(to)._save(
            partial(plan_promotion, source, instance, only=only, confirmed=confirmed), source.target.name
        )

    def diff(self, to: str, *, only: Sequence[str] = ()) -> "Diff":
        """Compare what the stack has on this instance with what it has on another."""
        from a2a_iac.commands.diff import compare

        with self._dialog.progress("Reading"):
            source, instance = self._load(to)
            return compare(source, instance, *self._other(to)._load(source.target.name), only)

    def verify(self, *, only: Sequence[str] = (), send: str | None = None) -> "Verification":
        """Run each deployed agent's tests, or `send`, at the endpoint that the instance's rows lead to."""
        from a2a_iac.commands.verify import verify

        with self._dialog.progress("Calling the agents"):
            return verify(*self._load(), only, send=send)

    def status(self, *, only: Sequence[str] = ()) -> "Status":
        """What is deployed, what has drifted, and how recent runs ended."""
        from a2a_iac.commands.status import status

        with self._dialog.progress("Reading"):
            return status(*self._load(), only)

    def inventory(self) -> "Inventory":
        """Everything A2A on the instance, whoever made it. Needs only the environment file."""
        from a2a_iac.commands.inventory.run import inventory

        with self._dialog.progress("Reading"):
            return inventory(self._instance())

    def export(
        self, directory: str | Path, *, agents: Sequence[str] = (), stack: str | None = None
    ) -> "Exported":
        """Write manifests for what is on the instance, ready to adopt it. Needs only the environment file."""
        from a2a_iac.commands.export.run import export

        with self._dialog.progress("Reading"):
            return export(self._instance(), Path(directory), agents, stack, self._variables)

    def compare(self, name: str) -> "Comparison":
        """Hold an agent that was built in Studio against what a2a-iac would write for it. Writes nothing."""
        from a2a_iac.commands.doctor.compare import compare

        with self._dialog.progress("Reading"):
            return compare(self._instance(), name)

    def _stack_at_hand(self, instance: Instance) -> str | None:
        """Manifests that are missing or broken do not hold up an emergency."""
        with suppress(Refusal):
            return stack_in(self._root, instance.target.name, self._variables)
        return None

    def disable(self, name: str, *, reason: str = "") -> "Switched":
        """Switch something off at once, by its name in Studio or its address. It is then held."""
        from a2a_iac.commands.switch import disable

        instance = self._instance()
        return disable(instance, name, self._stack_at_hand(instance), reason)

    def enable(self, name: str, *, lock_timeout: float = 0, change: str | None = None) -> "Switched":
        """Lift a hold, and switch it on again if it is ready."""
        from a2a_iac.commands.switch import enable

        instance = self._instance()
        gate = self._gate(instance, change)
        switched = enable(instance, name, self._stack_at_hand(instance), lock_timeout)
        told = gate.tell(f'ran `enable` on "{switched.name}".') if gate else ()
        return replace(switched, findings=[*switched.findings, *told])

    def doctor(
        self, *, write_test: bool = False, change: str | None = None, ask: bool = False
    ) -> "Diagnosis":
        """Check the instance. `write_test` also creates and deletes throwaway records."""
        from a2a_iac.commands.doctor.checks import diagnose, with_write_test

        instance = self._instance()
        with self._dialog.progress("Checking"):
            diagnosis = diagnose(instance)
        if not (write_test and diagnosis.passed("sign-in")):
            return diagnosis
        self._gate(instance, change)
        if ask:
            question = f"Create and delete a throwaway agent on {instance.identity}?"
            require_consent(self._dialog, question, "yes", "Pass --yes.")
        return with_write_test(instance, diagnosis)


card = public(check_card)


@public
def connect(
    manifests: str | Path = "manifests",
    env: str | None = None,
    *,
    variables: Mapping[str, str] = {},
    out_dir: str | Path = "plan_output",
    dialog: Dialog | None = None,
    policy: str | Path | None = None,
    trust: Sequence[str] = (),
) -> Stack:
    """Use the result in a `with` block. `env` may be left out if there is only one environment.

    `policy` names a second policy; by default A2A_IAC_POLICY does. `trust` lists hosts that a plan may send
    secrets to.
    """
    policy = policy or os.environ.get("A2A_IAC_POLICY")
    imposed, trusted = Path(policy) if policy else None, trusted_hosts(trust)
    return Stack(Path(manifests), env, variables, Path(out_dir), dialog or Dialog(), imposed, trusted)


@public
def init(
    directory: str | Path = "manifests", *, card: str | None = None, stack: str | None = None
) -> "Written":
    """Write starter manifests and a sandbox environment, or add an agent from its card."""
    from a2a_iac.commands.init import init as write

    return write(Path(directory), card, stack)
