"""Read again what a person may have changed while apply ran: ACLs, secrets and the marks of `disable`.

That is due before anything is switched on, and at the end. `disable` writes its mark and then the switch, so
if our write of the switch came last, the read after it finds the mark.
"""

from collections.abc import Sequence

from a2a_iac.engine.apply.steps import Step
from a2a_iac.engine.ledger import disabled
from a2a_iac.engine.state import Survey


class Recheck:
    def __init__(self, survey: Survey, planned: Sequence[str]) -> None:
        self._survey, self._planned, tables = survey, planned, survey.live.tables.values()
        states = [survey.states[prefix] for prefix in planned]
        used = {row.table for state in states for row in state.resource.rows}
        used |= {table for state in states for table, _ in state.to_delete}
        self._tables = used & {
            table.name for table in tables if table.elevated or table.secrets or table.follows
        }
        # A run that writes none of these changes neither who is admitted nor any other row.
        self._guarding = self._tables | {table.name for table in tables if table.gate}
        self._guarding |= {followed for table in tables for followed in table.follows}
        self._switchable = [s.resource.prefix for s in states if any(row.switch for row in s.resource.rows)]
        self._fresh, self._wrote_a_guard, self._differs = True, False, False

    def is_due(self, steps: Sequence[Step]) -> bool:
        """Whether to read before these are sent. With no steps, the run is about to end."""
        if self._fresh:
            return False
        return any(step.switches_on for step in steps) if steps else self._wrote_a_guard

    def note(self, steps: Sequence[Step]) -> None:
        """These are about to be sent."""
        self._fresh = False
        self._wrote_a_guard |= any(step.table in self._guarding for step in steps)

    def read(self) -> None:
        survey, live = self._survey, self._survey.live
        known = live.contents(self._tables), dict(live.gaps), dict(survey.disabled)
        live.refresh(self._tables)
        [marks] = live.fetch([disabled.query(self._switchable)])
        survey.disabled |= disabled.found_in(marks)
        self._fresh = True
        self._differs |= known != (live.contents(self._tables), live.gaps, survey.disabled)

    def outdated(self) -> set[str]:
        """The resources to diff again for what has been read since this was last asked."""
        differs, self._differs = self._differs, False
        return set(self._planned) if differs else set()
