"""Send rounds of writes until every planned resource is as declared, has failed, or waits for a person."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from a2a_iac.engine.apply.deletions import deletion_steps
from a2a_iac.engine.apply.schedule import Situation, next_steps
from a2a_iac.engine.apply.secret_writes import SecretWrites
from a2a_iac.engine.apply.steps import Phase, Step
from a2a_iac.engine.apply.switching import Switching
from a2a_iac.engine.echo import mismatch
from a2a_iac.engine.ids import part_of
from a2a_iac.engine.ledger import contents, intent
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.ledger.writes import record
from a2a_iac.engine.plan.diff import assess
from a2a_iac.engine.plan.prerequisites import must_wait
from a2a_iac.engine.plan.schema_check import writable
from a2a_iac.engine.plan.secret_changes import Secrets
from a2a_iac.engine.rows import Generated, Goal
from a2a_iac.engine.state import METHODS, Survey
from a2a_iac.findings import Finding, error, warning
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Reply, flatten
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.writing import Write

Observer = Callable[[str, str, Write, str], None]
"""Told of each write: the address, the phase, the write and its outcome."""


@dataclass
class Run:
    survey: Survey
    goal: Goal
    planned: list[str]
    """The prefixes of the resources to change."""
    dictionary: Dictionary
    secrets: Secrets
    elevate: Callable[[], None] | None
    check: Callable[[], None]
    observe: Observer
    failed: dict[str, Finding] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """By prefix, the address that it was held up by."""
    finished: set[str] = field(default_factory=set)
    warnings: list[Finding] = field(default_factory=list)

    @property
    def can_elevate(self) -> bool:
        return self.elevate is not None

    def apply(self) -> None:
        survey = self.survey
        self._prefixes = {s.resource.address: p for p, s in survey.states.items() if not s.resource.absent}
        due = {row: e.secret for s in survey.states.values() for row, e in s.edits.items() if e.secret}
        self._secret_writes = SecretWrites(survey, self.secrets, due)
        survey.secret_due = lambda _survey, _standing, row: due.get(row.id, "")
        noted = partial(self.observe, "", "ledger")
        intent.take_over(survey, self.goal.stack, noted)
        self._stored = dict(survey.ledger)
        self._switching = Switching(survey, self.planned, self.check)
        self._switching.start()
        account = survey.live.client.user().get("user_name", "")
        self._tried: set[str] = set()
        # A rule on the instance may undo a write each time, so each resource gets only so many.
        self._budget = Counter({p: 20 + 4 * len(survey.states[p].all_edits()) for p in self.planned})
        before = {
            p: contents.before_apply(
                survey, self.goal.stack, survey.states[p], account, can_elevate=self.can_elevate
            )
            for p in self.planned
        }
        announced = intent.announce(survey, self.goal.stack, before, noted)
        self._stored |= announced
        self._take_entries(announced)
        self._record({prefix: entry for prefix, entry in before.items() if prefix not in announced})
        self._converge()
        self._conclude()
        self.warnings += self._secret_writes.doubts
        self._record({prefix: self._final_entry(prefix) for prefix in self.planned})
        intent.withdraw(survey, noted)
        self._switching.finish()
        self.finished = set(self.planned) - self.failed.keys() - self.skipped.keys()

    def _record(self, wanted: dict[str, ledger.Entry | None]) -> None:
        def observe(prefix: str, write: Write, outcome: str) -> None:
            self.observe(self.survey.states[prefix].resource.address, "ledger", write, outcome)

        client = self.survey.live.client
        for prefix, cause in record(
            client, self.goal.stack, self._stored, wanted, self.check, observe
        ).items():
            self._fail(prefix, cause)
        self._take_entries(wanted)

    def _take_entries(self, prefixes: Iterable[str]) -> None:
        """Have the survey go by what is now stored."""
        for prefix in prefixes:
            self.survey.ledger.pop(prefix, None)
            if entry := self._stored.get(prefix):
                self.survey.ledger[prefix] = entry
            self.survey.states[prefix].entry = entry

    def _converge(self) -> None:
        """Diff and write in turn, until no resource has a step left."""
        survey, stalls, doubted = self.survey, 0, set[str]()
        changed = set(self.planned)
        recheck = {
            table.name
            for table in survey.live.tables.values()
            if table.elevated or table.secrets or table.follows
        }
        states = [survey.states[prefix] for prefix in self.planned]
        recheck &= {row.table for s in states for row in s.resource.rows} | {
            table for s in states for table, _ in s.to_delete
        }
        # A run that writes none of these changes neither who is admitted nor any other row: no last look.
        guarding = recheck | {table.name for table in survey.live.tables.values() if table.gate}
        guarding = guarding.union(*(table.follows for table in survey.live.tables.values()))
        fresh, wrote_a_guard = True, False
        while True:
            steps = self._ready(changed)
            last_look = wrote_a_guard and not steps
            if not fresh and (last_look or any(step.switches_on for _, step in steps)):
                # A person may have changed an ACL meanwhile, so read again before switching on or finishing.
                self._switching.read_again(recheck)
                steps = self._ready(set(self.planned))
            if not steps and (revoked := self._switching.revoked_meanwhile()):
                steps = self._ready(revoked)
            if not steps:
                return
            if any(step.switches_on for _, step in steps):
                self._checkpoint()
            unanswered = self._send(steps, doubted)
            wrote_a_guard |= any(step.table in guarding for _, step in steps)
            doubted = {step.id for _, step, _ in unanswered}
            stalls = stalls + 1 if len(unanswered) == len(steps) else 0
            if stalls == ATTEMPTS:
                for prefix, step, cause in unanswered:
                    self._fail(prefix, f"the instance did not confirm a write to {step.table} ({cause}).")
                stalls = 0
            if unanswered:
                pause(max(0, stalls - 1), check=self.check)
                survey.live.refresh({step.table for _, step, _ in unanswered})
            changed, fresh = {prefix for prefix, _ in steps}, all(step.switches_on for _, step in steps)

    def _checkpoint(self) -> None:
        """Finish the ledger before switching on, so that it has the stamp of each row that this run left off.

        Should the run be killed from here on, a switch that a person has touched since is told from ours.
        """
        states = {prefix: self.survey.states[prefix] for prefix in self.planned}
        built = [
            p for p, state in states.items() if self._built(p) and not (state.to_delete or state.surplus)
        ]
        self._record({prefix: self._final_entry(prefix) for prefix in built})

    def _ready(self, changed: set[str]) -> list[tuple[str, Step]]:
        """The next round. Switching on waits until nothing is being built, and deletions until after that."""
        survey, states = self.survey, self.survey.states
        assess(survey, [states[prefix].declared for prefix in self.planned if prefix in changed])
        needed = {states[prefix].resource.address for prefix in changed if self._usable(prefix)}
        dependants = [
            p for p in self.planned if p not in changed and not needed.isdisjoint(states[p].resource.needs)
        ]
        assess(survey, [states[prefix].declared for prefix in dependants])
        self._stop_at_gaps()
        steps: list[tuple[str, Step]] = []
        for prefix in self.planned:
            if prefix not in self.failed:
                steps += [
                    (prefix, step) for step in next_steps(survey, states[prefix], self._situation(prefix))
                ]
        last = [(prefix, step) for prefix, step in steps if step.row and step.row.later.last]
        steps = [each for each in steps if each not in last]
        if early := [(prefix, step) for prefix, step in steps if step.phase < Phase.OPEN]:
            return early
        return steps or self._deletions() or last

    def _deletions(self) -> list[tuple[str, Step]]:
        survey, states = self.survey, self.survey.states
        return survey.live.settle(
            lambda: [
                (prefix, step)
                for prefix in self.planned
                if prefix not in self.failed and not self._held_up_by(prefix)
                for step in deletion_steps(survey, states[prefix], can_elevate=self.can_elevate)
            ]
        )

    def _stop_at_gaps(self) -> None:
        live = self.survey.live
        unreadable = {
            name for name, answer in live.gaps.items() if not (live.tables[name].optional or answer.no_table)
        }
        for prefix in self.planned:
            state = self.survey.states[prefix]
            if state.problems:
                self.failed.setdefault(prefix, state.problems[0])
            if not unreadable:
                continue
            for row in state.resource.rows:
                if row.table in unreadable and row.written:
                    self._fail(prefix, f"cannot read {row.table}: {live.gaps[row.table].gap}.")

    def _needs(self, prefix: str) -> list[str]:
        return [self._prefixes[a] for a in self.survey.states[prefix].resource.needs if a in self._prefixes]

    def _held_up_by(self, prefix: str) -> str | None:
        """The failed resource that this one depends on, directly or not."""
        if not self.failed:
            return None
        found = (need if need in self.failed else self._held_up_by(need) for need in self._needs(prefix))
        return next(filter(None, found), None)

    def _usable(self, prefix: str) -> bool:
        """Whether others can build on it. An ACL that a person has to import does not hold them up."""
        return self._built(prefix, but_for_imports=not self.can_elevate)

    def _built(self, prefix: str, *, but_for_imports: bool = False) -> bool:
        """All is written, but perhaps for reopening a closed row, which waits for the dependants."""
        tables, bound = self.survey.live.tables, self.survey.bound
        last = {row.id for row in self.survey.states[prefix].resource.rows if row.later.last}
        return prefix not in self.failed and all(
            row in bound and tables[edit.table].gate and not tables[edit.table].is_open(bound[row])
            for row, edit in self.survey.states[prefix].edits.items()
            if row not in last and not (but_for_imports and tables[edit.table].elevated)
        )

    def _settled(self, prefix: str) -> bool:
        state, bound = self.survey.states[prefix], self.survey.bound
        awaited = (
            bound.get(row.id, {}).get(c) != v
            for row in state.resource.rows
            for c, v in row.later.awaited.items()
        )
        return not state.edits and (state.resource.release or not any(awaited))

    def _situation(self, prefix: str) -> Situation:
        needs = self._needs(prefix)
        built = all(map(self._usable, needs)) and not self._held_up_by(prefix)
        return Situation(self.can_elevate, built, built and all(map(self._settled, needs)), self._tried)

    def _write(self, step: Step) -> Write:
        live = self.survey.live
        table = live.tables[step.table]
        values = writable(self.dictionary, table, step.tentative | step.values)
        if step.secret and step.row:
            values = self._secret_writes.values(step.row)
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
            table.wants_elevation and self.can_elevate,
        )

    def _send(self, steps: list[tuple[str, Step]], doubted: set[str]) -> list[tuple[str, Step, str]]:
        """Gives the steps whose outcome is not known. They are never sent again before a fresh read."""
        writes = [self._write(step) for _, step in steps]
        unanswered = []
        if self.elevate and any(write.elevated for write in writes):
            self.elevate()

        def take(number: int, reply: Reply) -> None:
            (prefix, step), write = steps[number], writes[number]
            self._secret_writes.touched.add(step.row.id if step.row else "")
            self._switching.note(step, reply)
            # An insert that was thought lost can land late, and then its repeat is refused as a duplicate.
            if reply.state == "unknown" or (
                reply.status == 403 and step.action == "create" and step.id in doubted
            ):
                unanswered.append((prefix, step, reply.message))
                outcome = f"unknown: {reply.message}"
            else:
                outcome = self._take(prefix, step, write, reply)
            self.observe(self.survey.states[prefix].resource.address, step.phase.name.lower(), write, outcome)

        self.survey.live.client.write(writes, take, self.check)
        return unanswered

    def _take(self, prefix: str, step: Step, write: Write, reply: Reply) -> str:
        live, row = self.survey.live, step.row
        table, problem = live.tables[step.table], ""
        if step.tentative and row:
            self._tried.add(row.id)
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
                problem = self._secret_writes.take(self.survey.states[prefix], row, echo)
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
        self._budget[prefix] -= 1
        if self._budget[prefix] < 0:
            problem = f"the instance keeps undoing the writes to {step.table}."
        if problem:
            self._fail(prefix, problem)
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

    def _fail(self, prefix: str, cause: str, hint: str = "") -> None:
        hint = hint or "Mend the cause and run apply again; it goes on from here."
        self.failed.setdefault(
            prefix, error("write", cause, hint, self.survey.states[prefix].resource.address)
        )

    def _conclude(self) -> None:
        """Whatever is left undone is either skipped, waiting for a person, or a failure."""
        tables = self.survey.live.tables
        for prefix in self.planned:
            state = self.survey.states[prefix]
            left = [edit for edit in state.all_edits() if self.can_elevate or not tables[edit.table].elevated]
            if prefix in self.failed or not left:
                continue
            waiting = {row.id for row in state.resource.rows if must_wait(self.survey, row)}
            left = [edit for edit in left if edit.id not in waiting]
            if blocker := self._held_up_by(prefix):
                self.skipped[prefix] = self.survey.states[blocker].resource.address
            elif stuck := [edit for edit in left if edit.action != "update" or not tables[edit.table].gate]:
                row = next((row for row in state.resource.rows if row.id == stuck[0].id), None)
                cause = (
                    f"could not {stuck[0].action} its record in {stuck[0].table}, "
                    "which depends on another step."
                )
                hint = row.source.hint if row and isinstance(row.source, Generated) else ""
                self._fail(prefix, cause, hint)

    def _final_entry(self, prefix: str) -> ledger.Entry | None:
        survey, state = self.survey, self.survey.states[prefix]
        unfinished = prefix in self.failed or prefix in self.skipped
        entry = (contents.as_it_stands if unfinished else contents.after_apply)(
            survey, self.goal.stack, state
        )
        if entry is None:
            return survey.ledger.get(prefix) if unfinished else None
        return replace(entry, marks=self._secret_writes.marks(state, entry))
