"""The ACL changes that need an administrator, as an update set file."""

from pathlib import Path

from a2a_iac.engine.standing import Standing, Survey
from a2a_iac.operations.instance import Instance
from a2a_iac.servicenow.update_set import update_set
from a2a_iac.servicenow.writing import Write

_METHODS = {"create": "POST", "update": "PATCH", "delete": "DELETE"}
_AUDIT = ("sys_created_on", "sys_scope")


def _open_and_going(survey: Survey, standing: Standing) -> bool:
    """Removing its ACL would leave the agent unguarded, so that waits until apply has closed it."""
    tables = ((survey.live.model[name], record) for (name, _), record in standing.doomed.items())
    return any(table.gate and table.gate.rule == "door" and table.is_open(record) for table, record in tables)


def write_update_set(instance: Instance, survey: Survey, stack: str, out_dir: Path) -> Path | None:
    """Gives the file, or removes an outdated one."""
    path = out_dir / f"{instance.target.name}.acls.xml"
    live = survey.live
    edits = [
        edit
        for standing in survey.standings.values()
        if not _open_and_going(survey, standing)
        for edit in standing.all_edits()
        # A guessed new name, if imported, could take the ACL away from its agent.
        if live.model[edit.table].elevated and not (edit.action == "update" and edit.unknown)
    ]
    if instance.can_elevate or not edits:
        path.unlink(missing_ok=True)
        return None
    # In this order no moment of the import admits more than the old or the new ACL does.
    edits.sort(
        key=lambda edit: (
            list(_METHODS).index(edit.action),
            edit.action == "delete" and live.model[edit.table].cascades,
        )
    )
    writes = []
    for edit in edits:
        held = live.get(edit.table, edit.id) or {}
        values = {column: value for column, value in (held | edit.after).items() if column not in _AUDIT}
        writes.append(
            Write(_METHODS[edit.action], edit.table, edit.id, values, scope=held.get("sys_scope") or "global")
        )
    out_dir.mkdir(parents=True, exist_ok=True)
    path.write_bytes(update_set(f"a2a-iac ACLs of {stack}"[:80], writes))
    return path
