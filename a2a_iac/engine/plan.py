"""A plan is a plain value: the goal, and the changes that lead to it from what was on the instance."""

from collections.abc import Iterator
from dataclasses import dataclass

from a2a_iac.engine.bookkeeping import closed
from a2a_iac.engine.rows import Goal
from a2a_iac.engine.standing import Action, Edit, Standing, Survey
from a2a_iac.engine.vault import Vault
from a2a_iac.findings import Finding, warning


@dataclass(frozen=True)
class Change:
    address: str
    action: Action
    edits: tuple[Edit, ...] = ()
    notes: tuple[str, ...] = ()
    """What changes in the ledger, and what else a deletion takes with it."""


@dataclass(frozen=True)
class Wait:
    """A step that only a person can take."""

    address: str
    message: str


def changes(survey: Survey, goal: Goal) -> dict[str, Change]:
    """By resource prefix."""
    found = {}
    for prefix, standing in survey.standings.items():
        edits, notes = tuple(standing.all_edits()), tuple(_notes(survey, goal, standing))
        if edits or notes or standing.rivals:
            found[prefix] = Change(standing.resource.address, _action(standing, edits), edits, notes)
    return found


def _action(standing: Standing, edits: tuple[Edit, ...]) -> Action:
    root = standing.resource.root
    if (standing.resource.absent and edits) or (root is None and standing.doomed):
        return "delete"
    edit = standing.edits.get(root.id) if root else None
    replaces = edit is not None and any(table == edit.table for table, _ in standing.doomed)
    return "create" if edit and edit.action == "create" and not replaces else "update"


def _notes(survey: Survey, goal: Goal, standing: Standing) -> Iterator[str]:
    resource, old, new = standing.resource, standing.entry, closed(survey, goal.stack, standing)
    notes = list(
        dict.fromkeys(loss for table, _ in standing.doomed if (loss := survey.live.model[table].loss))
    )
    notes += [
        f"{row.table}/{record['sys_id']} is not declared, and is in effect" for row, record in standing.rivals
    ]
    if old and resource.release:
        notes.append("released: its records stay")
    elif not resource.absent and new:
        if new.adopted and not (old and old.adopted):
            notes.append("adopted")
        if old and old.address != new.address:
            notes.append(f"moved from {old.address}")
        if new.protect != bool(old and old.protect):
            before = f"{str(old.protect).lower()} -> " if old else ""
            notes.append(f"protect: {before}{str(new.protect).lower()}")
    if old != new and not notes and not standing.all_edits():
        notes.append(
            "ledger entry brought up to date" if new else "ledger entry removed: no records are left"
        )
    yield from notes


def waits(survey: Survey, *, can_elevate: bool) -> list[Wait]:
    model, found = survey.live.model, []
    for standing in survey.standings.values():
        address, rows = standing.resource.address, () if standing.resource.release else standing.resource.rows
        edits = [edit for edit in standing.all_edits() if model[edit.table].elevated]
        if edits and not can_elevate:
            doors = [row for row in rows if (gate := model[row.table].gate) and gate.rule == "door"]
            guarded = not any(
                row_id in standing.edits and standing.edits[row_id].action == "create"
                for row in doors
                for row_id in row.guards
            )
            stays_open = guarded and any(
                model[row.table].is_open(survey.bound[row.id]) and row.id not in standing.edits
                for row in doors
                if row.id in survey.bound
            )
            meanwhile = "its old access is still in effect" if stays_open else "it stays inactive"
            effect = (
                "to remove its ACL" if standing.resource.absent else f"for its ACL; until then {meanwhile}"
            )
            found.append(Wait(address, f"import the update set {effect}."))
        for row in rows:
            edit = standing.edits.get(row.id)
            expected = survey.bound.get(row.id, {}) | (edit.after if edit else {})
            if any(expected.get(column) != value for column, value in row.awaits.items()):
                found.append(Wait(address, row.hint))
        for row, record in standing.rivals:
            if (row.table, record["sys_id"]) not in standing.doomed:
                message = (
                    f"deactivate {row.table}/{record['sys_id']}: it is not declared, "
                    "and it is in effect beside ours."
                )
                found.append(Wait(address, message))
    return found


def missing_secrets(survey: Survey, vault: Vault) -> list[Finding]:
    """One warning for each secret that is not available here."""
    found = []
    for standing in survey.standings.values():
        for row in () if standing.resource.release else standing.resource.rows:
            if row.secret and not row.secret.ref.keep and vault.value(row.secret) is None:
                due = row.id in standing.edits and standing.edits[row.id].secret
                message = f"`{row.secret.label}` was not checked: {row.secret.ref} is missing or empty."
                hint = (
                    "Apply will need it."
                    if due
                    else "A rotation would go unseen; plan with it set to see one."
                )
                found.append(warning("secret-unchecked", message, hint, standing.resource.address))
    return found
