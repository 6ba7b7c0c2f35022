"""Which writes of a resource may be sent next.

Apply asks again after every round, so what the platform did by itself is taken into account like any drift.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from a2a_iac.engine.diff import differences
from a2a_iac.engine.model import Gate, Table
from a2a_iac.engine.pruning import pointing_at
from a2a_iac.engine.rows import Row
from a2a_iac.engine.standing import Action, Edit, Standing, Survey
from a2a_iac.engine.vault import FIRST
from a2a_iac.servicenow.calls import Record


class Phase(IntEnum):
    CLOSE = 1
    BUILD = 2
    SECURE = 3
    OPEN = 4
    PRUNE = 5


@dataclass(frozen=True)
class Step:
    phase: Phase
    action: Action
    table: str
    id: str
    values: Record = field(default_factory=dict)
    row: Row | None = None
    secret: bool = False
    tentative: Record = field(default_factory=dict)
    opens: bool = False
    """It opens a door."""


@dataclass(frozen=True)
class Situation:
    can_elevate: bool
    needs_built: bool
    """What the resource depends on has its rows."""
    needs_ready: bool
    """What it depends on is also open, and waits for nobody."""
    tried: set[str]
    """Rows whose tentative values have had their chance."""


def next_steps(survey: Survey, standing: Standing, situation: Situation) -> list[Step]:
    """Independent writes, of every phase but pruning."""
    closing = list(_closing(survey, standing, early=not situation.needs_built))
    steps = list(_building(survey, standing, situation)) if situation.needs_built else []
    if closing:
        steps = closing + _while_closing(survey, standing, closing, steps)
    if standing.entry and standing.entry.pending == "create" and situation.needs_built:
        steps = _with_tentative(survey, standing, steps, situation.tried)
    return [step for step in steps if situation.can_elevate or not survey.live.model[step.table].elevated]


def _closing(survey: Survey, standing: Standing, *, early: bool) -> Iterator[Step]:
    """`early`: the rest cannot start yet, so only close what must not stay open meanwhile."""
    for row in standing.resource.rows:
        gate, record = survey.live.model[row.table].gate, survey.bound.get(row.id)
        if not (gate and record and gate.is_open(record)) or row.origin in ("lookup", "borrowed"):
            continue
        if not gate.is_open(row.values) or _must_close(survey, standing, row, gate, early):
            yield Step(Phase.CLOSE, "update", row.table, record["sys_id"], dict(gate.closed), row)


def _while_closing(survey: Survey, standing: Standing, closing: list[Step], steps: list[Step]) -> list[Step]:
    """Nothing else, unless the door leads nowhere yet. Then only the link has to wait."""
    doors = {step.row.id for step in closing if step.row}
    links = [
        (row, column)
        for row in standing.resource.rows
        for column, first in row.late.items()
        if first in doors
    ]
    if len(links) < len(doors) or any(survey.bound.get(row.id, {}).get(column) for row, column in links):
        return []
    waiting = doors | {row.id for row, _ in links}
    return [step for step in steps if step.row and step.row.id not in waiting]


def _must_close(survey: Survey, standing: Standing, row: Row, gate: Gate, early: bool) -> bool:
    edits = {row_id: standing.edits[row_id] for row_id in (row.id, *row.guards) if row_id in standing.edits}
    if gate.rule == "pairing":
        return sum(bool(e.after) + bool(e.secret) for e in edits.values() if e.action == "update") > 1
    edits.pop(row.id, None)
    for row_id, edit in edits.items() if gate.rule == "door" else ():
        guard, other = survey.rows[row_id], survey.live.model[edit.table].gate
        if edit.action == "create" or (other and not other.is_open(survey.bound[row_id])):
            return True
        if not early and not edit.after.keys().isdisjoint((*guard.key, *guard.late)):
            return True
    return False


def _building(survey: Survey, standing: Standing, situation: Situation) -> Iterator[Step]:
    model, spare = survey.live.model, _spare(survey, standing)
    for row_id, edit in standing.edits.items():
        row, table = survey.rows.get(row_id), model[edit.table]
        phase = Phase.SECURE if table.elevated else Phase.BUILD
        if row is None:
            yield Step(phase, "update", edit.table, edit.id, edit.after)
            continue
        held = {
            column
            for column, first in row.late.items()
            if edit.action == "create"
            or first not in survey.bound
            or not edit.after.keys().isdisjoint(row.key)
        }
        values = {column: value for column, value in edit.after.items() if column not in held}
        if edit.action == "create" and not held.issuperset(edit.unknown):
            continue
        # A guess may only be written by the row it waits for, such as a name that follows a rename.
        if edit.action == "update" and edit.unknown and table.gate:
            continue
        values = {column: value for column, value in values.items() if column not in edit.unknown}
        if table.gate and row.origin != "borrowed":
            yield from _gated(survey, standing, situation, row, edit, values)
        elif edit.action == "create" and spare[edit.table] and row_id not in situation.tried:
            yield Step(phase, "update", edit.table, spare[edit.table].pop(), row=row, tentative=values)
        elif values or edit.action == "create":
            yield Step(phase, edit.action, edit.table, edit.id, values, row)
        elif edit.secret and not edit.after:
            yield Step(phase, "update", edit.table, edit.id, row=row, secret=True)
    for (name, sys_id), record in standing.surplus.items():
        # Taking a child away can widen its parent, so its replacements and the parent's update go first.
        table = model[name]
        siblings = any(edit.table == name for edit in standing.edits.values())
        parents = [edit for edit in standing.edits.values() if edit.id == record.get(table.parent)]
        if not siblings and not any(
            _beside_gate(model[e.table], e.after) for e in parents if model[e.table].gate
        ):
            yield Step(Phase.SECURE if table.elevated else Phase.BUILD, "delete", name, sys_id)


def _spare(survey: Survey, standing: Standing) -> dict[str, list[str]]:
    """By table, the unwanted children of closed rules. Changing one into a wanted row saves a write."""
    found = defaultdict(list)
    for (name, sys_id), record in standing.surplus.items():
        table = survey.live.model[name]
        holder = survey.live.model[table.refs[table.parent][0]]
        if holder.gate and not holder.is_open(survey.live.follow(name, record, table.parent) or {}):
            found[name].append(sys_id)
    return found


def _gated(
    survey: Survey, standing: Standing, situation: Situation, row: Row, edit: Edit, values: Record
) -> Iterator[Step]:
    table = survey.live.model[row.table]
    assert table.gate
    phase, record = Phase.SECURE if table.elevated else Phase.BUILD, survey.bound.get(row.id)
    if record is None and table.gate.rule != "pairing":
        yield Step(phase, "create", row.table, row.id, {**values, **table.gate.closed}, row)
        return
    opens = record is not None and not table.is_open(record) and table.gate.is_open(row.values)
    if table.gate.rule == "door":
        others = standing.edits.keys() - {row.id} or standing.surplus or standing.rivals
        if opens and (others or not situation.needs_ready):
            return
    elif (
        any(_holds_up(standing.edits[guard], record) for guard in row.guards if guard in standing.edits)
        or (
            opens
            and any(r.get(survey.live.model[t].parent) == edit.id for (t, _), r in standing.surplus.items())
        )
        or (opens and table.gate.rule == "pairing" and standing.rivals)
    ):
        if opens and table.gate.rule == "rule" and (rest := _beside_gate(table, values)):
            yield Step(phase, "update", row.table, edit.id, rest, row)
        return
    phase = Phase.OPEN if opens and not table.elevated else phase
    yield Step(phase, edit.action, row.table, edit.id, values, row, opens=opens and table.gate.rule == "door")


def _beside_gate(table: Table, values: Record) -> Record:
    return {
        column: value for column, value in values.items() if not (table.gate and column in table.gate.closed)
    }


def _holds_up(guard: Edit, gated: Record | None) -> bool:
    """A new row need not wait for the first secret of a new guard: there is no old one to pair it with."""
    return bool(gated or guard.after or guard.secret != FIRST)


def _with_tentative(survey: Survey, standing: Standing, steps: list[Step], tried: set[str]) -> list[Step]:
    """Tentative values ride on a write to their row where there is one."""
    by_row = {step.row.id: n for n, step in enumerate(steps) if step.row}
    for row in standing.resource.rows:
        if not row.tentative or row.id in tried or not (record := survey.bound.get(row.id)):
            continue
        edit = differences(survey, row, row.tentative, record)
        values = {column: value for column, value in edit.after.items() if column not in edit.unknown}
        if values and row.id in by_row:
            step = steps[by_row[row.id]]
            steps[by_row[row.id]] = Step(
                step.phase, "update", row.table, edit.id, step.values, row, False, values, step.opens
            )
        elif values and row.id not in standing.edits:
            steps.append(Step(Phase.BUILD, "update", row.table, edit.id, row=row, tentative=values))
    return steps


def pruning_steps(survey: Survey, standing: Standing, *, can_elevate: bool) -> list[Step]:
    """Close what is going, then delete each record once nothing points to it. Access rules go last of all."""
    model = survey.live.model
    leaving = {(table, sys_id) for table, sys_id in standing.doomed}
    with_parent = {
        (table, sys_id)
        for (table, sys_id), record in standing.doomed.items()
        if model[table].cascades
        and any(
            (to, record.get(model[table].parent)) in leaving for to in model[table].refs[model[table].parent]
        )
    }
    elevated = all(model[table].elevated for table, _ in leaving)
    if elevated and not can_elevate:
        return []
    records = {
        place: record for place, record in standing.doomed.items() if model[place[0]].elevated == elevated
    }
    closing = [
        Step(Phase.PRUNE, "update", table, sys_id, dict(gate.closed))
        for (table, sys_id), record in records.items()
        if (gate := model[table].gate) and gate.rule != "pairing" and gate.is_open(record)
    ]
    free = [
        Step(Phase.PRUNE, "delete", table, sys_id)
        for table, sys_id in records
        if (table, sys_id) not in with_parent
        and all(
            (source.name, r["sys_id"]) in with_parent for source, _, r in pointing_at(survey, table, sys_id)
        )
    ]
    # What we could not make again goes as late as it can, in case the deletion is cut short and withdrawn.
    return closing or [step for step in free if not model[step.table].foreign] or free
