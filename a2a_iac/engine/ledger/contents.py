"""What a resource's ledger entry should say, before, during and after its writes."""

from dataclasses import replace

from a2a_iac.engine.ids import part_of
from a2a_iac.engine.ledger.entry import Entry
from a2a_iac.engine.plan.gates import closings
from a2a_iac.engine.plan.holds import DECLARED, declared_off, stamps
from a2a_iac.engine.plan.secret_changes import destination_mark
from a2a_iac.engine.plan.sharing import has_shared_guards
from a2a_iac.engine.plan.templates import left_templates, template_digest
from a2a_iac.engine.rows import Generated, Own
from a2a_iac.engine.state import State, Survey

_A_CLONE = "(a clone)"


def as_it_stands(survey: Survey, stack: str, state: State) -> Entry | None:
    """The entry for the records as they are now, with the pending state and marks that it already has."""
    resource, old = state.resource, state.entry
    holds_records = any(isinstance(row.source, Own | Generated) or row.undo for row in resource.rows)
    if resource.release or not (holds_records or state.to_delete or (old and state.edits)):
        return None
    entry, root = old or Entry(stack, resource.address, resource.first_address), resource.root
    foreign_id = root is not None and root.id in survey.bound and survey.bound[root.id]["sys_id"] != root.id
    secret_parts = {part_of(row.id) for row in resource.rows if row.secret or has_shared_guards(state, row)}
    return replace(
        entry,
        address=resource.address,
        protect=entry.protect if resource.absent else resource.protect,
        labels=entry.labels if resource.absent else dict(resource.labels),
        adopted=foreign_id and (entry.adopted or (bool(resource.adopt) and entry.pending != "create")),
        ids=_ids(survey, state),
        undo=_undo(survey, state),
        host=_host(survey, state),
        off=_off(survey, state),
        templates={
            part_of(row.id): template_digest(survey, state, row) for row, _ in left_templates(survey, state)
        },
        chosen=_chosen(state),
        marks={part: mark for part, mark in entry.marks.items() if part in secret_parts},
    )


def _host(survey: Survey, state: State) -> str:
    if state.resource.absent and state.entry:
        return state.entry.host
    host = state.resource.host
    return survey.bound.get(host.id, {}).get("sys_id", "") if host else ""


def _off(survey: Survey, state: State) -> dict[str, str]:
    if declared_off(state.declared):
        return DECLARED
    if not state.holds and (stamp := stamps(survey, state)):
        return {"stamp": stamp}
    # An old stamp matches nothing any more, and keeping it saves a write.
    old = state.entry.off if state.entry else {}
    return old if state.resource.absent else {name: old[name] for name in old.keys() & {"stamp"}}


def _will_switch_off(survey: Survey, state: State) -> bool:
    if state.resource.absent:
        return bool(state.all_edits())
    rows = [row for row in state.resource.rows if row.switch and row.values.get(row.switch) == "true"]
    return any(row.id not in survey.bound for row in rows) or any(
        row.switch for row, _ in closings(survey, state)
    )


def _ids(survey: Survey, state: State) -> dict[str, dict[str, str]]:
    """The ids that neither the derived ids nor a parent would lead to."""
    parts = {}
    if state.entry:
        parts = {
            (table, sys_id): part for table, ids in state.entry.ids.items() for part, sys_id in ids.items()
        }
    for row in state.resource.rows:
        if record := survey.bound.get(row.id):
            parts[row.table, record["sys_id"]] = part_of(row.id)
    found: dict[str, dict[str, str]] = {}
    # Those that are going come first, so that a row which stays keeps its part.
    for name, sys_id in (*state.to_delete, *(place for place in state.owned if place not in state.to_delete)):
        table = survey.live.tables[name]
        # Such a child is deleted only because its parent is, and has to stay if that is declared again.
        goes_with_parent = (name, sys_id) not in state.owned and table.parent.column and not table.elevated
        found_by_parent = table.parent.exclusive or table.parent.cascades or goes_with_parent
        if not sys_id.startswith(state.resource.prefix) and not found_by_parent:
            found.setdefault(name, {})[parts.get((name, sys_id), sys_id)] = sys_id
    return found


def _chosen(state: State) -> dict[str, list[str]]:
    """The columns that are declared away from their defaults, and those that have yet to be reset."""
    found = {}
    for row in state.resource.rows:
        columns = {c for c, default in row.defaults.items() if row.values.get(c, default) != default}
        if state.entry and row.id in state.edits:
            columns |= state.edits[row.id].after.keys() & state.entry.chosen.get(part_of(row.id), [])
        if columns:
            found[part_of(row.id)] = sorted(columns)
    return found


def _undo(survey: Survey, state: State) -> dict[str, dict[str, dict[str, str]]]:
    """The rows that are borrowed now, and those that are still to be handed back."""
    undo: dict[str, dict[str, dict[str, str]]] = {}
    for row in state.resource.rows:
        if row.undo and row.id in survey.bound:
            undo.setdefault(row.table, {})[survey.bound[row.id]["sys_id"]] = dict(row.undo)
    if state.entry:
        for table, records in state.entry.undo.items():
            if not any(edit.table == table and key not in survey.rows for key, edit in state.edits.items()):
                continue
            for sys_id in records:
                undo.setdefault(table, {})[sys_id] = records[sys_id]
    return undo


def before_apply(
    survey: Survey, stack: str, state: State, account: str, *, can_elevate: bool
) -> Entry | None:
    """The entry to write before the resource's first row."""
    entry, root = as_it_stands(survey, stack, state), state.resource.root
    if entry is None:
        return state.entry if state.edits else None
    if _will_switch_off(survey, state) and entry.off != DECLARED:
        entry = replace(entry, off=entry.off | {"by": account})
    created = [
        row_id
        for row_id, edit in state.edits.items()
        if edit.action == "create" and (can_elevate or not survey.live.tables[edit.table].elevated)
    ]
    if root and root.id in created:
        return replace(entry, pending="create", born="")
    if created and entry.pending != "create":
        return replace(entry, pending="update")
    return entry if state.all_edits() else after_apply(survey, stack, state)


def after_apply(survey: Survey, stack: str, state: State) -> Entry | None:
    """The entry once every write that this run can make is made."""
    entry, root = as_it_stands(survey, stack, state), state.resource.root
    if entry is None:
        return None
    awaited = any(edit.action == "create" for edit in state.edits.values())
    destinations = {
        part_of(row.id): destination_mark(survey, row)
        for row in state.resource.rows
        if has_shared_guards(state, row) and row.id in survey.bound
    }
    entry = replace(entry, pending="import" if awaited else "", marks=entry.marks | destinations)
    if not (root and root.id in survey.bound):
        return entry
    # While it has the source's secret, the entry has to go on showing the clone.
    instance = _A_CLONE if state.foreign_secret else survey.instance
    return replace(entry, instance=instance, born=survey.bound[root.id].get("sys_created_on", ""))
