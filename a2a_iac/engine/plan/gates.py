"""When a row has to be switched off for a change. The plan tells of it, and apply does it."""

from collections.abc import Iterator

from a2a_iac.engine.rows import Generated, Own, Row
from a2a_iac.engine.state import Edit, State, Survey
from a2a_iac.engine.tables import ConnectionGate, Gate, Switch


def open_gates(survey: Survey, state: State) -> Iterator[tuple[Row, Gate]]:
    """The resource's own rows that are switched on at this moment."""
    for row in state.resource.managed_rows:
        gate, record = survey.live.tables[row.table].gate, survey.bound.get(row.id)
        if gate and record and gate.is_open(record) and isinstance(row.source, Own | Generated):
            yield row, gate


def must_close(survey: Survey, state: State, row: Row, gate: Gate, *, building: bool = True) -> bool:
    """Whether the row may not stay open. Until `building` starts, only a missing guard counts."""
    if isinstance(gate, ConnectionGate):
        updates = [edit for edit in _edits(state, (row.id, *row.guards)).values() if edit.action == "update"]
        return _changes(updates) > 1
    if not isinstance(gate, Switch):
        return False
    for row_id, edit in _edits(state, row.guards).items():
        guard, guards_gate = survey.rows[row_id], survey.live.tables[edit.table].gate
        if edit.action == "create" or (guards_gate and not guards_gate.is_open(survey.bound[row_id])):
            return True
        # The ACL is tied to the agent by its name, and the link is what makes the agent callable.
        if building and not edit.after.keys().isdisjoint((*guard.key, *guard.later.after)):
            return True
    return False


def closings(survey: Survey, state: State) -> Iterator[tuple[Row, Gate]]:
    """The rows that are declared open, and that apply will switch off on the way."""
    for row, gate in open_gates(survey, state):
        if not gate.is_open(row.values):
            continue
        if isinstance(gate, ConnectionGate):
            edits = _edits(state, (row.id, *row.guards)).values()
            # A new credential gets its secret, or the platform's own rows their values, by a later update.
            updates = [edit for edit in edits if edit.action == "update"]
            inserts = sum(edit.action == "create" for edit in edits)
            if _changes(updates) + inserts > 1:
                yield row, gate
        elif must_close(survey, state, row, gate):
            yield row, gate


def _edits(state: State, row_ids: tuple[str, ...]) -> dict[str, Edit]:
    return {row_id: state.edits[row_id] for row_id in row_ids if row_id in state.edits}


def _changes(updates: list[Edit]) -> int:
    """How many writes these take. Between any two of them, the connection would be half old and half new."""
    return sum(bool(edit.after) + bool(edit.secret) for edit in updates)
