"""Every reason to refuse a plan before its first write."""

from collections.abc import Iterator

from a2a_iac.engine.claims import conflicts
from a2a_iac.engine.ids import RESOURCE_DIGITS
from a2a_iac.engine.pruning import loses_root
from a2a_iac.engine.rows import Goal, Ref, Row
from a2a_iac.engine.standing import Standing, Survey
from a2a_iac.engine.suggestions import with_suggestions
from a2a_iac.engine.usage import still_used
from a2a_iac.engine.vault import strayed, users
from a2a_iac.findings import Finding, error, warning


def refusals(survey: Survey, goal: Goal) -> list[Finding]:
    standings = survey.standings.values()
    found = [problem for s in standings for problem in (*s.problems, *_own_problems(survey, s))]
    found += [*conflicts(survey, goal), *still_used(survey)]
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
        if answer.no_table and name in needed and not model[name].optional:
            hint = (
                "External agents need Now Assist AI Agents 6.0 or later; "
                "`a2a-iac doctor` lists what is missing."
            )
            yield error("schema", f"the instance has no table {name}.", hint)
        elif answer.no_table or (answer.refused and model[name].optional):
            continue
        elif (
            name in needed
            or name in deleting
            or not (answer.refused or model[name].foreign or model[name].optional)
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
