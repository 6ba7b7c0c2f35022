"""What a plan does to each resource."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from a2a_iac.engine.ledger.contents import after_apply
from a2a_iac.engine.plan.deletions import loses_secret, lost_root
from a2a_iac.engine.plan.gates import closings
from a2a_iac.engine.plan.holds import lifted_by_manifests
from a2a_iac.engine.plan.packed import PackedLines
from a2a_iac.engine.plan.secret_changes import MAYBE_SAME, digest, mark_of
from a2a_iac.engine.plan.shared_rows import is_contested
from a2a_iac.engine.plan.templates import left_templates
from a2a_iac.engine.state import Edit, State, Survey

Action = Literal["create", "update", "replace", "delete"]


@dataclass(frozen=True)
class Change:
    address: str
    action: Action
    edits: tuple[Edit, ...] = ()
    notes: tuple[str, ...] = ()
    """What changes in the ledger, and what else a deletion takes with it."""
    headline: str = ""
    details: tuple[str, ...] = PackedLines()  # type: ignore[assignment]
    """Every edit and note, in words."""
    wider_access: str = ""
    changed_by: str = ""
    changed_on: str = ""
    """Where a person has made the records drift: the last writer, and the time in UTC."""
    contested: bool = False
    """Another stack could write the same record, so the two have to take turns."""
    loses_secret: bool = False
    """It deletes a secret that a2a-iac never had, and so could not put back."""
    overwrites: str = ""
    """Stands for the secrets that it overwrites. Nothing else tells one rotation from the next."""

    @property
    def deletes(self) -> bool:
        return self.action in ("replace", "delete") or self.loses_secret

    def does_the_same_as(self, reviewed: "Change") -> bool:
        """The words are left out of the comparison, since they follow from the rest."""
        edits = {(edit.action, edit.table, edit.id): edit for edit in reviewed.edits}
        if (self.action, self.notes, len(self.edits)) != (reviewed.action, reviewed.notes, len(edits)):
            return False
        return all(_same(edit, edits.get((edit.action, edit.table, edit.id))) for edit in self.edits)

    def is_part_of(self, reviewed: "Change") -> bool:
        """Whether it writes nothing that the other does not."""
        edits = {(edit.action, edit.table, edit.id): edit for edit in reviewed.edits}
        return self.action == reviewed.action and all(
            (whole := edits.get((edit.action, edit.table, edit.id)))
            and edit.after.items() <= whole.after.items()
            and edit.source in (None, whole.source)
            for edit in self.edits
        )


def _same(edit: Edit, reviewed: Edit | None) -> bool:
    # A deletion's `before` is the whole record, of which an earlier release may have read fewer columns.
    return (
        reviewed is not None
        and reviewed.before.items() <= edit.before.items()
        and (edit.after, edit.source) == (reviewed.after, reviewed.source)
        and (edit.secret == reviewed.secret or {edit.secret, reviewed.secret} <= MAYBE_SAME)
    )


def changes(survey: Survey, stack: str) -> dict[str, Change]:
    """By resource prefix, and without words yet."""
    found = {}
    for prefix, state in survey.states.items():
        edits, notes = tuple(state.all_edits()), tuple(_notes(survey, stack, state))
        if edits or notes:
            action = _action(survey, state, edits)
            found[prefix] = Change(
                state.resource.address,
                action,
                edits,
                notes,
                contested=is_contested(state),
                loses_secret=action == "update" and loses_secret(survey, state),
                overwrites=_overwritten(state),
            )
    return found


def _overwritten(state: State) -> str:
    """A digest of the ledger's fingerprints. Without their salts, it lets nobody guess at a secret."""
    sent = [row for row in state.resource.rows if row.id in state.edits and state.edits[row.id].secret]
    fingerprints = "".join((mark_of(state, row) or {}).get("fingerprint", "") for row in sent)
    return digest(fingerprints) if fingerprints else ""


def _action(survey: Survey, state: State, edits: tuple[Edit, ...]) -> Action:
    root = state.resource.root
    if root is None:
        return "delete" if edits else "update"
    if lost_root(survey, state):
        return "replace"
    edit = state.edits.get(root.id)
    return "create" if edit and edit.action == "create" else "update"


def _notes(survey: Survey, stack: str, state: State) -> Iterator[str]:
    resource, old, new = state.resource, state.entry, after_apply(survey, stack, state)
    losses = (survey.live.tables[table].loss for table, _ in state.to_delete)
    notes = list(dict.fromkeys(filter(None, losses)))
    notes += [
        f"{row.table}/{record['sys_id']} is not declared, and is in effect"
        for row, record in state.undeclared
    ]
    if resource.prefix in survey.disabled and lifted_by_manifests(state):
        notes.append("hold lifted, since the manifests now switch it on")
    notes += [
        f"tries again to empty the template in {row.table}.{template.column}"
        for row, template in left_templates(survey, state)
        if not template.accepted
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
        notes += _label_notes(old.labels if old else None, new.labels)
    if not state.edits and any(closings(survey, state)):
        notes.append("the credential that it shares is changing")
    if old != new and not notes and not state.all_edits():
        notes.append(
            "ledger entry brought up to date" if new else "ledger entry removed: no records are left"
        )
    yield from notes


def _label_notes(old: Mapping[str, str] | None, new: Mapping[str, str]) -> Iterator[str]:
    if old is None:
        yield from (f"labels.{key}: {new[key]}" for key in sorted(new))
        return
    for key in sorted(old.keys() | new.keys()):
        if old.get(key) != new.get(key):
            yield f"labels.{key}: {old.get(key, '(none)')} -> {new.get(key, '(none)')}"
