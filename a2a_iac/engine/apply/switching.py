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
    _switched_on: bool = False
    """Since the marks of `disable` were last read."""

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
            self._switched_on = True
            if reply.state == "done":
                allowed.discard(row.id)
        elif row.values[row.switch] == "true":
            allowed.add(row.id)

    def read_again(self, tables: Iterable[str]) -> None:
        """These tables, and in the same round the marks of `disable`."""
        self.survey.live.refresh(tables)
        [answer] = self.survey.live.fetch([disabled.query(self._switchable())])
        self.survey.disabled |= disabled.found_in(answer)
        self._switched_on = False

    def revoked_meanwhile(self) -> set[str]:
        """`disable` writes its mark and then the switch, so if ours came last, this finds its mark."""
        known = set(self.survey.disabled)
        if self._switched_on:
            self.read_again(())
        return self.survey.disabled.keys() - known

    def finish(self) -> None:
        """A resource that is gone leaves no mark behind."""
        self._unmark(
            p for p in self.planned if self.survey.states[p].resource.absent and p not in self.survey.ledger
        )

    def _switchable(self) -> list[str]:
        return [p for p in self.planned if any(row.switch for row in self.survey.states[p].resource.rows)]

    def _unmark(self, prefixes: Iterable[str]) -> None:
        """A mark that cannot be removed is found again, and goes on holding."""
        marked = [prefix for prefix in prefixes if self.survey.disabled.pop(prefix, None)]
        writes = [disabled.write(prefix, None, exists=True) for prefix in marked]
        self.survey.live.client.write(writes, lambda number, reply: None, self.check)
