"""Send one round of writes, and take in what comes back."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import wait
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

from a2a_iac.engine.apply.secret_writes import SecretWrites
from a2a_iac.engine.apply.steps import Phase, Step
from a2a_iac.engine.apply.switching import Switching
from a2a_iac.engine.echo import mismatch
from a2a_iac.engine.ids import part_of
from a2a_iac.engine.plan.schema_check import writable
from a2a_iac.engine.state import METHODS, Survey
from a2a_iac.findings import Finding, warning
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Reply, flatten
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.writing import Delivery, Write

Observer = Callable[[str, str, Write, str], None]
"""Told of each write: the address, the phase, the write and its outcome."""
Round = list[tuple[str, Step]]
"""Steps that do not depend on each other, each with the prefix of its resource."""


@dataclass
class Sender:
    survey: Survey
    dictionary: Dictionary
    secret_writes: SecretWrites
    switching: Switching
    elevate: Callable[[], None] | None
    check: Callable[[], None]
    observe: Observer
    fail: Callable[[str, str], None]
    """Given a resource's prefix and the cause."""
    warnings: list[Finding]
    budget: Counter[str]
    """By prefix, the writes that are left. A rule on the instance may undo one each time."""
    tried: set[str] = field(default_factory=set)
    """The rows whose tentative values have had their chance."""
    _doubted: set[str] = field(default_factory=set)
    _stalls: int = 0

    def send(self, steps: Round, beside: Sequence[Delivery], read: Callable[[], None] | None) -> None:
        """The writes `beside`, and a `read` into the snapshot, share the round."""
        client, writes = self.survey.live.client, [self._write(step) for _, step in steps]
        if self.elevate and any(write.elevated for write in writes):
            self.elevate()
        unanswered: list[tuple[str, Step, str]] = []

        def take(prefix: str, step: Step, write: Write, reply: Reply) -> None:
            if reading:
                # The read may have been served before the write, so the echo has to go in after it.
                wait([reading])
            self.secret_writes.touched.add(step.row.id if step.row else "")
            self.switching.note(step, reply)
            # An insert that was thought lost can land late, and then its repeat is refused as a duplicate.
            if reply.state == "unknown" or (
                reply.status == 403 and step.action == "create" and step.id in self._doubted
            ):
                unanswered.append((prefix, step, reply.message))
                outcome = f"unknown: {reply.message}"
            else:
                outcome = self._take(prefix, step, write, reply)
            self.observe(self.survey.states[prefix].resource.address, step.phase.name.lower(), write, outcome)

        own = [
            Delivery(write, partial(take, *each, write)) for each, write in zip(steps, writes, strict=True)
        ]
        with client.lanes.meanwhile(read) if read else nullcontext() as reading:
            client.deliver([*own, *beside], self.check)
        self._doubt(unanswered, stalled=bool(steps) and len(unanswered) == len(steps))

    def _write(self, step: Step) -> Write:
        live = self.survey.live
        table = live.tables[step.table]
        values = writable(self.dictionary, table, step.tentative | step.values)
        if step.secret and step.row:
            values = self.secret_writes.values(step.row)
        held = live.held(step.table, step.id)
        method = METHODS[step.action]
        scope = held.get("sys_scope") or "global"
        return Write(
            method,
            step.table,
            step.id,
            values,
            live.fields(step.table),
            scope,
            step.secret,
            table.wants_elevation and self.elevate is not None,
        )

    def _doubt(self, unanswered: list[tuple[str, Step, str]], *, stalled: bool) -> None:
        """A step whose outcome is not known is never sent again before a fresh read."""
        self._doubted = {step.id for _, step, _ in unanswered}
        self._stalls = self._stalls + 1 if stalled else 0
        if self._stalls == ATTEMPTS:
            for prefix, step, cause in unanswered:
                self.fail(prefix, f"the instance did not confirm a write to {step.table} ({cause}).")
            self._stalls = 0
        if unanswered:
            pause(max(0, self._stalls - 1), check=self.check)
            self.survey.live.refresh({step.table for _, step, _ in unanswered})

    def _take(self, prefix: str, step: Step, write: Write, reply: Reply) -> str:
        live, row = self.survey.live, step.row
        table, problem = live.tables[step.table], ""
        if step.tentative and row:
            self.tried.add(row.id)
        # What else the platform deletes with a record is not established, so a row can be gone already.
        leaving = step.action == "delete" or step.phase == Phase.PRUNE
        if (leaving and reply.status == 404) or (step.action == "delete" and reply.state == "done"):
            live.deleted(step.table, step.id)
        elif reply.state != "done":
            if step.tentative:
                return self._declined(prefix, step, step.tentative)
            problem = f"the instance refused to {step.action} a record in {step.table} ({reply.message})."
        else:
            echo = flatten(reply.result) if isinstance(reply.result, dict) else {}
            if step.secret and row:
                problem = self.secret_writes.take(self.survey.states[prefix], row, echo)
            else:
                # The next diff sees whether these were cut, and shortens them if need be.
                may_be_cut = row.overlong(write.values) if row else set()
                unchecked = {*step.tentative, *may_be_cut, *table.computed}
                problem = mismatch(table, write, echo, unchecked=unchecked)
                if declined := [c for c, value in step.tentative.items() if echo.get(c, value) != value]:
                    self._declined(prefix, step, declined)
            if echo.get("sys_id"):
                kept = {column: value for column, value in echo.items() if column not in table.secrets}
                live.put(step.table, kept, newborn=step.action == "create")
                if step.action == "create" and row and echo["sys_id"] != row.id:
                    self._note_id(prefix, step, echo["sys_id"])
        self.budget[prefix] -= 1
        if self.budget[prefix] < 0:
            problem = f"the instance keeps undoing the writes to {step.table}."
        if problem:
            self.fail(prefix, problem)
        return f"failed: {problem}" if problem else "done"

    def _note_id(self, prefix: str, step: Step, sys_id: str) -> None:
        """Trust the id that came back. The ledger row learns of it at the end."""
        entry = self.survey.ledger.get(prefix)
        if entry and not self.survey.live.tables[step.table].parent.exclusive:
            ids = entry.ids | {step.table: entry.ids.get(step.table, {}) | {part_of(step.id): sys_id}}
            self.survey.ledger[prefix] = replace(entry, ids=ids)

    def _declined(self, prefix: str, step: Step, columns: Iterable[str]) -> str:
        # A template that stays is a step for a person, and needs no warning beside that.
        columns = [column for column in columns if step.row and column in step.row.later.tentative]
        if not columns:
            return "declined"
        message = f"the instance did not let a2a-iac set {', '.join(f'{step.table}.{c}' for c in columns)}."
        hint = "It may not matter. If calls do nothing, make that change by hand; see the evidence page."
        self.warnings.append(warning("declined", message, hint, self.survey.states[prefix].resource.address))
        return "declined"
