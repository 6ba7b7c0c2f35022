"""Whose record is it: names that others hold, records that others claim, and records that nobody does."""

from collections.abc import Iterator

from a2a_iac.addresses import key_of
from a2a_iac.engine.ids import MARK, stack_prefix
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.plan.deletions import lost_root
from a2a_iac.engine.read.binding import clashes
from a2a_iac.engine.rows import Goal, Own, Row
from a2a_iac.engine.state import State, Survey
from a2a_iac.findings import Finding, error, warning
from a2a_iac.servicenow.calls import Record


def conflicts(survey: Survey, goal: Goal) -> Iterator[Finding]:
    taken = survey.live.settle(lambda: list(_taken_keys(survey)))
    claiming = [state for state in survey.states.values() if _newly_claimed(survey, state)]
    declared = {resource.prefix for resource in goal.resources}.union(goal.spared, survey.ledger)
    strays = [prefix for prefix in survey.live.resource_prefixes() if prefix not in declared]
    owners = {}
    if taken or claiming or strays:
        owners = ledger.owners(survey.live.client.read([ledger.every_query()])[0])
    yield from (_clash(state, row, record, owners) for state, row, record in taken)
    for state in claiming:
        yield from _claimed_elsewhere(survey, state, owners)
    yield from _same_record(survey)
    yield from _unclaimed(survey, strays, owners)


def _taken_keys(survey: Survey) -> Iterator[tuple[State, Row, Record]]:
    for state in survey.states.values():
        if not state.edits or state.problems:
            continue
        for row in state.resource.rows:
            edit = state.edits.get(row.id)
            takes_key = edit and row.own and not edit.after.keys().isdisjoint((*row.key, *row.unique))
            others = clashes(survey, state, row) if takes_key else []
            if others := [record for record in others if not _gives_way(survey, row, record)]:
                yield state, row, others[0]
                break


def _gives_way(survey: Survey, row: Row, record: Record) -> bool:
    """A part that its entry is dropping has no claim to its name, as when a credential becomes shared."""
    place = row.table, record["sys_id"]
    return not row.unique and any(
        place in state.to_delete and not lost_root(survey, state) for state in survey.states.values()
    )


def _belongs(state: State, what: str, owner: ledger.Entry) -> Finding:
    if state.resource.prefix.startswith(stack_prefix(owner.stack)):
        first = key_of(owner.first_address)
        message = f"{what} belongs to the entry that was first declared as {owner.first_address}."
        hint = f"If this is that entry, add `moved_from: {first}` and keep it. If not, free the name first."
    else:
        message = f'{what} belongs to {owner.address} of the stack "{owner.stack}".'
        hint = "Name another record; or have that stack apply `release: true`, then adopt it here."
    return error("clash", message, hint, state.resource.address)


def _clash(state: State, row: Row, record: Record, owners: dict[str, ledger.Entry]) -> Finding:
    name = record.get(row.key[0], "")
    what = f'{row.table} "{name}" ({record["sys_id"]})'
    if owner := ledger.owner_of(owners, record["sys_id"]):
        return _belongs(state, what, owner)
    hint = "Take it over with `adopt: true`, or choose another name."
    sort = row.source.sort if isinstance(row.source, Own) else ""
    if sort and record.get(sort) != row.given(sort):
        hint = f"Its {sort} is not {row.given(sort)}, so it cannot be adopted. Choose another name."
    elif row is not state.resource.root:
        hint = "Take it over with `adopt: true`, or delete it on the instance."
    elif record["sys_id"].startswith(MARK):
        hint = (
            "If this entry had another key, add `moved_from: OLD`; otherwise take it over with `adopt: true`."
        )
    return error("clash", f"{what} already exists, and is not this entry's.", hint, state.resource.address)


def _newly_claimed(survey: Survey, state: State) -> set[str]:
    """The records that the resource is about to treat as its own without the ledger's word for it."""
    tables = survey.live.tables
    held = {
        sys_id
        for table, sys_id in state.owned
        if not (tables[table].parent.exclusive or tables[table].parent.cascades)
    }
    held |= {
        survey.bound[row.id]["sys_id"] for row in state.resource.rows if row.undo and row.id in survey.bound
    }
    if state.entry is None:
        return held
    return {sys_id for sys_id in held if not sys_id.startswith(state.resource.prefix)} - state.entry.claims()


def _claimed_elsewhere(survey: Survey, state: State, owners: dict[str, ledger.Entry]) -> Iterator[Finding]:
    for sys_id in sorted(_newly_claimed(survey, state)):
        if (owner := ledger.owner_of(owners, sys_id)) and owner != state.entry:
            yield _belongs(state, f"the record {sys_id}", owner)
            return


def _same_record(survey: Survey) -> Iterator[Finding]:
    """Two entries that mean one record, which the manifests alone cannot show: a card may give the name."""
    seen: dict[tuple[str, str], str] = {}
    for state in survey.states.values():
        root, address = state.resource.root, state.resource.address
        if root is None or state.resource.release or not (root.own or root.undo):
            continue
        edit, record = state.edits.get(root.id), survey.bound.get(root.id, {})
        name = edit.after.get(root.key[0]) if edit and root.own else None
        for identity in filter(None, (record.get("sys_id"), name)):
            other = seen.setdefault((root.table, identity.casefold()), address)
            if other != address:
                yield error(
                    "clash",
                    f'it and {other} both mean "{identity}".',
                    "Give each a `name` of its own.",
                    address,
                )


def _unclaimed(survey: Survey, strays: list[str], owners: dict[str, ledger.Entry]) -> Iterator[Finding]:
    for prefix in strays:
        rows = survey.live.under(prefix)
        if not any(record["sys_id"] in owners for _, record in rows):
            listed = ", ".join(f"{table}/{record['sys_id']}" for table, record in rows[:3])
            if len(rows) > 3:
                listed += " and more"
            name = next((f' of "{record["name"]}"' for _, record in rows if record.get("name")), "")
            message = (
                f"{len(rows)} unclaimed records{name} bear this stack's id, "
                f"but no entry names them: {listed}."
            )
            yield warning(
                "unclaimed",
                message,
                "They are left alone. Declare the entry again, with `release: true` if that is meant.",
            )
