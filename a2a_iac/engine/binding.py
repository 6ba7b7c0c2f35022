"""Find the live record of each desired row, and decide whether it is ours to write."""

from a2a_iac.engine.ids import MARK, part_of
from a2a_iac.engine.rows import Ref, Row
from a2a_iac.engine.standing import Standing, Survey
from a2a_iac.servicenow.calls import Record


def bind(survey: Survey, standing: Standing) -> None:
    rows, bound = standing.resource.rows, survey.bound
    for row in rows:
        bound.pop(row.id, None)
        if row.origin == "lookup":
            _look_up(survey, standing, row)
    # Two rows can each lead to the other, so those still missing get another look when one turns up.
    missing = [row for row in rows if row.origin != "lookup"]
    while len(left := [row for row in missing if not _bind_row(survey, standing, row)]) < len(missing):
        # Only a row that comes later can tell an earlier one anything new.
        missing = left if missing[len(missing) - len(left) :] != left else []
    entry = standing.entry
    for row in rows if entry and entry.pending in ("create", "update") and not entry.adopted else ():
        # A parent that is made again gets a second such row, beside the one that outlived it.
        if row.origin == "platform" and survey.live.model[row.table].made and row.id not in standing.shared:
            standing.owned |= {(row.table, twin["sys_id"]): twin for twin in _matching(survey, row)}


def _bind_row(survey: Survey, standing: Standing, row: Row) -> bool:
    entry, live = standing.entry, survey.live
    recorded = entry.ids.get(row.table, {}).get(part_of(row.id)) if entry else None
    record = live.get(row.table, recorded) if recorded else None
    if recorded and not record:
        _ask_ahead(survey, row, recorded)
    if record and row.origin == "platform" and _outlived(survey, row, record):
        record = None
    if not record and row.origin != "borrowed":
        record = live.get(row.table, row.id)
    record = (
        record or _through_holder(survey, standing, row, recorded) or _by_key(survey, standing, row, recorded)
    )
    if not record:
        return False
    survey.bound[row.id] = record
    if entry and entry.born and row is standing.resource.root:
        standing.cloned = entry.instance != survey.instance or entry.born != record.get("sys_created_on")
    if standing.shared and any(_leans_on(row, other) for other in standing.shared):
        standing.shared.add(row.id)
    if row.origin != "borrowed" and row.id not in standing.shared:
        standing.owned[row.table, record["sys_id"]] = record
    gate = live.model[row.table].gate
    if gate and gate.rule != "door" and row.origin == "own":
        others = (other for other in _matching(survey, row) if other["sys_id"] != record["sys_id"])
        standing.rivals += [(row, other) for other in others if gate.is_open(other)]
    return True


def _outlived(survey: Survey, row: Row, record: Record) -> bool:
    """Whether the platform made this record for a row that has gone since, or has been made again."""
    if row.made_with:
        maker = survey.bound.get(row.made_with)
        return not maker or record.get("sys_created_on", "") < maker.get("sys_created_on", "")
    if not row.key:
        return row.via is not None and survey.now(row.via) != record["sys_id"]
    parent = row.given(row.key[0])
    made_too = isinstance(parent, Ref) and survey.rows[parent.id].origin == "platform"
    return made_too and survey.now(parent) != record.get(row.key[0])


def _leans_on(row: Row, other: str) -> bool:
    return any(isinstance(ref, Ref) and ref.id == other for ref in (row.via, *map(row.given, row.key)))


def _ask_ahead(survey: Survey, row: Row, sys_id: str) -> None:
    """Have a recorded row's children come in the same round as the row."""
    for child in survey.live.model.children[row.table]:
        if child.exclusive:
            survey.live.find(child.name, child.parent, sys_id)


def _matching(survey: Survey, row: Row) -> list[Record]:
    wanted = [survey.now(row.given(column)) for column in row.key]
    if not wanted:
        return []
    found = survey.live.find(row.table, row.key[0], wanted[0])
    for column, value in zip(row.key[1:], wanted[1:], strict=True):
        found = [record for record in found if value is not None and record.get(column) == value]
    if len(found) > 1:
        found = [record for record in found if record.get(row.filled)] or found
        found = [record for record in found if record[row.key[0]] == wanted[0]] or found
    return found


def _look_up(survey: Survey, standing: Standing, row: Row) -> None:
    live = survey.live
    namesakes = [live.find(row.table, row.key[0], name) for name in row.also]
    found = next(filter(None, [_matching(survey, row), *namesakes]), [])
    if gate := live.model[row.table].gate:
        found = [record for record in found if gate.is_open(record)]
    if row.fallback and (stock := live.get(row.table, row.fallback)) and (stock in found or not found):
        found = [stock]
    elif row.fallback and not found and (gap := live.gaps.get(row.table)) and gap.refused:
        found = [{"sys_id": row.fallback}]
    if len(found) == 1 or (found and row.optional):
        survey.bound[row.id] = found[0]
        return
    if found:
        ids = ", ".join(record["sys_id"] for record in found)
        standing.refuse(
            "ambiguous", f"several records match {row.label}: {ids}.", "Rename all but one of them."
        )
    elif not row.optional:
        cause, hint = not_found(row), row.hint or "Check the spelling, and that this account can read it."
        if gap := live.gaps.get(row.table):
            cause = f"cannot read {row.label} in {row.table}: {gap.gap}."
            hint = "`a2a-iac doctor` lists what the instance or this account lacks."
        standing.refuse("not-found", cause, hint)


