"""Every reason to refuse a plan before its first write."""

from collections.abc import Iterator

from a2a_iac.addresses import kind_of
from a2a_iac.engine.ids import RESOURCE_DIGITS
from a2a_iac.engine.plan.copies import left_on_old_url
from a2a_iac.engine.plan.deletions import lost_root
from a2a_iac.engine.plan.ownership import conflicts
from a2a_iac.engine.plan.references import still_used
from a2a_iac.engine.plan.secret_changes import destination_moved
from a2a_iac.engine.plan.sharing import users
from a2a_iac.engine.read.lookups import with_suggestions
from a2a_iac.engine.rows import Goal, Ref, Row
from a2a_iac.engine.state import Edit, State, Survey
from a2a_iac.findings import Finding, error, warning
from a2a_iac.urls import is_url, origin


def refusals(survey: Survey, goal: Goal) -> list[Finding]:
    states = survey.states.values()
    found = [problem for s in states for problem in (*s.problems, *_own_problems(survey, s))]
    found += [*conflicts(survey, goal), *still_used(survey), *left_on_old_url(survey)]
    return [*_unreadable(survey), *with_suggestions(survey, found)]


def _unreadable(survey: Survey) -> Iterator[Finding]:
    tables = survey.live.tables
    needed = {row.table for row in survey.rows.values() if row.written and not row.optional}
    deleting = {
        table
        for state in survey.states.values()
        if state.resource.absent and (state.entry or state.to_delete)
        for table in tables.kinds.get(kind_of(state.resource.address), ())
        if not tables[table].foreign
    }
    for name, answer in survey.live.unlisted.items():
        # A hidden row that is wanted shows when asked for by id. One that has to go would be left behind.
        message = f"cannot list the stack's rows in {name}: {answer.gap}."
        if name in deleting:
            yield error("unreadable", message, "Add that ACL, or keep the records with `release: true`.")
        else:
            yield warning(
                "unreadable", message, "Add that ACL. Until then, a hidden row that is left over goes unseen."
            )
    for name, answer in survey.live.gaps.items():
        if answer.no_table and name in needed and not tables[name].optional:
            hint = (
                "External agents need Now Assist AI Agents 6.0 or later; "
                "`a2a-iac doctor` lists what is missing."
            )
            yield error("schema", f"the instance has no table {name}.", hint)
        elif answer.no_table or (answer.refused and tables[name].optional):
            continue
        elif (
            name in needed
            or name in deleting
            or not (answer.refused or tables[name].foreign or tables[name].optional)
        ):
            hint = (
                "Give this account read access: a row that cannot be read is never taken for an absent one."
            )
            yield error("unreadable", f"cannot read {name}: {answer.gap}.", hint)


def _own_problems(survey: Survey, state: State) -> Iterator[Finding]:
    resource, entry = state.resource, state.entry
    address = resource.address
    deleted = resource.absent or lost_root(survey, state)
    if deleted and ((entry and entry.protect) or (resource.protect and state.all_edits())):
        hint = (
            "Declare it here with `protect: false` and apply that first; "
            "or keep its records with `release: true`."
        )
        yield error("protected", "it is protected, and this plan would delete its records.", hint, address)
    elif entry and entry.protect and any(survey.live.tables[table].secrets for table, _ in state.to_delete):
        hint = "Apply `protect: false` first: the secret cannot be read back once it is gone."
        yield error("protected", "it is protected, and this plan would delete its credential.", hint, address)
    for row in resource.managed_rows:
        if row.secret and row.secret.ref.keep:
            yield from _nothing_to_keep(state, row, row.secret.label)
            yield from _adopted_to_another_host(survey, state, row, row.secret.label)
        if edit := state.edits.get(row.id):
            yield from _unsafe_edit(survey, state, row, edit)


def _nothing_to_keep(state: State, row: Row, label: str) -> Iterator[Finding]:
    """`{keep: true}` is only as good as what the instance holds."""
    address, edit = state.resource.address, state.edits.get(row.id)
    hint = "Give the secret as {env: NAME} or {file: PATH}."
    if edit and edit.action == "create":
        yield error("secret", f"`{label}` is to be kept, but this instance has none.", hint, address)


def _adopted_to_another_host(survey: Survey, state: State, row: Row, label: str) -> Iterator[Finding]:
    """Manifests that were exported from one instance name its endpoints, and not those of the next."""
    for adopting, user in [(state, row), *users(survey, state, row)]:
        edit, column = adopting.edits.get(user.id), survey.live.tables[user.table].destination
        if adopting.entry or not (adopting.resource.adopt and edit and edit.before.get(column)):
            continue
        old, new = edit.before[column], edit.after[column]
        if is_url(old) and is_url(new) and origin(old) != origin(new):
            message = f"`{label}` is kept, and adopting would send it to {origin(new)} and not {origin(old)}."
            hint = (
                "Put this instance's URL in the environment's `overrides`. "
                "To move the secret, adopt first, or give it as {env: NAME} or {file: PATH}."
            )
            yield error("secret", message, hint, adopting.resource.address)


def _unsafe_edit(survey: Survey, state: State, row: Row, edit: Edit) -> Iterator[Finding]:
    address = state.resource.address
    if edit.secret and _endpoint_unknown(survey, state, row):
        message = "its endpoint was cloned or edited, and nothing here says what it should be."
        yield error("secret", message, "Set `url`, or its secret would go to that endpoint.", address)
    refs = [value.id for column in edit.after if isinstance(value := row.given(column), Ref)]
    new_child = edit.action == "create" and row.own and not row.via
    if row.id in state.shared or (new_child and state.shared.intersection(refs)):
        message = f"the change would reach a record in {row.table} that other records use too."
        hint = "Make that change by hand, or declare a new entry that shares nothing."
        yield error("shared", message, hint, address)
    for missing in (ref for ref in refs if ref not in survey.bound):
        holder = survey.states.get(missing[:RESOURCE_DIGITS])
        if holder and holder.resource.release:
            message = f"it needs {holder.resource.address}, which is released and not on this instance."
            yield error("not-found", message, "Remove `release`, or refer to another entry.", address)


def _endpoint_unknown(survey: Survey, state: State, row: Row) -> bool:
    """Whether the secret's connection was moved by someone else, and no manifest says where it belongs."""
    if not (state.cloned or destination_moved(survey, state, row)):
        return False
    return any(
        user.own and user.id in survey.bound and survey.live.tables[user.table].destination not in user.values
        for _, user in users(survey, state, row)
    )
