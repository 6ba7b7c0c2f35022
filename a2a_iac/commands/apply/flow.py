"""From a plan, or the wish for one, to its outcome: every guard and question in its order."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from a2a_iac.commands.apply.guards import Outdated, check_ready, still_as_planned
from a2a_iac.commands.apply.review import Review
from a2a_iac.commands.apply.run import apply, apply_nothing, plan_in_turn
from a2a_iac.commands.apply.wording import reworded_for_apply
from a2a_iac.commands.change.gate import Gate
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.make import Planned
from a2a_iac.findings import of_stack
from a2a_iac.report.document import Outcome, Plan

_REPLANS = 3


@dataclass(eq=False)
class Flow:
    instance: Instance
    out_dir: Path
    allow_delete: bool
    lock_timeout: float
    gate: Callable[[Plan], Gate | None]
    """Holds a plan against the change request, where one is given or required."""
    ask: bool = False

    def plan_and_apply(
        self, stack: str, make: Callable[[], Planned], delete_declared: bool = False
    ) -> Outcome:
        """If another apply got there first, what is left is planned, and confirmed, again."""
        for _ in range(_REPLANS - 1):
            try:
                return self._attempt(stack, make, delete_declared)
            except Outdated:
                self.instance.dialog.say("The instance changed meanwhile; planning again.")
        return self._attempt(stack, make, delete_declared)

    def _attempt(self, stack: str, make: Callable[[], Planned], delete_declared: bool) -> Outcome:
        with of_stack(stack), self.instance.dialog.progress("Planning"):
            planned = plan_in_turn(self.instance, stack, make, self.lock_timeout)
        plan = planned.plan
        if not plan.changes:
            return self._apply_nothing(planned)
        del planned  # Apply reads the records again, and need not hold them twice.
        return self.apply(plan, consented=delete_declared and not plan.undeclared)

    def _apply_nothing(self, planned: Planned) -> Outcome:
        review = Review(self.instance.dialog, allow_delete=False, ask=False)
        with review.refusing(planned.plan):
            review.show(planned.plan)
            check_ready(self.instance, planned.plan)
            return apply_nothing(self.instance, planned.plan, planned.comparison, self.out_dir)

    def apply(self, plan: Plan, *, from_file: bool = False, consented: bool = False) -> Outcome:
        """`from_file`: its words are not trusted, so it is shown once its changes are worked out again.

        `consented`: to this plan's deletions.
        """
        instance = self.instance
        review = Review(instance.dialog, self.allow_delete or consented, self.ask)
        with review.refusing(plan):
            if not from_file:
                review.show(plan)
            check_ready(instance, plan)
            gate = self.gate(plan) if plan.changes else None
            if from_file and review.unconfirmed(plan):
                # A person will be asked, and the lock should not wait for that.
                comparison = still_as_planned(instance, plan, instance.survey(plan.stack))
                plan, from_file = reworded_for_apply(instance, plan, comparison), False
            if not from_file:
                review.approve(plan)
            # Beside its own write, a new record needs about half a write of closing, linking and bookkeeping.
            estimate = sum(2 + len(each.edits) * 3 // 2 for each in plan.changes)
            with instance.dialog.progress("Applying", estimate) as advance:
                approve = review.approve if from_file else None
                return apply(instance, plan, self.out_dir, self.lock_timeout, advance, gate, approve)