def not_found(row: Row) -> str:
    return f"the instance has no {row.label}."


def _through_holder(survey: Survey, standing: Standing, row: Row, recorded: str | None) -> Record | None:
    resource, entry = standing.resource, standing.entry
    adopted = resource.adopt or resource.release or (entry is not None and entry.adopted and not recorded)
    if not row.via or not (adopted or not row.key):
        return None
    record = survey.live.get(row.table, survey.now(row.via))
    if record and len(survey.live.find(survey.rows[row.via.id].table, row.via.column, record["sys_id"])) > 1:
        standing.shared.add(row.id)
    return record


def _by_key(survey: Survey, standing: Standing, row: Row, recorded: str | None) -> Record | None:
    resource, table = standing.resource, survey.live.model[row.table]
    if isinstance(resource.adopt, str) and row is resource.root:
        record = survey.live.get(row.table, resource.adopt)
        if not record:
            hint = "A sys_id holds on one instance only: move `adopt` into that environment's overrides."
            standing.refuse(
                "not-found", f"there is no record {resource.adopt} in {row.table} to adopt.", hint
            )
        return record
    in_flight = standing.entry is not None and standing.entry.pending in ("create", "update") and not recorded
    if row.made_with:
        return _made_with(survey, row)
    found = [r for r in _matching(survey, row) if (row.table, r["sys_id"]) not in standing.owned]
    if table.exclusive:
        found = [
            record
            for record in found
            if record["sys_id"] not in survey.rows and record["sys_id"] not in row.unlike
        ]
    # The check for a clash will need these, so have them come in the same round.
    for column, value in row.unique.items():
        survey.live.find(row.table, column, value)
    if not found or (row.via and row.origin == "own" and not in_flight):
        return None
    if table.gate:
        found.sort(
            key=lambda record: (not _as_declared(survey, standing, row, record), not table.is_open(record))
        )
    if row.origin != "own" or table.exclusive:
        return found[0]
    child = isinstance(row.given(row.key[0]), Ref) and row is not resource.root
    if in_flight and not child and (left := _left_by_us(survey, standing, row, found)):
        return left
    if row.via and not child:
        return None
    if resource.adopt or resource.release:
        if len(found) > 1 and row is resource.root:
            ids = ", ".join(record["sys_id"] for record in found)
            standing.refuse("ambiguous", f"several records match: {ids}.", "Choose one with `adopt: SYS_ID`.")
        return found[0]
    if child and (
        in_flight or (table.discards_id and _through_parent(survey, standing, row, recorded, found[0]))
    ):
        return found[0]
    return None


def _made_with(survey: Survey, row: Row) -> Record | None:
    """With no link to follow, a match counts only if it is the single one that is no older than its maker."""
    maker = survey.bound.get(row.made_with)
    since = maker.get("sys_created_on") if maker else None
    found = [r for r in _matching(survey, row) if r.get("sys_created_on", "") >= since] if since else []
    return found[0] if len(found) == 1 else None


def _through_parent(
    survey: Survey, standing: Standing, row: Row, recorded: str | None, record: Record
) -> bool:
    """Whether a row whose table gives out its own ids is ours, although the ledger does not name it."""
    root, entry = standing.resource.root, standing.entry
    if root is None or root.id not in survey.bound:
        return False
    if entry is None or standing.cloned:
        return True
    return bool(recorded or entry.pending == "import") and _as_declared(survey, standing, row, record)


def _as_declared(survey: Survey, standing: Standing, row: Row, record: Record) -> bool:
    if any(record.get(column) != survey.now(value) for column, value in row.values.items()):
        return False
    for child in survey.live.model.children[row.table]:
        if child.exclusive:
            held = survey.live.find(child.name, child.parent, record["sys_id"])
            wanted = [other for other in standing.resource.rows if other.table == child.name]
            hits = [
                [r for r in held if all(r.get(c) == survey.now(w.given(c)) for c in w.key[1:])]
                for w in wanted
            ]
            if sum(map(len, hits)) != len(held) or not all(
                h or w.optional for h, w in zip(hits, wanted, strict=True)
            ):
                return False
    return True


def _left_by_us(survey: Survey, standing: Standing, row: Row, found: list[Record]) -> Record | None:
    """The record that an interrupted apply inserted, if the table gave it an id of its own."""
    since = standing.entry.since if standing.entry else ""
    sent = {column: value for column, value in row.values.items() if column not in row.late}
    claimed = {record["sys_id"] for other, record in survey.bound.items() if other != row.id}
    for record in found:
        new = record.get("sys_created_on", "") >= since and not record["sys_id"].startswith(MARK)
        same = all(
            record.get(column, survey.now(value)) == survey.now(value) for column, value in sent.items()
        )
        if new and same and record["sys_id"] not in claimed:
            return record
    return None


def clashes(survey: Survey, standing: Standing, row: Row) -> list[Record]:
    """The records of others that already hold the key or a unique value that this row is about to take."""
    table, mine = survey.live.model[row.table], survey.bound.get(row.id, {})
    found = [
        record
        for column, value in row.unique.items()
        for record in survey.live.find(row.table, column, value)
    ]
    if not row.via and not table.exclusive and (not mine or row is standing.resource.root):
        found += [record for record in _matching(survey, row) if not table.gate or table.is_open(record)]
    return [record for record in found if record["sys_id"] != mine.get("sys_id")]
