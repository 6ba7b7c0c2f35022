"""Which records of a resource have to go."""

from a2a_iac.addresses import kind_of
from a2a_iac.engine.state import Place, State, Survey
from a2a_iac.engine.tables import Table
from a2a_iac.servicenow.calls import Record


def find_unwanted(survey: Survey, state: State) -> None:
    resource, live = state.resource, survey.live
    for table, record in live.under(resource.prefix):
        state.owned[table, record["sys_id"]] = record
    if state.entry:
        for table, ids in state.entry.ids.items():
            for record in filter(None, [live.get(table, sys_id) for sys_id in ids.values()]):
                state.owned[table, record["sys_id"]] = record
    kept = {
        (row.table, survey.bound[row.id]["sys_id"])
        for row in resource.rows
        if row.written and row.id in survey.bound
    }
    for place, record in state.owned.items():
        if place in kept:
            _find_surplus(survey, state, place[0], record, kept)
    queue = [(place[0], record) for place, record in state.owned.items() if place not in kept]
    while queue:
        table, record = queue.pop()
        place = table, record["sys_id"]
        if place not in state.to_delete and place not in state.surplus and place not in kept:
            state.to_delete[place] = record
            queue += _deleted_with(survey, state, live.tables[table], record)


def _find_surplus(survey: Survey, state: State, table: str, parent: Record, kept: set[Place]) -> None:
    """The children that a record which stays should not have."""
    for child in survey.live.tables.children[table]:
        if not child.parent.exclusive:
            continue
        column, held = child.parent.column, []
        if _owns_children(state, child, parent):
            held = survey.live.find(child.name, column, parent["sys_id"])
        held += [
            r for (t, _), r in state.owned.items() if t == child.name and r.get(column) == parent["sys_id"]
        ]
        state.surplus |= {(child.name, r["sys_id"]): r for r in held if (child.name, r["sys_id"]) not in kept}


def _owns_children(state: State, child: Table, parent: Record) -> bool:
    """Whether every child of this record is ours, whatever its id.

    Under a row that a2a-iac made, a child that it did not make is a person's work, unless the platform
    generates such rows. Under an adopted row there is no telling, and adopting it took them all over.
    """
    return child.parent.generates or not parent["sys_id"].startswith(state.resource.prefix)


def _deleted_with(survey: Survey, state: State, table: Table, record: Record) -> list[tuple[str, Record]]:
    live, found = survey.live, []
    if table.spawned and (spawned := live.follow(table.name, record, table.spawned)):
        found.append((table.refs[table.spawned][0], spawned))
    for child in live.tables.children[table.name]:
        children = []
        if child.elevated and not child.parent.exclusive:
            if _ledger_may_lack(state, child, record):
                children = _tagged_children(survey, child, table, record)[:1]
        elif _owns_children(state, child, record):
            children = live.find(child.name, child.parent.column, record["sys_id"])
        found += [(child.name, each) for each in children]
    return found


def _tagged_children(survey: Survey, child: Table, table: Table, parent: Record) -> list[Record]:
    """Without those of a namesake in another table."""
    live, column = survey.live, child.parent.column
    found = live.find(child.name, column, parent.get(child.parent.key))
    if (tag := child.columns[column].tags.get(table.name)) is None:
        return found
    return [
        each
        for each in found
        if each.get(tag.column) == tag.sys_id
        or (live.follow(child.name, each, tag.column) or {}).get("name") == tag.name
    ]


def _ledger_may_lack(state: State, child: Table, parent: Record) -> bool:
    """A table that gives out its own ids is known only from the ledger, which may be lost or behind."""
    if any(table == child.name for table, _ in state.owned):
        return False
    entry = state.entry
    return entry is None or entry.interrupted or entry.born != parent.get("sys_created_on")


def lost_root(survey: Survey, state: State) -> Place | None:
    """The record that stood for the resource, if it is to be deleted or handed back."""
    roots = survey.live.tables.roots.get(kind_of(state.resource.address), ())
    handed_back = [(edit.table, edit.id) for key, edit in state.edits.items() if key not in survey.rows]
    return next((place for place in (*state.to_delete, *handed_back) if place[0] in roots), None)


def loses_secret(survey: Survey, state: State) -> bool:
    """Whether a record is deleted that someone else made, and to which a2a-iac never sent a secret."""
    entry, known = state.entry, set()
    if entry:
        sent = {part for part, mark in entry.marks.items() if "fingerprint" in mark}
        known = {sys_id for ids in entry.ids.values() for part, sys_id in ids.items() if part in sent}
    return any(
        survey.live.tables[table].secrets
        and sys_id not in known
        and not sys_id.startswith(state.resource.prefix)
        for table, sys_id in state.to_delete
    )


def pointing_at(survey: Survey, table: str, sys_id: str) -> list[tuple[Table, str, Record]]:
    """The live records that refer to this one, each with its table and column."""
    return [
        (source, column, record)
        for source, column in survey.live.tables.referrers[table]
        for record in survey.live.find(source.name, column, sys_id)
    ]
