"""Send rounds of writes until every planned resource is as declared, has failed, or waits for a person."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from a2a_iac.engine.apply.deletions import deletion_steps
from a2a_iac.engine.apply.recheck import Recheck
from a2a_iac.engine.apply.rounds import Observer, Round, Sender
from a2a_iac.engine.apply.schedule import Situation, closing_steps, next_steps
from a2a_iac.engine.apply.secret_writes import SecretWrites
from a2a_iac.engine.apply.steps import Phase, Step
from a2a_iac.engine.apply.switching import Switching
from a2a_iac.engine.ledger import contents, intent
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.ledger.writes import LedgerWriter, Wanted
from a2a_iac.engine.plan.diff import assess
from a2a_iac.engine.plan.prerequisites import must_wait
from a2a_iac.engine.plan.secret_changes import Secrets
from a2a_iac.engine.rows import Generated, Goal
from a2a_iac.engine.state import State, Survey
from a2a_iac.engine.tables import AclGate
from a2a_iac.findings import Finding, error
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.writing import Write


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

    def begin(self) -> None:
        """Tell the ledger what is about to be written."""
        survey, client = self.survey, self.survey.live.client
        self._prefixes = {s.resource.address: p for p, s in survey.states.items() if not s.resource.absent}
        due = {row: e.secret for s in survey.states.values() for row, e in s.edits.items() if e.secret}
        self._secret_writes = SecretWrites(survey, self.secrets, due)
        survey.secret_due = lambda _survey, _standing, row: due.get(row.id, "")
        self._noted = partial(self.observe, "", "ledger")
        intent.take_over(survey, self.goal.stack, self._noted)
        self._ledger = LedgerWriter(
            client, self.goal.stack, dict(survey.ledger), self.check, self._observe_entry
        )
        self._entered: dict[str, State] = {}
        """The state from which each finished entry was made. Another diff replaces it."""
        self._given_up: set[str] = set()
        self._switching = Switching(survey, self.planned, self.check)
        self._switching.start()
        account = client.user().get("user_name", "")
        budget = Counter({p: 20 + 4 * len(survey.states[p].all_edits()) for p in self.planned})
        self._sender = Sender(
            survey,
            self.dictionary,
            self._secret_writes,
            self._switching,
            self.elevate,
            self.check,
            self.observe,
            self._fail,
            self.warnings,
            budget,
        )
        before = {
            p: contents.before_apply(
                survey, self.goal.stack, survey.states[p], account, can_elevate=self.can_elevate
            )
            for p in self.planned
        }
        announced = intent.announce(survey, self.goal.stack, before, self._noted)
        self._ledger.stored |= announced
        self._take_entries(announced)
        self._record({prefix: entry for prefix, entry in before.items() if prefix not in announced})

    def finish(self) -> None:
        """Write the rows, and tell the ledger how that went."""
        self._converge()
        self._conclude()
        self.warnings += self._secret_writes.doubts
        self._record({prefix: self._final_entry(prefix) for prefix in self.planned})
        intent.withdraw(self.survey, self._noted)
        self._switching.finish()
        self.finished = set(self.planned) - self.failed.keys() - self.skipped.keys()

    def _observe_entry(self, prefix: str, write: Write, outcome: str) -> None:
        self.observe(self.survey.states[prefix].resource.address, "ledger", write, outcome)

    def _record(self, wanted: Wanted) -> None:
        for prefix, cause in self._ledger.record(wanted).items():
            self._fail(prefix, cause)
        self._take_entries(wanted)

    def _take_entries(self, prefixes: Iterable[str]) -> None:
        """Have the survey go by what is now stored."""
        for prefix in prefixes:
            self.survey.ledger.pop(prefix, None)
            if entry := self._ledger.stored.get(prefix):
                self.survey.ledger[prefix] = entry
            self.survey.states[prefix].entry = entry

    def _converge(self) -> None:
        """Diff and write in turn, until no resource has a step left."""
        recheck, changed = Recheck(self.survey, self.planned), set(self.planned)
        while True:
            ready = self._ready(changed | recheck.outdated())
            steps = [step for _, step in ready]
            unread = {prefix for prefix in self.planned if self.survey.states[prefix].unread}
            if any(step.switches_on for step in steps):
                self._record(self._finished_entries())
            if not unread and recheck.is_due(steps):
                recheck.read()
                if changed := recheck.outdated():
                    continue
            changed = {prefix for prefix, _ in ready} | unread
            if not changed:
                return
            recheck.note(steps)
            if unread:
                self._send(ready, read=self.survey.live.fetch_additions)
            elif all(isinstance(step.opens, AclGate) for step in steps):
                # Activating an ACL changes no entry, so the ledger need not wait for that.
                self._send(ready, self._finished_entries())
            elif all(step.is_last for step in steps):
                self._send(ready, read=recheck.read)
            else:
                self._send(ready)

    def _send(
        self, steps: Round, entries: Wanted | None = None, read: Callable[[], None] | None = None
    ) -> None:
        entries = entries or {}
        beside = [*self._ledger.deliveries(entries), *intent.withdrawals(self.survey, self._noted)]
        self._sender.send(steps, beside, read)
        self._record(entries)

    def _finished_entries(self) -> Wanted:
        """They are written before anything is switched on, with the stamp of each row that this run left off.

        Should the run be killed from there on, a switch that a person has touched since is told from ours.
        """
        states = {prefix: self.survey.states[prefix] for prefix in self.planned}
        states = {prefix: state for prefix, state in states.items() if state is not self._entered.get(prefix)}
        built = [
            p for p, state in states.items() if self._built(p) and not (state.to_delete or state.surplus)
        ]
        self._entered |= {prefix: states[prefix] for prefix in built}
        return {prefix: self._final_entry(prefix) for prefix in built}

    def _ready(self, changed: set[str]) -> Round:
        """The next round. Switching on waits until nothing is being built, and deletions until after that."""
        survey, states = self.survey, self.survey.states
        assess(survey, [states[prefix].declared for prefix in self.planned if prefix in changed])
        needed = {states[prefix].resource.address for prefix in changed if self._usable(prefix)}
        dependants = [
            p for p in self.planned if p not in changed and not needed.isdisjoint(states[p].resource.needs)
        ]
        assess(survey, [states[prefix].declared for prefix in dependants])
        self._stop_at_gaps()
        steps: Round = []
        last: Round = []
        for prefix in self.planned:
            for step in self._steps(prefix):
                (last if step.is_last else steps).append((prefix, step))
        early = [(prefix, step) for prefix, step in steps if step.phase < Phase.OPEN]
        if early or any(states[prefix].unread for prefix in self.planned):
            return early
        return steps or self._deletions() or last

    def _steps(self, prefix: str) -> list[Step]:
        state = self.survey.states[prefix]
        if prefix not in self.failed:
            return next_steps(self.survey, state, self._situation(prefix))
        if state.unread or not state.is_being_created or prefix in self._given_up:
            return []
        # The platform inserts an agent switched on, and one that fails half-built must not stay so.
        self._given_up.add(prefix)
        return [
            step for step in closing_steps(self.survey, state, building=False) if step.row and step.row.switch
        ]

    def _deletions(self) -> Round:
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
            if state.problems and not state.unread:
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
        if prefix in self.failed or self.survey.states[prefix].unread:
            return False
        return all(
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
        needs, held_up = self._needs(prefix), bool(self._held_up_by(prefix))
        built = not held_up and all(map(self._usable, needs))
        return Situation(
            self.can_elevate, held_up, built, built and all(map(self._settled, needs)), self._sender.tried
        )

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
