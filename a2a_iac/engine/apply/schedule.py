"""Which inserts and updates of a resource may be sent next.

Apply asks again after every round, so what the platform did by itself is taken into account like any drift.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from a2a_iac.engine.apply.steps import Phase, Step
from a2a_iac.engine.plan.diff import differences
from a2a_iac.engine.plan.gates import abandoned, must_close, open_gates, waits_for_connections
from a2a_iac.engine.plan.prerequisites import must_wait
from a2a_iac.engine.plan.secret_changes import FIRST
from a2a_iac.engine.plan.templates import tentative_values
from a2a_iac.engine.rows import Borrowed, Row
from a2a_iac.engine.state import Edit, State, Survey
from a2a_iac.engine.tables import AclGate, ConnectionGate, Gate, Switch, Table
from a2a_iac.servicenow.calls import Record


class Situation(NamedTuple):
    can_elevate: bool
    held_up: bool
    """Something that the resource depends on has failed."""
    needs_built: bool
    """What it depends on has its rows."""
    needs_ready: bool
    """What it depends on is also open, and waits for nobody."""
    tried: set[str]
    """Rows whose tentative values have had their chance."""


def closing_steps(survey: Survey, state: State, *, building: bool) -> list[Step]:
    closing = [
        Step(Phase.CLOSE, "update", row.table, survey.bound[row.id]["sys_id"], dict(gate.closed), row)
        for row, gate in open_gates(survey, state)
        if not gate.is_open(row.values) or must_close(survey, state, row, gate, building=building)
    ]
    return closing + [
        Step(Phase.CLOSE, "update", table.name, record["sys_id"], dict(table.gate.closed))
        for table, record, _ in abandoned(survey, state)
        if table.gate
    ]


def next_steps(survey: Survey, state: State, situation: Situation) -> list[Step]:
    """Writes that do not depend on each other."""
    closing = closing_steps(survey, state, building=situation.needs_built)
    steps, begun_early = [], _is_new_and_unlinked(state) and not situation.held_up
    if situation.needs_built and not waits_for_connections(survey, state):
        steps = [*_edit_steps(survey, state, situation), *_surplus_steps(survey, state)]
    elif begun_early:
        steps = [step for step in _edit_steps(survey, state, situation) if step.action == "create"]
    if closing:
        steps = closing + _safe_beside(survey, state, closing, steps)
    if situation.needs_built or begun_early:
        steps = _with_tentative(survey, state, steps, situation.tried)
    if state.unread:
        steps = [step for step in steps if _stands_whatever_is_read(survey, state, step)]
    return [step for step in steps if situation.can_elevate or not survey.live.tables[step.table].elevated]


def _is_new_and_unlinked(state: State) -> bool:
    """A new agent cannot be called until it is linked, so its rows wait only for those that they point to."""
    root = state.resource.root
    return root is not None and bool(root.later.after) and state.is_being_created


def _stands_whatever_is_read(survey: Survey, state: State, step: Step) -> bool:
    """Whether a step can go while the rows that the platform added are still unread."""
    table = survey.live.tables[step.table]
    if step.table in state.unread or step.action == "delete":
        return False
    return table.gate is None or not table.is_open(step.values)


def _phase(table: Table) -> Phase:
    return Phase.SECURE if table.elevated else Phase.BUILD


def _safe_beside(survey: Survey, state: State, closing: list[Step], steps: list[Step]) -> list[Step]:
    """The steps that may share a round with the closing ones.

    Usually none may. A new agent, though, cannot be called until it is linked to its endpoint, so while it
    is being switched off only that link has to wait.
    """
    gates = {step.row.id for step in closing if step.row}
    links = [
        (row, column)
        for row in state.resource.rows
        for column, first in row.later.after.items()
        if first in gates
    ]
    if len(links) < len(gates) or any(survey.bound.get(row.id, {}).get(column) for row, column in links):
        return []
    waiting = gates | {row.id for row, _ in links}
    return [step for step in steps if step.row and step.row.id not in waiting]


def _edit_steps(survey: Survey, state: State, situation: Situation) -> Iterator[Step]:
    reusable = _reusable(survey, state)
    for row_id, edit in state.edits.items():
        row, table = survey.rows.get(row_id), survey.live.tables[edit.table]
        phase = _phase(table)
        if row is None:  # A borrowed row is handed back.
            yield Step(phase, "update", edit.table, edit.id, edit.after)
            continue
        values = _known_values(survey, table, row, edit)
        if values is None or (edit.action == "create" and not table.gate and must_wait(survey, row)):
            continue
        if table.gate and not isinstance(row.source, Borrowed):
            yield from _gated(survey, state, situation, table.gate, row, edit, values)
        elif edit.action == "create" and reusable[edit.table] and row_id not in situation.tried:
            yield Step(phase, "update", edit.table, reusable[edit.table].pop(), row=row, tentative=values)
        elif values or edit.action == "create":
            yield Step(phase, edit.action, edit.table, edit.id, values, row)
        elif edit.secret and not edit.after:
            yield Step(phase, "update", edit.table, edit.id, row=row, secret=True)


def _known_values(survey: Survey, table: Table, row: Row, edit: Edit) -> Record | None:
    """The part of an edit that can be sent now; None if the row has to wait for another."""
    key_changes = not edit.after.keys().isdisjoint(row.key)
    held_back = {
        column
        for column, first in row.later.after.items()
        if edit.action == "create" or first not in survey.bound or key_changes
    }
    if edit.action == "create" and not held_back.issuperset(edit.unknown):
        return None
    # An ACL is renamed only once the agent's new internal name has been read back.
    if edit.action == "update" and edit.unknown and table.gate:
        return None
    return {c: value for c, value in edit.after.items() if c not in held_back and c not in edit.unknown}


def _surplus_steps(survey: Survey, state: State) -> Iterator[Step]:
    """Taking a role away can widen an ACL, so the roles that replace it and the ACL's update go first."""
    tables = survey.live.tables
    edited = {edit.table for edit in state.edits.values()}
    changing = {edit.id for edit in state.edits.values() if _beside_gate(tables[edit.table].gate, edit.after)}
    for (name, sys_id), record in state.surplus.items():
        if name not in edited and record.get(tables[name].parent.column) not in changing:
            yield Step(_phase(tables[name]), "delete", name, sys_id)


