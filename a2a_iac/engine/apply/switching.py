"""Keep an apply from switching on what a person switches off while it runs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from a2a_iac.engine.apply.steps import Step
from a2a_iac.engine.ledger import disabled
from a2a_iac.engine.plan.holds import lifted_by_manifests
from a2a_iac.engine.state import Survey
from a2a_iac.servicenow.calls import Reply


@dataclass
class Switching:
    survey: Survey
    planned: list[str]
    check: Callable[[], None]

    def start(self) -> None:
        states = [self.survey.states[prefix] for prefix in self.planned]
        self._unmark(state.resource.prefix for state in states if lifted_by_manifests(state))
        self.survey.may_switch_on = {
            row.id
            for state in states
            for row in state.resource.rows
            if row.switch and row.values.get(row.switch) == "true"
            if self.survey.bound.get(row.id, {}).get(row.switch) != "true"
        }

    def note(self, step: Step, reply: Reply) -> None:
        """What this run switches off it may switch on again, once."""
        row, allowed = step.row, self.survey.may_switch_on
        if row is None or allowed is None or row.switch not in step.values:
            return
        if step.values[row.switch] == "true":
            self.survey.switched_on.add(row.id)
            if reply.state == "done":
                allowed.discard(row.id)
        elif row.values[row.switch] == "true":
            allowed.add(row.id)

    def finish(self) -> None:
        """A resource that is gone leaves no mark behind."""
        self._unmark(
            p for p in self.planned if self.survey.states[p].resource.absent and p not in self.survey.ledger
        )

    def _unmark(self, prefixes: Iterable[str]) -> None:
        """A mark that cannot be removed is found again, and goes on holding."""
        marked = [prefix for prefix in prefixes if self.survey.disabled.pop(prefix, None)]
        writes = [disabled.write(prefix, None, exists=True) for prefix in marked]
        self.survey.live.client.write(writes, lambda number, reply: None, self.check)
