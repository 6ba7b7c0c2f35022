"""The agents' secrets for one run, and whether the instance already holds each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256

from a2a_iac.engine.ids import RESOURCE_DIGITS, part_of
from a2a_iac.engine.ledger.entry import matches, stamp
from a2a_iac.engine.plan import replaced_secrets, sharing
from a2a_iac.engine.plan.holds import last_written
from a2a_iac.engine.rows import Row, SecretColumn
from a2a_iac.engine.state import Hold, State, Survey
from a2a_iac.findings import Finding, warning
from a2a_iac.secrets import SecretRef, basic_pair
from a2a_iac.servicenow.calls import Record

FIRST, AGAIN, ROTATED = "set", "sent again", "rotated"
ROTATED_UNSURE = "rotated; what the instance holds now is not known"
MAYBE_SAME = {AGAIN, ROTATED_UNSURE}
"""The reasons for which the instance may have that very value already."""


def _own_users(state: State, row: Row) -> list[Row]:
    """The rows of its own resource through which this one's secret is sent somewhere."""
    return [user for user in state.resource.rows if row.id in user.guards]


def destination(survey: Survey, state: State, row: Row) -> str:
    """A digest of where those rows lead at this moment; empty if there are none."""
    places = [
        survey.bound[user.id].get(survey.live.tables[user.table].destination, "")
        for user in _own_users(state, row)
        if user.id in survey.bound
    ]
    return digest(" ".join(places)) if places else ""


def mark_of(state: State, row: Row) -> dict[str, str] | None:
    return state.entry.marks.get(part_of(row.id)) if state.entry else None


def destination_moved(survey: Survey, state: State, row: Row) -> bool:
    """Whether the connection leads elsewhere than when the secret was sent.

    Timestamps count in seconds, so this can be the only sign of a clone from an instance deployed at once.
    """
    for other, user in sharing.users(survey, state, row):
        noted = mark_of(other, user)
        if noted and user.id in survey.bound and noted != destination_mark(survey, user):
            return True
    mark = mark_of(state, row)
    return mark is not None and destination(survey, state, row) not in ("", mark.get("destination"))


def destination_mark(survey: Survey, row: Row) -> dict[str, str]:
    """Where a connection leads. It notes this itself if its credential is shared, as users come and go."""
    return {"destination": digest(survey.bound[row.id].get(survey.live.tables[row.table].destination, ""))}


def is_edited(survey: Survey, state: State, row: Row) -> bool:
    """Whether the secret's resource changes, or a connection that it is sent through."""
    return bool(state.edits) or any(
        user.id in other.edits for other, user in sharing.users(survey, state, row)
    )


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def _redirected(survey: Survey, state: State, row: Row) -> bool:
    rows = [(state, row), *sharing.users(survey, state, row)]
    edits = filter(None, (other.edits.get(each.id) for other, each in rows))
    return any(survey.live.tables[edit.table].destination in edit.after for edit in edits)


@dataclass
class Secrets:
    read: Callable[[SecretRef], str | None]
    _values: dict[SecretRef, str | None] = field(default_factory=dict, repr=False)

    def forget(self) -> None:
        """Read each secret again when it is next needed."""
        self._values.clear()

    def value(self, secret: SecretColumn) -> str | None:
        """As it is stored: the platform ignores its own prefix field, so a scheme goes inside."""
        if secret.ref not in self._values:
            self._values[secret.ref] = None if secret.ref.keep else self.read(secret.ref)
        text = self._values[secret.ref]
        if text and secret.user:
            return f"Basic {basic_pair(secret.user, text)}"
        if text is None or not secret.scheme or text.lower().startswith(f"{secret.scheme.lower()} "):
            return text
        return f"{secret.scheme} {text}"

    def due(self, survey: Survey, state: State, row: Row) -> str:
        """Why this row's secret has to be sent, if it has to."""
        if row.secret is None or row.secret.ref.keep:
            return ""
        if (record := survey.bound.get(row.id)) is None:
            return FIRST
        mark, value = mark_of(state, row) or {}, self.value(row.secret)
        reworded = (mark.get("scheme", ""), mark.get("user", "")) != (row.secret.scheme, row.secret.user)
        rotated = "fingerprint" in mark and (
            reworded or bool(value and not matches(value, mark["fingerprint"]))
        )
        edited = mark.get("stamp") != stamp(record)
        if edited and row.secret.admits and not (rotated or state.cloned or "lifted" in mark):
            return _unless_replaced(survey, row, row.secret, record, mark)
        # A ledger that came with a clone vouches for the source's secret, which must not meet our endpoint.
        doubtful = (
            edited
            or destination_moved(survey, state, row)
            or (state.cloned and (not value or is_edited(survey, state, row)))
        )
        # Another source may hold another secret, and that must be assumed when it cannot be read.
        if doubtful or (
            mark.get("source") != digest(str(row.secret.ref)) and _redirected(survey, state, row)
        ):
            return ROTATED_UNSURE if rotated else AGAIN
        return ROTATED if rotated else ""


def _unless_replaced(
    survey: Survey, row: Row, secret: SecretColumn, record: Record, mark: dict[str, str]
) -> str:
    """For a secret that admits callers, whose row was written since a2a-iac last did."""
    if not mark:
        # With no mark, all that shows a person's hand on a row that we made is its last writer.
        if record["sys_id"] != row.id or record.get("sys_updated_by") == record.get("sys_created_by"):
            return AGAIN
    elif (disabled := survey.disabled.get(row.id[:RESOURCE_DIGITS])) and disabled.stamp == stamp(record):
        return ""
    else:
        held = replaced_secrets.ciphertexts(survey.live.client, row.table, secret.column, [record["sys_id"]])
        if replaced_secrets.unchanged(mark, held.get(record["sys_id"])):
            return ""
    cause = f"`{secret.label}` may have been replaced by hand{last_written(record)}, so it is not sent again"
    survey.held_secrets[row.id] = Hold(cause, f"Put the new one in {secret.ref}")
    return ""


def missing_secrets(survey: Survey, secrets: Secrets) -> list[Finding]:
    """One warning for each secret that is not available here."""
    found = []
    for state in survey.states.values():
        for row in state.resource.managed_rows:
            if not row.secret or row.secret.ref.keep or secrets.value(row.secret) is not None:
                continue
            message = f"`{row.secret.label}` was not checked: {row.secret.ref} is missing or empty."
            hint = "A rotation would go unseen; plan with it set to see one."
            if row.id in state.edits and state.edits[row.id].secret:
                hint = "Apply will need it."
            found.append(warning("secret-unchecked", message, hint, state.resource.address))
    return found