def _reusable(survey: Survey, state: State) -> dict[str, list[str]]:
    """By table, the unwanted roles of an inactive ACL. Changing one into a wanted row saves a write."""
    found = defaultdict(list)
    for (name, sys_id), record in state.surplus.items():
        column = survey.live.tables[name].parent.column
        holder = survey.live.tables[survey.live.tables[name].refs[column][0]]
        if holder.gate and not holder.is_open(survey.live.held(holder.name, record[column])):
            found[name].append(sys_id)
    return found


def _gated(
    survey: Survey, state: State, situation: Situation, gate: Gate, row: Row, edit: Edit, values: Record
) -> Iterator[Step]:
    table, record = survey.live.tables[row.table], survey.bound.get(row.id)
    if record is None and not isinstance(gate, ConnectionGate):
        yield Step(_phase(table), "create", row.table, row.id, {**values, **gate.closed}, row)
        return
    opens = record is not None and not gate.is_open(record) and gate.is_open(row.values)
    if isinstance(gate, Switch):
        unfinished = (
            any(edit.table != row.table for edit in state.edits.values()) or state.surplus or state.undeclared
        )
        if opens and (unfinished or not situation.needs_ready or must_wait(survey, row)):
            return
    elif _waits_for_guards(survey, state, gate, row, record, opens=opens):
        if opens and isinstance(gate, AclGate) and (rest := _beside_gate(gate, values)):
            yield Step(_phase(table), "update", row.table, edit.id, rest, row)
        return
    phase = Phase.OPEN if opens and not table.elevated else _phase(table)
    yield Step(phase, edit.action, row.table, edit.id, values, row, opens=gate if opens else None)


def _waits_for_guards(
    survey: Survey, state: State, gate: Gate, row: Row, record: Record | None, *, opens: bool
) -> bool:
    for edit in (state.edits[guard] for guard in row.guards if guard in state.edits):
        # A new connection need not wait for a new credential's secret: there is no old one to pair it with.
        if record or edit.after or edit.secret != FIRST:
            return True
    if not (opens and record):
        return False
    parents = (
        child.get(survey.live.tables[name].parent.column) for (name, _), child in state.surplus.items()
    )
    return record["sys_id"] in parents or (isinstance(gate, ConnectionGate) and bool(state.undeclared))


def _beside_gate(gate: Gate | None, values: Record) -> Record:
    """What an edit of a gated row changes besides switching it."""
    return {column: value for column, value in values.items() if gate and column not in gate.closed}


def _with_tentative(survey: Survey, state: State, steps: list[Step], tried: set[str]) -> list[Step]:
    """Tentative values share a write to their row where there is one."""
    by_row = {step.row.id: number for number, step in enumerate(steps) if step.row and not step.switches_on}
    for row in state.resource.rows:
        if row.id in tried or not (record := survey.bound.get(row.id)):
            continue
        edit = differences(survey, row, tentative_values(survey, state, row), record)
        values = {column: value for column, value in edit.after.items() if column not in edit.unknown}
        if values and row.id in by_row:
            steps[by_row[row.id]] = replace(steps[by_row[row.id]], tentative=values)
        # A switch cannot wait for its own write, since the ledger calls the creation finished before that.
        elif values and (row.switch or row.id not in state.edits):
            steps.append(Step(Phase.BUILD, "update", row.table, edit.id, row=row, tentative=values))
    return steps
