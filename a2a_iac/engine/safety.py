"""Every reason to refuse a plan before its first write."""

from collections.abc import Iterator

from a2a_iac.engine import ledger
from a2a_iac.engine.binding import clashes
from a2a_iac.engine.ids import MARK, RESOURCE_DIGITS, stack_prefix
from a2a_iac.engine.pruning import loses_root, pointing_at
from a2a_iac.engine.rows import Goal, Ref, Row
from a2a_iac.engine.standing import Standing, Survey
from a2a_iac.engine.suggestions import with_suggestions
from a2a_iac.engine.vault import strayed, users
from a2a_iac.findings import Finding, error, warning
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import referring_columns
from a2a_iac.servicenow.queries import PAGE, Query


def refusals(survey: Survey, goal: Goal) -> list[Finding]:
    standings = list(survey.standings.values())
    taken, in_use = survey.live.settle(lambda: (list(_taken(survey)), list(_still_in_use(survey))))
    claiming = [standing for standing in standings if _newly_claimed(survey, standing)]
    declared = {resource.prefix for resource in goal.resources}.union(goal.spared, survey.ledger)
    strays = [prefix for prefix in survey.live.resource_prefixes() if prefix not in declared]
    owners = {}
    if taken or claiming or strays:
        owners = ledger.owners(ledger.entries(survey.live.client.read([ledger.every_query()])[0]).items())
    found = [
        problem
        for standing in standings
        for problem in (*standing.problems, *_own_problems(survey, standing))
    ]
    found += [_clash(standing, row, record, owners) for standing, row, record in taken]
    found += [problem for standing in claiming for problem in _claimed_elsewhere(survey, standing, owners)]
    found += [*in_use, *_used_from_afar(survey), *_twins(survey), *_unclaimed(survey, strays, owners)]
    return [*_unreadable(survey), *with_suggestions(survey, found)]


def _unreadable(survey: Survey) -> Iterator[Finding]:
    model = survey.live.model
    needed = {row.table for row in survey.rows.values() if row.origin != "lookup" and not row.optional}
    deleting = {
        table
        for standing in survey.standings.values()
        if standing.resource.absent and (standing.entry or standing.doomed)
        for table in model.kinds.get(standing.resource.address.partition(".")[0], ())
    }
    for name, answer in survey.live.gaps.items():
        refused = answer.refused
        if answer.no_table and name in needed and not model[name].optional:
            hint = (
                "External agents need Now Assist AI Agents 6.0 or later; "
                "`a2a-iac doctor` lists what is missing."
            )
            yield error("schema", f"the instance has no table {name}.", hint)
        elif answer.no_table or (refused and model[name].optional):
            continue
        elif (
            name in needed or name in deleting or not (refused or model[name].foreign or model[name].optional)
        ):
            hint = (
                "Give this account read access: a row that cannot be read is never taken for an absent one."
            )
            yield error("unreadable", f"cannot read {name}: {answer.gap}.", hint)


def _own_problems(survey: Survey, standing: Standing) -> Iterator[Finding]:
    resource, entry = standing.resource, standing.entry
    address = resource.address
    deleted = resource.absent or loses_root(survey, standing)
    if deleted and ((entry and entry.protect) or (resource.protect and standing.doomed)):
        hint = (
            "Declare it here with `protect: false` and apply that first; "
            "or keep its records with `release: true`."
        )
        yield error("protected", "it is protected, and this plan would delete its records.", hint, address)
    for row in () if resource.release else resource.rows:
        edit = standing.edits.get(row.id)
        if row.secret and row.secret.ref.keep:
            hint = "Give the secret as {env: NAME} or {file: PATH}."
            if edit and edit.action == "create":
                yield error(
                    "secret",
                    f"`{row.secret.label}` is to be kept, but this instance has none.",
                    hint,
                    address,
                )
            elif standing.cloned and standing.edits:
                message = (
                    "its records came from a clone, "
                    f"so keeping `{row.secret.label}` would use the source's here."
                )
                yield error("secret", message, hint, address)
            elif standing.cloned:
                message = f"its records came from a clone, so `{row.secret.label}` is the source's."
                yield warning("shared-with-source", message, hint, address)
        if not edit:
            continue
        if edit.secret and _aimless(survey, standing, row):
            message = "its endpoint was cloned or edited, and nothing here says what it should be."
            yield error("secret", message, "Set `url`, or its secret would go to that endpoint.", address)
        refs = [value.id for column in edit.after if isinstance(value := row.given(column), Ref)]
        if row.id in standing.shared or (
            edit.action == "create"
            and row.origin == "own"
            and not row.via
            and standing.shared.intersection(refs)
        ):
            message = f"the change would reach a record in {row.table} that other records use too."
            yield error(
                "shared",
                message,
                "Make that change by hand, or declare a new entry that shares nothing.",
                address,
            )
        for target in (survey.rows[ref] for ref in refs if ref not in survey.bound):
            holder = survey.standings.get(target.id[:RESOURCE_DIGITS])
            if holder and holder.resource.release:
                message = f"it needs {holder.resource.address}, which is released and not on this instance."
                yield error("not-found", message, "Remove `release`, or refer to another entry.", address)


