"""What a person switched off stays off.

A row that is off and declared on is switched on only if the ledger shows that a2a-iac itself left it off, or
that the manifests have just changed that value. Otherwise it is held: treated as declared off, and reported.
"""

from collections.abc import Iterable
from dataclasses import replace

from a2a_iac.engine.ledger.disabled import record_prefix
from a2a_iac.engine.ledger.entry import Entry, stamp
from a2a_iac.engine.plan.deletions import lost_root
from a2a_iac.engine.rows import Resource, Row
from a2a_iac.engine.state import Hold, State, Survey
from a2a_iac.engine.tables import ConnectionGate
from a2a_iac.servicenow.calls import Record

DECLARED = {"declared": "true"}
"""An entry's `off` while the manifests have the resource switched off."""


def declared_off(resource: Resource) -> bool:
    return any(row.switch and row.values.get(row.switch) == "false" for row in resource.rows)


def switched_off(survey: Survey, state: State) -> list[tuple[Row, Record]]:
    """The rows that are declared on, and are off on the instance."""
    rows = [row for row in state.declared.rows if row.switch and row.values.get(row.switch) == "true"]
    return [(row, r) for row in rows if (r := survey.bound.get(row.id)) and r.get(row.switch) == "false"]


def stamps(survey: Survey, state: State) -> str:
    """Changes with any write to the rows that are off."""
    return " ".join(stamp(record) for _, record in switched_off(survey, state))


def lifted_by_manifests(state: State) -> bool:
    return state.entry is not None and state.entry.off == DECLARED and not declared_off(state.declared)


def apply_holds(survey: Survey, state: State) -> None:
    """Note what is held, and make the rows say "off" where they must stay or become so."""
    resource = state.declared
    off: dict[str, dict[str, str]] = {}
    if _came_with_a_clone(survey, state):
        off |= _admitting_the_source(survey, state)
    if not (declared_off(resource) or lifted_by_manifests(state)):
        found = [*switched_off(survey, state), *_replaced_while_off(survey, state)]
        held = [row for row, record in found if not _ours(survey, state, row, record)]
        if mark := survey.disabled.get(resource.prefix):
            held = [row for row in resource.rows if row.switch]
        if held and not off:
            state.holds.append(
                Hold(str(mark or _cause(survey, next(r for row, r in found if row is held[0]))))
            )
        off |= {row.id: {row.switch: "false"} for row in held}
    if off:
        rows = [
            replace(row, values=row.values | off[row.id]) if row.id in off else row for row in resource.rows
        ]
        state.resource = resource._replace(rows=tuple(rows))
        survey.rows |= {row.id: row for row in rows}


def _replaced_while_off(survey: Survey, state: State) -> list[tuple[Row, Record]]:
    """A root that is yet to be made, with the record that it replaces, if that is off."""
    root = state.declared.root
    if not (root and root.switch and root.own) or root.id in survey.bound:
        return []
    place = lost_root(survey, state)
    old = state.to_delete.get(place, {}) if place else {}
    # A running apply may have deleted the old one already, and then `may_switch_on` remembers.
    if old.get(root.switch) == "false" or survey.may_switch_on is not None:
        return [(root, old)]
    return []


def _came_with_a_clone(survey: Survey, state: State) -> bool:
    root = state.declared.root
    if root is None or root.id not in survey.bound:
        return False
    return state.cloned or (
        survey.cloned and state.entry is None and survey.bound[root.id]["sys_id"] == root.id
    )


def _ours(survey: Survey, state: State, row: Row, record: Record) -> bool:
    """Whether a2a-iac, and not a person, left the row off."""
    if survey.may_switch_on is not None:
        return row.id in survey.may_switch_on
    entry = state.entry
    if row.undo and not (entry and record["sys_id"] in entry.undo.get(row.table, {})):
        # A row is off until it is first borrowed, unless the ledger has forgotten that or `disable` did it.
        return not (survey.ledger_lost or record_prefix(record["sys_id"]) in survey.disabled)
    off = [each for _, each in switched_off(survey, state)]
    return entry is not None and left_off_by_us(entry, record, off)


def left_off_by_us(entry: Entry, record: Record, off: Iterable[Record]) -> bool:
    """What the ledger says of a record. `off` has all of the resource's records that are off."""
    return (
        entry.pending == "create"
        or entry.off.get("stamp") == " ".join(map(stamp, off))
        or _last_by(entry, record)
    )


def _last_by(entry: Entry, record: Record) -> bool:
    """An apply that was cut short could not record the stamp, so the row's last writer has to tell."""
    if "by" not in entry.off:
        return False
    return not entry.off["by"] or entry.off["by"].startswith(record.get("sys_updated_by", ""))


def _cause(survey: Survey, record: Record) -> str:
    if mark := survey.disabled.get(record_prefix(record.get("sys_id", ""))):
        return str(mark)
    return f"it is switched off, and not by this stack{last_written(record)}"


def last_written(record: Record) -> str:
    by, on = record.get("sys_updated_by"), record.get("sys_updated_on")
    return f" (last written by {by} at {on} UTC)" if by and on else ""


def _admitting_the_source(survey: Survey, state: State) -> dict[str, dict[str, str]]:
    """By row, the values that switch off what a clone left with a secret that only its source should have.

    Apply cannot restore a secret that the instance generated, or one that is declared as {keep: true}.
    """
    # A shared credential is a guard from another resource.
    related = dict.fromkeys(each for row in state.declared.rows for each in (row.id, *row.guards))
    foreign = [
        survey.rows[each]
        for each in related
        if each in survey.bound and _unrestorable(survey, survey.rows[each])
    ]
    if not foreign:
        return {}
    off = {}
    for row in state.declared.rows:
        gate = survey.live.tables[row.table].gate
        if isinstance(gate, ConnectionGate) and any(each.id in row.guards for each in foreign):
            off[row.id] = dict(gate.closed)
        elif row.switch and row in foreign:
            off[row.id] = {row.switch: "false"}
    cure = "Delete its record and apply, to get a new one"
    if foreign[0].secret:
        cure = f"Give `{foreign[0].secret.label}` as {{env: NAME}} or {{file: PATH}}"
    state.foreign_secret = True
    state.holds.append(
        Hold("its records came from a clone, so its secret is the source's and it is off", cure)
    )
    return off


def _unrestorable(survey: Survey, row: Row) -> bool:
    if row.secret:
        return row.secret.ref.keep
    return row.own and bool(survey.live.tables[row.table].secrets)
