"""The ACL changes that need an administrator, as the writes of an update set.

A set may be imported at any time, in any order, and after the manifests have moved on. So it deletes only
ACLs whose ids are retired, renames none, and brings along the roles that are to stay.
"""

from urllib.parse import quote

from a2a_iac.engine.state import METHODS, Edit, State, Survey
from a2a_iac.engine.tables import Switch
from a2a_iac.servicenow.writing import Write

_AUDIT = ("sys_created_on", "sys_scope")


def to_retire(survey: Survey) -> dict[str, frozenset[str]]:
    """By resource prefix, all its retired ids, where there are new ones."""
    found = {}
    for prefix, state in survey.states.items():
        places = list(state.to_delete)
        if any(_renames(survey, row_id, edit) and not edit.unknown for row_id, edit in state.edits.items()):
            places += state.owned
        ids = frozenset(sys_id for table, sys_id in places if survey.live.tables[table].elevated)
        if state.entry:
            # Where the instance chose the id, the derived one goes too, so that the next row is another part.
            parts = (each for of_table in state.entry.ids.values() for each in of_table.items())
            ids |= {prefix + part for part, sys_id in parts if sys_id in ids}
        known = survey.retired.get(prefix, frozenset())
        if known:
            ids |= _named_otherwise(survey, state, known)
        if ids - known and not _deleted_but_still_on(survey, state):
            found[prefix] = known | ids
    return found


def _named_otherwise(survey: Survey, state: State, known: frozenset[str]) -> set[str]:
    """A set that creates an ACL renames it too, if another set has created it under a later name.

    So the name is noted beside the retired ids, as ID=NAME, and a second name retires the id.
    """
    tables = survey.live.tables
    created = [e for e in state.edits.values() if e.action == "create" and tables[e.table].elevated]
    for edit in created:
        column = tables[edit.table].parent.column
        if tables[edit.table].gate and column not in edit.unknown:
            noted = f"{edit.id}={quote(edit.after.get(column, ''))}"
            if any(each != noted and each.startswith(f"{edit.id}=") for each in known):
                return {each.id for each in created}
            return {noted}
    return set()


def _renames(survey: Survey, row_id: str, edit: Edit) -> bool:
    """An ACL that took its new name after the agent had its old one back would leave that unguarded."""
    table = survey.live.tables[edit.table]
    return (
        table.elevated and bool(table.gate) and edit.action == "update" and table.parent.column in edit.after
    )


def _edits(survey: Survey, state: State) -> list[Edit]:
    tables, prefix = survey.live.tables, state.resource.prefix
    if _deleted_but_still_on(survey, state) or any(_renames(survey, *each) for each in state.edits.items()):
        return []
    edits = [
        edit
        for edit in state.all_edits()
        if tables[edit.table].elevated
        and ((edit.table, edit.id) not in state.to_delete or survey.is_retired(prefix, edit.id))
    ]
    if not any(tables[table].elevated for table, _ in state.surplus):
        return edits
    # Another set may have taken the other roles away, and an ACL with none admits everyone.
    rows = [
        row for row in state.resource.rows if row.written and tables[row.table].elevated and not row.optional
    ]
    roles = [row for row in rows if not tables[row.table].gate]
    staying = [row for row in roles or rows if row.id not in state.edits]
    return [*edits, *(Edit("update", row.table, survey.bound[row.id]["sys_id"]) for row in staying)]


def update_set_writes(survey: Survey) -> list[Write]:
    live = survey.live
    edits = [edit for state in survey.states.values() for edit in _edits(survey, state)]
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
