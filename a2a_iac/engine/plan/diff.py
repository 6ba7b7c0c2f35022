"""Compare desired rows with live records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from a2a_iac.engine.plan.deletions import find_unwanted
from a2a_iac.engine.plan.holds import apply_holds
from a2a_iac.engine.plan.sharing import is_shared
from a2a_iac.engine.read.binding import bind
from a2a_iac.engine.rows import Borrowed, Goal, Resource, Row, Value
from a2a_iac.engine.state import Edit, State, Survey
from a2a_iac.servicenow.calls import Record


def scope(survey: Survey, goal: Goal) -> list[Resource]:
    """The goal's resources, and those that only the ledger still names."""
    declared = {resource.prefix for resource in goal.resources}.union(goal.spared)
    removed = [
        Resource(entry.address, entry.first_address, prefix, absent=True)
        for prefix, entry in sorted(survey.ledger.items(), key=lambda item: item[1].address)
        if prefix not in declared and (not goal.only or entry.address in goal.only)
    ]
    return [*goal.resources, *removed]


def assess(survey: Survey, resources: Iterable[Resource]) -> None:
    """Bring the states of these resources up to date, reading whatever that takes."""
    waiting = list(resources)
    prefixes = [resource.prefix for resource in waiting]
    columns: dict[str, set[str]] = defaultdict(set)
    for row in (row for resource in waiting for row in resource.rows):
        survey.rows[row.id] = row
        columns[row.table].update(row.values)
    survey.live.widen(survey.live.tables, columns)

    def attempt() -> None:
        """Those that lacked a record are tried again after the next fetch, and so are their dependants."""
        unsure, addresses, looked_up = [], set[str](), dict[str, Row]()
        for resource in waiting:
            misses, postponed = survey.live.misses, len(survey.live.postponed)
            state = survey.states[resource.prefix] = _state_of(survey, resource, looked_up)
            state.unread = frozenset(survey.live.postponed[postponed:])
            if survey.live.misses > misses or not addresses.isdisjoint(resource.needs):
                unsure.append(resource)
                addresses.add(resource.address)
        waiting[:] = unsure

    survey.live.settle(attempt, postponing=True)
    # Whether a shared secret is due depends on its users, which are assessed after it.
    for state in (survey.states[prefix] for prefix in prefixes):
        if is_shared(survey, state) and not state.resource.release:
            _add_secrets(survey, state)


def _state_of(survey: Survey, resource: Resource, looked_up: dict[str, Row]) -> State:
    state, misses = State(resource, resource, survey.ledger.get(resource.prefix)), survey.live.misses
    bind(survey, state, looked_up)
    if resource.release:
        return State(resource, resource, state.entry)
    if _looks_up_released_records(survey, state):
        return state
    find_unwanted(survey, state)
    apply_holds(survey, state)
    handed_back = {edit.id: edit for edit in _hand_back(survey, state)}
    if survey.live.misses > misses:
        # It is assessed again once the records that it lacks are read.
        return state
    for row in state.resource.rows:
        if row.written and (edit := _compare(survey, state, row)):
            state.edits[row.id] = edit
    _add_secrets(survey, state)
    state.edits |= handed_back
    return state


def _looks_up_released_records(survey: Survey, state: State) -> bool:
    """An entry that was released, and is now `existing`, finds records that still bear its ids."""
    resource = state.resource
    if state.entry or resource.root:
        return False
    found = (survey.bound[row.id] for row in resource.rows if row.id in survey.bound)
    return any(record["sys_id"].startswith(resource.prefix) for record in found)


def _add_secrets(survey: Survey, state: State) -> None:
    for row in state.resource.rows:
        exists = row.id in survey.bound or row.id in state.edits
        if row.secret and exists and (reason := survey.secret_due(survey, state, row)):
            edit = state.edits.get(row.id) or Edit("update", row.table, survey.bound[row.id]["sys_id"])
            state.edits[row.id] = replace(edit, secret=reason, source=row.secret.ref)


def differences(survey: Survey, row: Row, values: Mapping[str, Value], record: Record | None) -> Edit:
    table = survey.live.tables[row.table]
    after: Record = {}
    unknown: tuple[str, ...] = ()
    for column, value in values.items():
        if record and record.get(column) == value:
            continue
        text, certain = (value, True) if isinstance(value, str) else survey.eventually(value)
        if limit := row.limits.get(column):
            text = limit.value(text, (record or {}).get(column, ""))
        if record is None:
            differs = bool(text)
        else:
            differs = column in record and not table.same(column, text, record[column])
        if differs:
            after[column] = text
            unknown += () if certain else (column,)
    if record is None:
        return Edit("create", row.table, row.id, after=after, unknown=unknown)
    return Edit("update", row.table, record["sys_id"], {c: record[c] for c in after}, after, unknown=unknown)


def _compare(survey: Survey, state: State, row: Row) -> Edit | None:
    record, table = survey.bound.get(row.id), survey.live.tables[row.table]
    if record is None:
        return None if row.optional else differences(survey, row, {**row.initial, **row.values}, None)
    for column in (*row.values, *row.later.awaited, *table.computed):
        if column not in record and column not in table.weak:
            hint = "Check the column's name, and give this account read access to it."
            state.refuse("unreadable", f"the instance does not show {row.table}.{column}.", hint)
    edit = differences(survey, row, row.values, record)
    for secret, columns in row.unused_secrets.items():
        # It cannot be read, so an earlier one may be there, and would be sent the new way.
        if not edit.after.keys().isdisjoint(columns):
            edit.after[secret] = ""
    return edit if edit.after else None


def _hand_back(survey: Survey, state: State) -> Iterator[Edit]:
    """Undo what the resource set on borrowed rows that it no longer names."""
    if not (state.entry and state.entry.undo):
        return
    in_use = {survey.bound[row.id]["sys_id"] for row in state.resource.rows if row.id in survey.bound}
    for table, records in state.entry.undo.items():
        for sys_id, values in records.items():
            if sys_id in in_use or not (record := survey.live.get(table, sys_id)):
                continue
            # A copy of the row under the same parent would keep in effect what is being undone.
            parent = survey.live.tables[table].parent.column
            for each in survey.live.find(table, parent, record.get(parent)) or [record]:
                edit = differences(survey, Row(table, each["sys_id"], Borrowed(())), values, each)
                if edit.after and edit.id not in in_use:
                    yield edit
