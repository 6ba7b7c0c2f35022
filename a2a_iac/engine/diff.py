"""Compare desired rows with live records."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from a2a_iac.engine.binding import bind
from a2a_iac.engine.pruning import find_unwanted
from a2a_iac.engine.rows import Goal, Resource, Row, Value
from a2a_iac.engine.standing import Edit, Standing, Survey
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
    """Bring the standings of these resources up to date, reading whatever that takes."""
    waiting = list(resources)
    columns: dict[str, set[str]] = defaultdict(set)
    for row in (row for resource in waiting for row in resource.rows):
        survey.rows[row.id] = row
        columns[row.table].update(row.values)
    survey.live.widen(survey.live.model, columns)

    def attempt() -> None:
        unsure, addresses = [], set[str]()
        for resource in waiting:
            misses = survey.live.misses
            survey.standings[resource.prefix] = _stand(survey, resource)
            if survey.live.misses > misses or not addresses.isdisjoint(resource.needs):
                unsure.append(resource)
                addresses.add(resource.address)
        waiting[:] = unsure

    survey.live.settle(attempt)


def _stand(survey: Survey, resource: Resource) -> Standing:
    standing = Standing(resource, survey.ledger.get(resource.prefix))
    bind(survey, standing)
    if resource.release:
        return Standing(resource, standing.entry)
    find_unwanted(survey, standing)
    for row in resource.rows:
        if row.origin != "lookup" and (edit := _compare(survey, standing, row)):
            standing.edits[row.id] = edit
    for row in resource.rows:
        exists = row.id in survey.bound or row.id in standing.edits
        if row.secret and exists and (reason := survey.secret_due(survey, standing, row)):
            edit = standing.edits.get(row.id) or Edit("update", row.table, survey.bound[row.id]["sys_id"])
            standing.edits[row.id] = replace(edit, secret=reason, source=row.secret.ref)
    _hand_back(survey, standing)
    return standing


def differences(survey: Survey, row: Row, values: Mapping[str, Value], record: Record | None) -> Edit:
    table = survey.live.model[row.table]
    after: Record = {}
    unknown: tuple[str, ...] = ()
    for column, value in values.items():
        text, certain = (value, True) if isinstance(value, str) else survey.eventually(value)
        if text if record is None else column in record and not table.same(column, text, record[column]):
            after[column] = text
            unknown += () if certain else (column,)
    if record is None:
        return Edit("create", row.table, row.id, after=after, unknown=unknown)
    return Edit("update", row.table, record["sys_id"], {c: record[c] for c in after}, after, unknown=unknown)


def _compare(survey: Survey, standing: Standing, row: Row) -> Edit | None:
    record, table = survey.bound.get(row.id), survey.live.model[row.table]
    if record is None:
        return None if row.optional else differences(survey, row, row.initial | row.values, None)
    for column in (*row.values, *row.awaits, *table.follows):
        if column not in record and column not in table.weak:
            hint = "Check the column's name, and give this account read access to it."
            standing.refuse("unreadable", f"the instance does not show {row.table}.{column}.", hint)
    edit = differences(survey, row, row.values, record)
    return edit if edit.after else None


def _hand_back(survey: Survey, standing: Standing) -> None:
    """Undo what the resource set on borrowed rows that it no longer names."""
    if not (standing.entry and standing.entry.undo):
        return
    in_use = {survey.bound[row.id]["sys_id"] for row in standing.resource.rows if row.id in survey.bound}
    for table, records in standing.entry.undo.items():
        for sys_id, values in records.items():
            if sys_id not in in_use and (record := survey.live.get(table, sys_id)):
                edit = differences(survey, Row(table, sys_id, ()), values, record)
                if edit.after:
                    standing.edits[sys_id] = edit
