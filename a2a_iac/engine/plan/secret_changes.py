"""The agents' secrets for one run, and whether the instance already holds each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256

from a2a_iac.engine.ids import part_of
from a2a_iac.engine.ledger.entry import matches, stamp
from a2a_iac.engine.plan import sharing
from a2a_iac.engine.rows import Row, SecretColumn
from a2a_iac.engine.state import State, Survey
from a2a_iac.findings import Finding, warning
from a2a_iac.secrets import SecretRef, basic_pair

FIRST, AGAIN, ROTATED = "set", "sent again", "rotated"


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


def _mark(state: State, row: Row) -> dict[str, str] | None:
    return state.entry.marks.get(part_of(row.id)) if state.entry else None


def destination_moved(survey: Survey, state: State, row: Row) -> bool:
    """Whether the connection leads elsewhere than when the secret was sent.

    Timestamps count in seconds, so this can be the only sign of a clone from an instance deployed at once.
    """
    for other, user in sharing.users(survey, state, row):
        noted = _mark(other, user)
        if noted and user.id in survey.bound and noted != destination_mark(survey, user):
            return True
    mark = _mark(state, row)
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
        mark = _mark(state, row)
        # A ledger that came with a clone vouches for the source's secret, which must not meet our endpoint.
        if not mark or mark["stamp"] != stamp(record) or (state.cloned and is_edited(survey, state, row)):
            return AGAIN
        if destination_moved(survey, state, row):
            return AGAIN
        # Another source may hold another secret, and that must be assumed when it cannot be read.
        if mark.get("source") != digest(str(row.secret.ref)) and _redirected(survey, state, row):
            return AGAIN
        value = self.value(row.secret)
        reworded = (mark.get("scheme", ""), mark.get("user", "")) != (row.secret.scheme, row.secret.user)
        if reworded or (value and not matches(value, mark["fingerprint"])):
            return ROTATED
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
