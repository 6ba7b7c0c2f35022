"""A credential can be a resource of its own. Then the connections that use it belong to other resources."""

from collections.abc import Iterator

from a2a_iac.engine.rows import Row
from a2a_iac.engine.state import Edit, State, Survey
from a2a_iac.engine.tables import ConnectionGate, Table
from a2a_iac.servicenow.calls import Record


def _pointers(survey: Survey, state: State) -> list[tuple[Table, str]]:
    """The columns by which a connection can name the resource's root as its credential."""
    root = state.resource.root
    referrers = survey.live.tables.referrers[root.table] if root else []
    return [
        (t, column)
        for t, column in referrers
        if isinstance(t.gate, ConnectionGate) and column in t.gate.closed
    ]


def is_shared(survey: Survey, state: State) -> bool:
    return bool(_pointers(survey, state))


def users(survey: Survey, state: State, row: Row) -> list[tuple[State, Row]]:
    """The rows through which this one's secret is declared to be sent somewhere."""
    states = list(survey.states.values()) if is_shared(survey, state) else [state]
    return [(each, user) for each in states for user in each.resource.managed_rows if row.id in user.guards]


def has_shared_guards(state: State, row: Row) -> bool:
    return any(not guard.startswith(state.resource.prefix) for guard in row.guards)


def pointed_to(survey: Survey, state: State, table: Table, connection: Record) -> State | None:
    """The shared credential that one of the resource's connections uses now, if that is about to change."""
    assert table.gate
    targets = {connection.get(column) for column in table.gate.closed if column in table.refs}
    if not any(targets) or any(sys_id in targets for _, sys_id in state.owned):
        return None
    for other in survey.states.values():
        root = other.resource.root if other.edits else None
        if root and survey.eventual_id(root) in targets:
            return other
    return None


def updates(state: State) -> list[Edit]:
    return [edit for edit in state.edits.values() if edit.action == "update"]


def users_left_out(survey: Survey) -> list[str]:
    """The addresses outside this survey whose connections use a credential that it changes."""
    surveyed = survey.states.keys()
    return sorted(
        {
            entry.address
            for sys_id in survey.live.settle(lambda: list(_affected_connections(survey)))
            for prefix, entry in survey.ledger.items()
            if prefix not in surveyed and (sys_id.startswith(prefix) or sys_id in entry.claims())
        }
    )


def _affected_connections(survey: Survey) -> Iterator[str]:
    for state in survey.states.values():
        root = state.resource.root
        if not (root and state.edits):
            continue
        sys_id = survey.eventual_id(root)
        for table, column in _pointers(survey, state):
            yield from (r["sys_id"] for r in survey.live.find(table.name, column, sys_id) if table.is_open(r))
