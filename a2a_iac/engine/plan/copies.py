"""A connection that a person copied from ours shares its credential, and so would get a new secret too."""

from collections.abc import Iterator

from a2a_iac.engine.rows import Row
from a2a_iac.engine.state import State, Survey
from a2a_iac.engine.tables import ConnectionGate
from a2a_iac.findings import Finding, error
from a2a_iac.servicenow.calls import Record


def left_on_old_url(survey: Survey) -> list[Finding]:
    replaced = {
        row_id
        for state in survey.states.values()
        for row_id, edit in state.edits.items()
        if edit.secret and edit.action == "update"
    }
    connections = [
        (state, row)
        for state in survey.states.values()
        for row in state.resource.managed_rows
        if isinstance(survey.live.tables[row.table].gate, ConnectionGate)
        and row.id in survey.bound
        and not replaced.isdisjoint(row.guards)
    ]
    return survey.live.settle(
        lambda: [finding for state, row in connections for finding in _refusals(survey, state, row)]
    )


def _refusals(survey: Survey, state: State, row: Row) -> Iterator[Finding]:
    table, ours = survey.live.tables[row.table], survey.bound[row.id]
    old = ours.get(table.destination, "")
    new = row.values.get(table.destination, old)
    credentials = {survey.bound[guard]["sys_id"] for guard in row.guards if guard in survey.bound}
    copies: dict[str, Record] = {other["sys_id"]: other for each, other in state.undeclared if each is row}
    if new != old:
        # Under another alias, a connection is someone's own use of the credential, unless we leave its URL.
        declared = {record["sys_id"] for record in survey.bound.values()}
        for other in survey.live.find(row.table, table.destination, old):
            if other["sys_id"] not in declared and table.is_open(other):
                copies[other["sys_id"]] = other
    for sys_id, other in copies.items():
        url = other.get(table.destination, "")
        if url != new and any(other.get(column) in credentials for column in table.refs):
            message = (
                f"{row.table}/{sys_id} is not declared, is active and shares the credential, "
                f"so the new secret would also go to {url}."
            )
            hint = "Deactivate that connection, or give it a credential of its own."
            yield error("shared", message, hint, state.resource.address)
