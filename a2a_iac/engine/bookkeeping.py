"""What a resource's ledger entry should say."""

from dataclasses import replace

from a2a_iac.engine.ids import part_of
from a2a_iac.engine.ledger import Entry
from a2a_iac.engine.standing import Standing, Survey


def recorded(survey: Survey, stack: str, standing: Standing) -> Entry | None:
    """The entry for the records as they are now, with the pending state and marks it already has."""
    resource, model, old = standing.resource, survey.live.model, standing.entry
    holds = any(row.origin in ("own", "platform") or row.undo for row in resource.rows)
    if resource.release or not (
        (holds and not resource.absent) or standing.doomed or (old and standing.edits)
    ):
        return None
    parts = {
        (row.table, survey.bound[row.id]["sys_id"]): part_of(row.id)
        for row in resource.rows
        if row.id in survey.bound
    }
    if old:
        parts = {
            (table, sys_id): part for table, ids in old.ids.items() for part, sys_id in ids.items()
        } | parts
    ids: dict[str, dict[str, str]] = {}
    # Those that are going come first, so that a row which stays keeps its part.
    for table, sys_id in (
        *standing.doomed,
        *(place for place in standing.owned if place not in standing.doomed),
    ):
        # A child that merely goes with its parent goes first, and stays if the parent is declared again.
        swept = (table, sys_id) not in standing.owned and model[table].parent and not model[table].discards_id
        found_by_parent = model[table].exclusive or model[table].cascades or swept
        if not sys_id.startswith(resource.prefix) and not found_by_parent:
            ids.setdefault(table, {})[parts.get((table, sys_id), sys_id)] = sys_id
    undo: dict[str, dict[str, dict[str, str]]] = {}
    for row in resource.rows:
        if row.undo and row.id in survey.bound:
            undo.setdefault(row.table, {})[survey.bound[row.id]["sys_id"]] = row.undo
    for table, records in old.undo.items() if old else ():
        for sys_id in records.keys() & standing.edits.keys():
            undo.setdefault(table, {})[sys_id] = records[sys_id]
    root = resource.root
    taken_over = root is not None and root.id in survey.bound and survey.bound[root.id]["sys_id"] != root.id
    secret_parts = {part_of(row.id) for row in resource.rows if row.secret}
    entry = old or Entry(stack, resource.address, resource.first_address)
    return replace(
        entry,
        address=resource.address,
        protect=entry.protect if resource.absent else resource.protect,
        adopted=taken_over and (entry.adopted or (bool(resource.adopt) and entry.pending != "create")),
        ids=ids,
        undo=undo,
        marks={part: mark for part, mark in entry.marks.items() if part in secret_parts},
    )


def opened(survey: Survey, stack: str, standing: Standing, *, can_elevate: bool) -> Entry | None:
    """The entry to write before the resource's first row."""
    entry, root = recorded(survey, stack, standing), standing.resource.root
    if entry is None:
        return standing.entry if standing.edits else None
    created = [
        row_id
        for row_id, edit in standing.edits.items()
        if edit.action == "create" and (can_elevate or not survey.live.model[edit.table].elevated)
    ]
    if root and root.id in created:
        return replace(entry, pending="create")
    if created and entry.pending != "create":
        return replace(entry, pending="update")
    return entry if standing.all_edits() else closed(survey, stack, standing)


def closed(survey: Survey, stack: str, standing: Standing) -> Entry | None:
    """The entry once every write that this run can make is made."""
    entry, root = recorded(survey, stack, standing), standing.resource.root
    if entry is None:
        return None
    awaited = any(edit.action == "create" for edit in standing.edits.values())
    entry = replace(entry, pending="import" if awaited else "")
    if root and root.id in survey.bound and (entry != standing.entry or not entry.born):
        return replace(entry, instance=survey.instance, born=survey.bound[root.id].get("sys_created_on", ""))
    return entry
