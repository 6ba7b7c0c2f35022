"""The ACL changes that need an administrator, as the writes of an update set."""

from a2a_iac.engine.state import METHODS, State, Survey
from a2a_iac.engine.tables import Switch
from a2a_iac.servicenow.writing import Write

_AUDIT = ("sys_created_on", "sys_scope")


def update_set_writes(survey: Survey) -> list[Write]:
    live = survey.live
    edits = [
        edit
        for state in survey.states.values()
        if not _deleted_but_still_on(survey, state)
        for edit in state.all_edits()
        # A guessed new name, if imported, could take the ACL away from its agent.
        if live.tables[edit.table].elevated and not (edit.action == "update" and edit.unknown)
    ]
    # In this order no moment of the import admits more than the old or the new ACL does.
    edits.sort(
        key=lambda edit: (
            list(METHODS).index(edit.action),
            edit.action == "delete" and live.tables[edit.table].parent.cascades,
        )
    )
    writes = []
    for edit in edits:
        held = live.held(edit.table, edit.id)
        values = {column: value for column, value in (held | edit.after).items() if column not in _AUDIT}
        writes.append(
            Write(METHODS[edit.action], edit.table, edit.id, values, scope=held.get("sys_scope") or "global")
        )
    return writes


def _deleted_but_still_on(survey: Survey, state: State) -> bool:
    """Removing its ACL would leave the agent unguarded, so that waits until apply has switched it off."""
    records = ((survey.live.tables[name], record) for (name, _), record in state.to_delete.items())
    return any(isinstance(table.gate, Switch) and table.is_open(record) for table, record in records)