def _aimless(survey: Survey, standing: Standing, row: Row) -> bool:
    return (standing.cloned or strayed(survey, standing, row)) and any(
        user.origin == "own"
        and user.id in survey.bound
        and survey.live.model[user.table].destination not in user.values
        for user in users(standing, row)
    )


def _taken(survey: Survey) -> Iterator[tuple[Standing, Row, Record]]:
    for standing in survey.standings.values():
        for row in standing.resource.rows if standing.edits and not standing.problems else ():
            edit = standing.edits.get(row.id)
            takes_key = (
                edit and row.origin == "own" and not edit.after.keys().isdisjoint((*row.key, *row.unique))
            )
            if takes_key and (others := clashes(survey, standing, row)):
                yield standing, row, others[0]
                break


def _owner(owners: dict[str, ledger.Entry], sys_id: str) -> ledger.Entry | None:
    return owners.get(sys_id) or owners.get(sys_id[:RESOURCE_DIGITS])


def _belongs(standing: Standing, what: str, owner: ledger.Entry) -> Finding:
    if standing.resource.prefix.startswith(stack_prefix(owner.stack)):
        first = owner.first_address.partition(".")[2]
        message = f"{what} belongs to the entry that was first declared as {owner.first_address}."
        hint = f"If this is that entry, add `moved_from: {first}` and keep it. If not, free the name first."

    else:
        message = f'{what} belongs to {owner.address} of the stack "{owner.stack}".'
        hint = "Name another record; or have that stack apply `release: true`, then adopt it here."
    return error("clash", message, hint, standing.resource.address)


def _clash(standing: Standing, row: Row, record: Record, owners: dict[str, ledger.Entry]) -> Finding:
    name = record.get(row.key[0], "")
    what = f'{row.table} "{name}" ({record["sys_id"]})'
    if owner := _owner(owners, record["sys_id"]):
        return _belongs(standing, what, owner)
    hint = "Take it over with `adopt: true`, or choose another name."
    if row is not standing.resource.root:
        hint = "Take it over with `adopt: true`, or delete it on the instance."
    elif record["sys_id"].startswith(MARK):
        hint = (
            "If this entry had another key, add `moved_from: OLD`; otherwise take it over with `adopt: true`."
        )
    return error("clash", f"{what} already exists, and is not this entry's.", hint, standing.resource.address)


def _newly_claimed(survey: Survey, standing: Standing) -> set[str]:
    """The records that the resource is about to treat as its own without the ledger's word for it."""
    model = survey.live.model
    held = {
        sys_id for table, sys_id in standing.owned if not (model[table].exclusive or model[table].cascades)
    }
    held |= {
        survey.bound[row.id]["sys_id"]
        for row in standing.resource.rows
        if row.undo and row.id in survey.bound
    }
    if standing.entry is None:
        return held
    return {
        sys_id for sys_id in held if not sys_id.startswith(standing.resource.prefix)
    } - standing.entry.claims()


def _claimed_elsewhere(
    survey: Survey, standing: Standing, owners: dict[str, ledger.Entry]
) -> Iterator[Finding]:
    for sys_id in sorted(_newly_claimed(survey, standing)):
        if (owner := _owner(owners, sys_id)) and owner != standing.entry:
            yield _belongs(standing, f"the record {sys_id}", owner)
            return


