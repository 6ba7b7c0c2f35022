"""Find the live record of each desired row, and decide whether it is ours to write."""

from a2a_iac.engine.ids import MARK, part_of
from a2a_iac.engine.read.lookups import look_up, matching
from a2a_iac.engine.rows import Borrowed, Generated, Lookup, Own, Ref, Row
from a2a_iac.engine.state import State, Survey
from a2a_iac.engine.tables import Switch
from a2a_iac.servicenow.calls import Record


def bind(survey: Survey, state: State, looked_up: dict[str, Row]) -> None:
    """`looked_up` gathers, by id, the lookups that have an answer. Many resources share theirs."""
    missing = []
    for row in state.resource.rows:
        if looked_up.get(row.id) is row:
            continue
        survey.bound.pop(row.id, None)
        if not isinstance(row.source, Lookup):
            missing.append(row)
            continue
        before = survey.live.misses, len(state.problems)
        look_up(survey, state, row, row.source)
        looked_up.pop(row.id, None)
        if before == (survey.live.misses, len(state.problems)):
            looked_up[row.id] = row
    while missing:
        left = [row for row in missing if not _bind_row(survey, state, row)]
        # A row can be found through a later one, so look again if any was found after one that was not.
        if left == missing[len(missing) - len(left) :]:
            break
        missing = left
    if state.entry and state.entry.interrupted and not state.entry.adopted:
        _claim_duplicates(survey, state)


def _claim_duplicates(survey: Survey, state: State) -> None:
    """When a parent is inserted again, the platform generates a second child beside the one left over."""
    for row in state.resource.rows:
        generated = isinstance(row.source, Generated) and survey.live.tables[row.table].parent.generates
        if generated and row.id not in state.shared:
            state.owned |= {(row.table, record["sys_id"]): record for record in matching(survey, row)}


def _bind_row(survey: Survey, state: State, row: Row) -> bool:
    entry, live = state.entry, survey.live
    recorded = entry.ids.get(row.table, {}).get(part_of(row.id)) if entry else None
    if survey.is_retired(state.resource.prefix, recorded):
        recorded = None
    borrowed = isinstance(row.source, Borrowed)
    record = _recorded(survey, row, recorded) if recorded else None
    if not record and not borrowed:
        record = live.get(row.table, row.id)
    record = record or _by_reference(survey, state, row, recorded) or _by_key(survey, state, row, recorded)
    if not record:
        return False
    survey.bound[row.id] = record
    repointed = entry is not None and borrowed and record["sys_id"] not in entry.claims()
    if entry and entry.born and row is state.resource.root and not repointed:
        state.cloned = survey.is_elsewhere(entry) or entry.born != record.get("sys_created_on")
    if state.shared and any(_found_through(row, other) for other in state.shared):
        state.shared.add(row.id)
    if not borrowed and row.id not in state.shared:
        state.owned[row.table, record["sys_id"]] = record
    gate = live.tables[row.table].gate
    if gate and not isinstance(gate, Switch) and row.own:
        others = (other for other in matching(survey, row) if other["sys_id"] != record["sys_id"])
        state.undeclared += [(row, other) for other in others if gate.is_open(other)]
    return True


def _recorded(survey: Survey, row: Row, sys_id: str) -> Record | None:
    """The record that the ledger names."""
    record = survey.live.get(row.table, sys_id)
    if not record:
        # It may only be unread so far. Asking for its children now saves a round.
        for child in survey.live.tables.children[row.table]:
            if child.parent.exclusive:
                survey.live.find(child.name, child.parent.column, sys_id)
    elif isinstance(row.source, Generated) and _left_over(survey, row, row.source, record):
        return None
    return record


def _left_over(survey: Survey, row: Row, source: Generated, record: Record) -> bool:
    """Whether the platform generated this record for a row that has since been deleted or inserted anew."""
    if source.made_with:
        maker = survey.bound.get(source.made_with)
        return not maker or record.get("sys_created_on", "") < maker.get("sys_created_on", "")
    if not source.key:
        return source.via is not None and survey.now(source.via) != record["sys_id"]
    parent = row.given(source.key[0])
    generated_too = isinstance(parent, Ref) and isinstance(survey.rows[parent.id].source, Generated)
    return generated_too and survey.now(parent) != record.get(source.key[0])


def _found_through(row: Row, other: str) -> bool:
    return any(isinstance(ref, Ref) and ref.id == other for ref in (row.via, *map(row.given, row.key)))


def _by_reference(survey: Survey, state: State, row: Row, recorded: str | None) -> Record | None:
    """The record that another row points to. That proves it ours only if that row was adopted."""
    resource, entry, via = state.resource, state.entry, row.via
    adopted = resource.adopt or resource.release or (entry is not None and entry.adopted and not recorded)
    if not via or (row.key and not adopted):
        return None
    record = survey.live.get(row.table, survey.now(via))
    if record and len(survey.live.find(survey.rows[via.id].table, via.column, record["sys_id"])) > 1:
        state.shared.add(row.id)
    return record


