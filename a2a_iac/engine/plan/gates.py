"""When a row has to be switched off for a change. The plan tells of it, and apply does it."""

from collections.abc import Iterator

from a2a_iac.engine.plan.sharing import is_shared, pointed_to, updates
from a2a_iac.engine.rows import Generated, Own, Row
from a2a_iac.engine.state import Edit, State, Survey
from a2a_iac.engine.tables import ConnectionGate, Gate, Switch, Table
from a2a_iac.servicenow.calls import Record


def open_gates(survey: Survey, state: State) -> Iterator[tuple[Row, Gate]]:
    """The resource's own rows that are switched on at this moment."""
    for row in state.resource.managed_rows:
        gate, record = survey.live.tables[row.table].gate, survey.bound.get(row.id)
        if gate and record and gate.is_open(record) and isinstance(row.source, Own | Generated):
            yield row, gate


def must_close(survey: Survey, state: State, row: Row, gate: Gate, *, building: bool = True) -> bool:
    """Whether the row may not stay open. Until `building` starts, only a missing guard counts."""
    if isinstance(gate, ConnectionGate):
        return _changes(list(_connection_edits(survey, state, row).values())) > 1
    if not isinstance(gate, Switch):
        return False
    # A person added an ACL between the last read and the switch, which would otherwise have waited.
    if state.undeclared and row.id in survey.switched_on:
        return True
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
            edits = _connection_edits(survey, state, row).values()
            # A new credential gets its secret, or the platform's own rows their values, by a later update.
            inserts = sum(edit.action == "create" for edit in edits)
            if _changes(list(edits)) + inserts > 1:
                yield row, gate
        elif must_close(survey, state, row, gate):
            yield row, gate


def abandoned(survey: Survey, state: State) -> Iterator[tuple[Table, Record, State]]:
    """The connections to be deleted whose shared credential changes first, each with that credential."""
    for (name, _), record in state.to_delete.items():
        table = survey.live.tables[name]
        if isinstance(table.gate, ConnectionGate) and table.is_open(record):
            credential = pointed_to(survey, state, table, record)
            if credential and updates(credential):
                yield table, record, credential


def waits_for_connections(survey: Survey, state: State) -> bool:
    """Whether a shared credential has to stay as it is, until another resource has closed a connection."""
    if not (updates(state) and is_shared(survey, state)):
        return False
    for other in survey.states.values():
        if any(credential is state for _, _, credential in abandoned(survey, other)):
            return True
        for row, gate in open_gates(survey, other):
            if _credential_of(survey, other, row) is state and must_close(survey, other, row, gate):
                return True
    return False


def _credential_of(survey: Survey, state: State, row: Row) -> State | None:
    table = survey.live.tables[row.table]
    if not isinstance(table.gate, ConnectionGate) or not (row.guards or row.id in state.edits):
        return None
    return pointed_to(survey, state, table, survey.bound[row.id])


def _connection_edits(survey: Survey, state: State, row: Row) -> dict[str, Edit]:
    """Those of an open connection, and of the credential that is behind it meanwhile.

    A shared credential that it is about to use does not count: that is finished before the connection moves.
    """
    edits = _edits(state, (row.id, *row.guards))
    if credential := _credential_of(survey, state, row):
        for row_id, edit in credential.edits.items():
            guard = survey.rows[row_id]
            if edit.action == "update" or guard.secret or isinstance(guard.source, Generated):
                edits[row_id] = edit
    return edits


def _edits(state: State, row_ids: tuple[str, ...]) -> dict[str, Edit]:
    return {row_id: state.edits[row_id] for row_id in row_ids if row_id in state.edits}


def _changes(edits: list[Edit]) -> int:
    """How many updates these take. Between any two, the connection would be half old and half new."""
    return sum(bool(edit.after) + bool(edit.secret) for edit in edits if edit.action == "update")