def _twins(survey: Survey) -> Iterator[Finding]:
    """Two entries that mean one record, which the manifests alone cannot show: a card may give the name."""
    seen: dict[tuple[str, str], str] = {}
    for standing in survey.standings.values():
        root, address = standing.resource.root, standing.resource.address
        if root is None or standing.resource.release or not (root.origin == "own" or root.undo):
            continue
        edit, record = standing.edits.get(root.id), survey.bound.get(root.id, {})
        name = edit.after.get(root.key[0]) if edit and root.origin == "own" else None
        for identity in filter(None, (record.get("sys_id"), name)):
            other = seen.setdefault((root.table, identity.casefold()), address)
            if other != address:
                yield error(
                    "clash",
                    f'it and {other} both mean "{identity}".',
                    "Give each a `name` of its own.",
                    address,
                )


def _leaving(survey: Survey) -> set[str]:
    return {
        sys_id
        for standing in survey.standings.values()
        for _, sys_id in (*standing.doomed, *standing.surplus)
    }


def _in_use(standing: Standing, table: str, source: str, column: str, record: Record) -> Finding:
    user = f"{source}/{record['sys_id']}" + (f' "{record["name"]}"' if record.get("name") else "")
    message = f"its record in {table} cannot be deleted: {user} points to it in `{column}`."
    hint = "Change or delete that record first, or keep this entry's records with `release: true`."
    return error("in-use", message, hint, standing.resource.address)


def _still_in_use(survey: Survey) -> Iterator[Finding]:
    leaving = _leaving(survey)
    if not leaving:
        return
    repointed = {
        (e.id, column) for s in survey.standings.values() for e in s.edits.values() for column in e.after
    }
    relied_on = {
        survey.bound[r.id]["sys_id"] for r in survey.rows.values() if r.id in survey.bound and not r.optional
    }
    for standing in survey.standings.values():
        for table, sys_id in standing.doomed:
            if sys_id in relied_on:
                message = f"its record in {table} would be deleted, yet the manifests still refer to it."
                hint = "To keep the records and stop managing them, apply `release: true` first."
                yield error("in-use", message, hint, standing.resource.address)
            for source, column, record in pointing_at(survey, table, sys_id):
                if record["sys_id"] not in leaving and (record["sys_id"], column) not in repointed:
                    yield _in_use(standing, table, source.name, column, record)


def _used_from_afar(survey: Survey) -> Iterator[Finding]:
    """References from tables that a2a-iac does not know, such as a workflow's, found in the dictionary."""
    model, client = survey.live.model, survey.live.client
    doomed: dict[str, dict[str, tuple[str, Standing]]] = {}
    for standing in survey.standings.values():
        for table, sys_id in standing.doomed:
            for name in filter(None, (table, model[table].base)):
                doomed.setdefault(name, {})[sys_id] = table, standing
    links = [
        link
        for link in referring_columns(client, doomed)
        if link[0] not in model.history and not (link[0] in model and link[1] in model[link[0]].refs)
    ]
    queries = [
        Query(source, column, tuple(doomed[to]), ("sys_scope",), newest=PAGE) for source, column, to in links
    ]
    known = _leaving(survey).union(
        sys_id for standing in survey.standings.values() for _, sys_id in standing.owned
    )
    for (source, column, target), answer in zip(links, client.read(queries), strict=True):
        if answer.gap and not answer.refused:
            message = f"cannot tell whether {source}.{column} points to what would be deleted: {answer.gap}."
            yield error("unreadable", message, "Give this account read access, or use `release: true`.")
        # Logs point at everything, and must not keep it alive. Unlike configuration, they have no scope.
        counts = source.startswith(("u_", "x_")) or any(source in (t.name, t.base) for t in model.values())
        for record in answer.records:
            foreign = record["sys_id"] not in known and record[column] in doomed[target]
            if foreign and (counts or "sys_scope" in record):
                table, standing = doomed[target][record[column]]
                yield _in_use(standing, table, source, column, record)


def _unclaimed(survey: Survey, strays: list[str], owners: dict[str, ledger.Entry]) -> Iterator[Finding]:
    for prefix in strays:
        rows = survey.live.under(prefix)
        if not any(record["sys_id"] in owners for _, record in rows):
            listed = ", ".join(f"{table}/{record['sys_id']}" for table, record in rows[:3])
            listed += " and more" * (len(rows) > 3)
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
