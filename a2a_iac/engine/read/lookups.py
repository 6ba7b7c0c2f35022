"""Find records by name, and say what was probably meant when there is none."""

from dataclasses import replace

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Lookup, Own, Row
from a2a_iac.engine.state import State, Survey
from a2a_iac.findings import Finding, did_you_mean
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.queries import PAGE, Query


def matching(survey: Survey, row: Row) -> list[Record]:
    """The records that hold the row's key."""
    if not row.key:
        return []
    wanted = [survey.now(row.given(column)) for column in row.key]
    others = {c: value for c, value in zip(row.key[1:], wanted[1:], strict=True) if value is not None}
    # It is asked for even if a value is not known yet, which saves a round once it is.
    found = survey.live.find(row.table, row.key[0], wanted[0], others)
    if None in wanted:
        return []
    if len(found) > 1:
        if isinstance(row.source, Own):
            found = [record for record in found if record.get(row.source.filled)] or found
        # Queries ignore case, so prefer the exact spelling.
        found = [record for record in found if record[row.key[0]] == wanted[0]] or found
    return found


def name_at(live: Snapshot, table: str, record: Record, column: str) -> str | None:
    """The name of the record that a column points to, or its sys_id where that cannot be read."""
    return (live.follow(table, record, column) or {}).get("name") or record.get(column) or None


def look_up(survey: Survey, state: State, row: Row, lookup: Lookup) -> None:
    found, gap = _named(survey, row, lookup), survey.live.gaps.get(row.table)
    if len(found) == 1 or (found and row.optional):
        survey.bound[row.id] = found[0]
    elif found:
        ids = ", ".join(record["sys_id"] for record in found)
        state.refuse(
            "ambiguous", f"several records match {lookup.label}: {ids}.", "Rename all but one of them."
        )
    elif row.optional:
        return
    elif gap:
        hint = "`a2a-iac doctor` lists what the instance or this account lacks."
        state.refuse("not-found", f"cannot read {lookup.label} in {row.table}: {gap.gap}.", hint)
    else:
        hint = lookup.hint or "Check the spelling, and that this account can read it."
        state.refuse("not-found", _not_found(lookup), hint)


def _named(survey: Survey, row: Row, lookup: Lookup) -> list[Record]:
    live = survey.live
    by_name = [matching(survey, row), *(live.find(row.table, row.key[0], name) for name in lookup.also)]
    found = next(filter(None, by_name), [])
    if gate := live.tables[row.table].gate:
        found = [record for record in found if gate.is_open(record)]
    if not lookup.fallback:
        return found
    if (stock := live.get(row.table, lookup.fallback)) and (stock in found or not found):
        return [stock]
    # A table that is closed to the account can still be pointed into.
    if not found and (gap := live.gaps.get(row.table)) and gap.refused:
        return [{"sys_id": lookup.fallback}]
    return found


def _not_found(lookup: Lookup) -> str:
    return f"the instance has no {lookup.label}."


def with_suggestions(survey: Survey, found: list[Finding]) -> list[Finding]:
    """The findings, with the nearest name that the instance does have as the hint of each missing one."""
    messages = {finding.message for finding in found if finding.code == "not-found"}
    if not messages:
        return found
    rows = {_not_found(row.source): row for row in survey.rows.values() if isinstance(row.source, Lookup)}
    missing = {message: row for message, row in rows.items() if message in messages}
    answers = survey.live.client.read([_similar(row) for row in missing.values()])
    hints = {}
    for (message, row), answer in zip(missing.items(), answers, strict=True):
        names = (record[row.key[0]] for record in answer.records)
        hints[message] = did_you_mean(str(row.given(row.key[0])), names, "")
    return [replace(finding, hint=hints.get(finding.message) or finding.hint) for finding in found]


def _similar(row: Row) -> Query:
    """The table can be huge, so look only at the names that start alike."""
    start = str(row.given(row.key[0]))[:2]
    return Query(
        row.table, row.key[0], (start,) if start.isalnum() else (), ("sys_id",), prefix=True, newest=PAGE
    )