def _by_key(survey: Survey, state: State, row: Row, recorded: str | None) -> Record | None:
    resource, table = state.resource, survey.live.tables[row.table]
    if isinstance(resource.adopt, str) and row is resource.root:
        return _chosen(survey, state, row, resource.adopt)
    if isinstance(row.source, Generated) and row.source.made_with:
        return _made_with(survey, row, row.source.made_with)
    found = _candidates(survey, state, row)
    # An interrupted apply may have inserted the row, and been given an id that it could not record.
    unrecorded = state.entry is not None and state.entry.interrupted and not recorded
    if not found or (row.via and row.own and not unrecorded):
        return None
    if not row.own or table.parent.exclusive:
        return found[0]
    child = isinstance(row.given(row.key[0]), Ref) and row is not resource.root
    if unrecorded and not child and (inserted := _inserted_by_us(survey, state, row, found)):
        return inserted
    if row.via and not child:
        return None
    if resource.adopt or resource.release:
        if len(found) > 1 and row is resource.root:
            ids = ", ".join(record["sys_id"] for record in found)
            state.refuse("ambiguous", f"several records match: {ids}.", "Choose one with `adopt: SYS_ID`.")
        return found[0]
    if child and (unrecorded or (table.elevated and _ours_by_parent(survey, state, row, recorded, found[0]))):
        return found[0]
    return None


def _chosen(survey: Survey, state: State, row: Row, sys_id: str) -> Record | None:
    record = survey.live.get(row.table, sys_id)
    if not record:
        hint = "A sys_id holds on one instance only: move `adopt` into that environment's overrides."
        state.refuse("not-found", f"there is no record {sys_id} in {row.table} to adopt.", hint)
    return record


def _candidates(survey: Survey, state: State, row: Row) -> list[Record]:
    """The records that match the row's key and that no other row has taken, the likeliest first."""
    table = survey.live.tables[row.table]
    found = [record for record in matching(survey, row) if (row.table, record["sys_id"]) not in state.owned]
    found = [record for record in found if not survey.is_retired(state.resource.prefix, record["sys_id"])]
    if table.parent.exclusive:
        unlike = row.source.unlike if isinstance(row.source, Own) else ()
        found = [r for r in found if r["sys_id"] not in survey.rows and r["sys_id"] not in unlike]
    # The check for a clash will need these. Asking now saves a round.
    for column, value in row.unique.items():
        survey.live.find(row.table, column, value)
    if table.gate:
        found.sort(key=lambda r: (not _as_declared(survey, state, row, r), not table.is_open(r)))
    return found


def _made_with(survey: Survey, row: Row, maker: str) -> Record | None:
    """With no link to follow, a match counts only if it is the single one that is no older than its maker."""
    since = survey.bound.get(maker, {}).get("sys_created_on")
    if not since:
        return None
    found = [record for record in matching(survey, row) if record.get("sys_created_on", "") >= since]
    return found[0] if len(found) == 1 else None


def _ours_by_parent(survey: Survey, state: State, row: Row, recorded: str | None, record: Record) -> bool:
    """Whether a record whose table gives out its own ids is ours, although the ledger does not name it."""
    root, entry = state.resource.root, state.entry
    if root is None or root.id not in survey.bound:
        return False
    if entry is None or state.cloned:
        return True
    return bool(recorded or entry.pending == "import") and _as_declared(survey, state, row, record)


def _as_declared(survey: Survey, state: State, row: Row, record: Record) -> bool:
    """Whether the record has the row's values, and exactly the children that the resource declares."""
    if any(record.get(column) != survey.now(value) for column, value in row.values.items()):
        return False
    for child in survey.live.tables.children[row.table]:
        if not child.parent.exclusive:
            continue
        held = survey.live.find(child.name, child.parent.column, record["sys_id"])
        accounted = 0
        for wanted in (other for other in state.resource.rows if other.table == child.name):
            hits = [r for r in held if all(r.get(c) == survey.now(wanted.given(c)) for c in wanted.key[1:])]
            if not hits and not wanted.optional:
                return False
            accounted += len(hits)
        if accounted != len(held):
            return False
    return True


def _inserted_by_us(survey: Survey, state: State, row: Row, found: list[Record]) -> Record | None:
    """A record that is newer than the ledger entry, and holds just what an interrupted apply sent."""
    since = state.entry.since if state.entry else ""
    sent = {
        column: survey.now(value) for column, value in row.values.items() if column not in row.later.after
    }
    claimed = {record["sys_id"] for other, record in survey.bound.items() if other != row.id}
    for record in found:
        new = record.get("sys_created_on", "") >= since and not record["sys_id"].startswith(MARK)
        same = all(record.get(column, value) == value for column, value in sent.items())
        if new and same and record["sys_id"] not in claimed:
            return record
    return None


def clashes(survey: Survey, state: State, row: Row) -> list[Record]:
    """The records of others that already hold the key or a unique value that this row is about to take."""
    table, mine = survey.live.tables[row.table], survey.bound.get(row.id, {})
    found = []
    for column, value in row.unique.items():
        found += survey.live.find(row.table, column, value)
    if not row.via and not table.parent.exclusive and (not mine or row is state.resource.root):
        found += [record for record in matching(survey, row) if not table.gate or table.is_open(record)]
    own = {mine.get("sys_id"), *survey.retired.get(state.resource.prefix, ())}
    return [record for record in found if record["sys_id"] not in own]
