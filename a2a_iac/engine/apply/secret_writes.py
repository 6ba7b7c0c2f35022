"""The secrets that one apply sends. A secret cannot be read back, so its row's stamp has to vouch for it."""

from dataclasses import dataclass, field
from uuid import uuid4

from a2a_iac.engine.ids import part_of
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.plan.replaced_secrets import ciphertexts, witness
from a2a_iac.engine.plan.secret_changes import MAYBE_SAME, ROTATED, Secrets, destination, digest
from a2a_iac.engine.plan.sharing import users
from a2a_iac.engine.rows import Row, SecretColumn
from a2a_iac.engine.state import State, Survey
from a2a_iac.findings import Finding, warning
from a2a_iac.servicenow.calls import Record

_THROWAWAY = "throwaway"


@dataclass
class SecretWrites:
    survey: Survey
    secrets: Secrets
    due: dict[str, str]
    """By row id, why. Decided once for the run, since our own writes move the stamps."""
    sent: dict[str, dict[str, str]] = field(default_factory=dict)
    """By row id, the mark of what was sent. It is empty until it is first asked for."""
    touched: set[str] = field(default_factory=set)
    """The rows that were written in any way."""
    doubts: list[Finding] = field(default_factory=list)

    def values(self, row: Row) -> Record:
        assert row.secret
        value = uuid4().hex if self.due[row.id] == _THROWAWAY else self.secrets.value(row.secret)
        return {row.secret.column: value or ""}

    def take(self, state: State, row: Row, echo: Record) -> str:
        """What went wrong with the write that gave this echo; empty if nothing."""
        assert row.secret
        reason, column = self.due[row.id], row.secret.column
        moved = echo.get("sys_mod_count", "?") != self.survey.bound[row.id].get("sys_mod_count")
        # Storing the same value again may change nothing, which looks just like a dropped write.
        maybe_same = reason in MAYBE_SAME and echo.get(column) != ""
        if not echo.get("sys_id") or not (moved or maybe_same):
            return f"the instance accepted the write but did not store {row.table}.{column}."
        if reason == _THROWAWAY:
            self.due[row.id] = ROTATED
        elif not moved and self._detached(state, row):
            # It is about to meet a new endpoint. While nothing uses it, another value can settle the doubt.
            self.due[row.id] = _THROWAWAY
        else:
            if not moved:
                message = (
                    f"sending `{row.secret.label}` again changed nothing: the instance had it, or dropped it."
                )
                hint = f"If calls fail, check that this account may write {row.table}.{column}."
                self.doubts.append(warning("secret-unchecked", message, hint, state.resource.address))
            self.sent[row.id] = {}
            del self.due[row.id]
        return ""

    def _detached(self, state: State, row: Row) -> bool:
        bound, tables = self.survey.bound, self.survey.live.tables
        return any(
            user.id not in bound or not tables[user.table].is_open(bound[user.id])
            for _, user in users(self.survey, state, row)
        )

    def _ciphertext(self, row: Row, secret: SecretColumn, sys_id: str) -> str | None:
        if not secret.admits:
            return None
        return ciphertexts(self.survey.live.client, row.table, secret.column, [sys_id]).get(sys_id)

    def _new_mark(self, row: Row, secret: SecretColumn, sys_id: str) -> dict[str, str]:
        mark = {"fingerprint": ledger.fingerprint(self.secrets.value(secret) or "")}
        mark["source"] = digest(str(secret.ref))
        mark |= {"scheme": secret.scheme} if secret.scheme else {}
        mark |= witness(self._ciphertext(row, secret, sys_id))
        return mark | ({"user": secret.user} if secret.user else {})

    def marks(self, state: State, entry: ledger.Entry) -> dict[str, dict[str, str]]:
        marks = dict(entry.marks)
        for row in state.resource.rows:
            part, held = part_of(row.id), self.survey.bound.get(row.id)
            if not (row.secret and held) or row.secret.ref.keep or row.id in self.due:
                continue
            if row.id in self.survey.held_secrets:
                # With no stamp the hold lasts, whoever writes the row next, until the declared value changes.
                value = self.secrets.value(row.secret)
                marks.setdefault(
                    part, {"stamp": ""} | ({"fingerprint": ledger.fingerprint(value)} if value else {})
                )
                continue
            if row.id in self.sent:
                self.sent[row.id] = self.sent[row.id] or self._new_mark(row, row.secret, held["sys_id"])
                marks[part] = self.sent[row.id]
            if row.id in self.touched:
                marks[part] = marks[part] | {"stamp": ledger.stamp(held)}
            marks[part] = marks[part] | {"destination": destination(self.survey, state, row)}
        return marks
