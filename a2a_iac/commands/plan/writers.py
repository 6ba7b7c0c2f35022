"""Name who last wrote the records that have drifted.

This is read apart from the survey, so it can neither outdate a saved plan nor get into an update set.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from a2a_iac.commands.instance import Instance
from a2a_iac.engine.ids import ledger_id, lock_prefix
from a2a_iac.engine.plan.changes import Change
from a2a_iac.engine.state import Place, State, Survey
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.client import PREFERENCES
from a2a_iac.servicenow.history import WRITER, WRITTEN, last_written
from a2a_iac.servicenow.queries import Query

_FIELDS = (WRITER, WRITTEN, "sys_created_by")


def last_writers(
    instance: Instance, survey: Survey, stack: str, changes: Iterable[Change]
) -> dict[str, Record]:
    """By address, the record that a person wrote last."""
    if not survey.ledger and instance.locks_seen and not instance.locks_seen.rows.get(stack):
        # The stack was never applied here, so nothing can have drifted from it.
        return {}
    updated = {change.address for change in changes if change.action == "update"}
    states = {s.resource.address: s for s in survey.states.values() if s.resource.address in updated}
    ids: dict[str, set[str]] = defaultdict(set)
    for state in states.values():
        for table, sys_id in _places(state):
            ids[table].add(sys_id)
            ids[PREFERENCES].add(ledger_id(state.resource.prefix))
    if not ids:
        return {}
    queries = [Query(table, "sys_id", tuple(each), _FIELDS, optional=True) for table, each in ids.items()]
    lock = Query(PREFERENCES, "sys_id", (lock_prefix(stack),), _FIELDS, prefix=True, optional=True)
    locks, *answers = instance.client.read([lock, *queries])
    records = {
        (query.table, record["sys_id"]): record
        for query, answer in zip(queries, answers, strict=True)
        for record in answer.records
    }
    # Releasing the lock is the last write of every apply.
    applied = last_written(locks.records)
    elevated = instance.elevation_user
    named = {}
    for address, state in states.items():
        if entry := records.get((PREFERENCES, ledger_id(state.resource.prefix)), applied):
            found = [records.get(place, {}) for place in _places(state)]
            named[address] = last_written(r for r in found if _by_a_person(r, entry, applied, elevated))
    return named


def with_writers(changes: Iterable[Change], writers: Mapping[str, Record]) -> list[Change]:
    return [_named(change, writers.get(change.address, {})) for change in changes]


def _places(state: State) -> list[Place]:
    """The records that are there and differ, or that should not be there."""
    updates = [(edit.table, edit.id) for edit in state.edits.values() if edit.action == "update"]
    undeclared = [(row.table, record["sys_id"]) for row, record in state.undeclared]
    return [*updates, *state.surplus, *undeclared]


def _by_a_person(record: Record, entry: Record, applied: Record, elevated: str) -> bool:
    """Written since the last apply, or since the ledger's entry by an account that does not deploy."""
    written = record.get(WRITTEN, "")
    deployers = {elevated, applied.get(WRITER), entry.get(WRITER), entry.get("sys_created_by")}
    if applied and written > applied[WRITTEN]:
        return True
    return record.get(WRITER, "") not in deployers and written >= entry.get(WRITTEN, "")


def _named(change: Change, record: Record) -> Change:
    if change.action != "update" or not record.get(WRITER):
        return change
    by, on = record[WRITER], record[WRITTEN]
    return replace(change, changed_by=by, changed_on=on, headline=f"last changed by {by} at {on} UTC")
