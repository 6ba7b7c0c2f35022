"""The agents' secrets for one run, and whether the instance already holds each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256

from a2a_iac.engine.ids import part_of
from a2a_iac.engine.ledger import matches, stamp
from a2a_iac.engine.rows import Row, SecretColumn
from a2a_iac.engine.standing import Standing, Survey
from a2a_iac.secrets import SecretRef

FIRST, AGAIN, ROTATED = "set", "sent again", "rotated"


def users(standing: Standing, row: Row) -> list[Row]:
    """The rows through which this one's secret is sent somewhere."""
    return [user for user in standing.resource.rows if row.id in user.guards]


def destination(survey: Survey, standing: Standing, row: Row) -> str:
    """A digest of where those rows lead at this moment; empty if there are none."""
    places = [
        survey.bound[user.id].get(survey.live.model[user.table].destination, "")
        for user in users(standing, row)
        if user.id in survey.bound
    ]
    return digest(" ".join(places)) if places else ""


def _mark(standing: Standing, row: Row) -> dict[str, str] | None:
    return standing.entry.marks.get(part_of(row.id)) if standing.entry else None


def strayed(survey: Survey, standing: Standing, row: Row) -> bool:
    """Stamps count in seconds, so the clone of an instance deployed with this one may show only here."""
    mark = _mark(standing, row)
    return mark is not None and destination(survey, standing, row) not in ("", mark.get("destination"))


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def _redirected(survey: Survey, standing: Standing, row: Row) -> bool:
    edits = filter(None, (standing.edits.get(each.id) for each in (row, *users(standing, row))))
    return any(survey.live.model[edit.table].destination in edit.after for edit in edits)


@dataclass
class Vault:
    read: Callable[[SecretRef], str | None]
    _values: dict[SecretRef, str | None] = field(default_factory=dict, repr=False)

    def value(self, secret: SecretColumn) -> str | None:
        """As it is stored: the platform ignores its own prefix field, so a scheme goes inside."""
        if secret.ref not in self._values:
            self._values[secret.ref] = None if secret.ref.keep else self.read(secret.ref)
        text = self._values[secret.ref]
        if text is None or not secret.scheme or text.lower().startswith(f"{secret.scheme.lower()} "):
            return text
        return f"{secret.scheme} {text}"

    def due(self, survey: Survey, standing: Standing, row: Row) -> str:
        """Why this row's secret has to be sent, if it has to."""
        if row.secret is None or row.secret.ref.keep:
            return ""
        if (record := survey.bound.get(row.id)) is None:
            return FIRST
        mark = _mark(standing, row)
        # A ledger that came with a clone vouches for the source's secret, which must not meet our endpoint.
        if not mark or mark["stamp"] != stamp(record) or (standing.cloned and standing.edits):
            return AGAIN
        if strayed(survey, standing, row):
            return AGAIN
        # Another source may hold another secret, and that must be assumed when it cannot be read.
        if mark.get("source") != digest(str(row.secret.ref)) and _redirected(survey, standing, row):
            return AGAIN
        value = self.value(row.secret)
        if mark.get("scheme", "") != row.secret.scheme or (value and not matches(value, mark["fingerprint"])):
            return ROTATED
        return ""
