"""What a kind is given to check an instance, and to try writes on it."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Literal
from uuid import uuid4

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Lookup, Row
from a2a_iac.findings import Refusal, error
from a2a_iac.kit.build import name_of
from a2a_iac.servicenow.calls import Record, flatten
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.queries import Query
from a2a_iac.servicenow.writing import Write

Result = Literal["ok", "warning", "error"]
Answers = Iterator[tuple[str, bool | str]]
"""Questions about the platform, each with what a write showed."""
STOCK_RECORDS, WRITE_TEST = "stock records", "write test"


@dataclass(frozen=True)
class Check:
    name: str
    result: Result
    detail: str
    cure: str = ""
    topic: str = ""
    follows_from: str = ""
    """The name of the failed check that explains why this one fails."""


def stock_checks(live: Snapshot, rows: Iterable[Row], missing: Result = "error") -> Iterator[Check]:
    """Whether the instance has these records, which ship with the platform."""
    for row in rows:
        assert isinstance(row.source, Lookup)
        named = live.first(row.table, row.key[0], name_of(row))
        by_id = live.get(row.table, row.source.fallback)
        if named or by_id:
            detail = "found by name" if named else "found by its usual sys_id"
            yield Check(row.source.label, "ok", detail, topic=STOCK_RECORDS)
        else:
            cure = "Repair the Now Assist AI Agents application, and check that this account can read it."
            yield Check(row.source.label, missing, "not found", cure, STOCK_RECORDS)


@dataclass
class Scratch:
    """Throwaway records. Each is deleted when `undo` ends."""

    client: Client
    undo: ExitStack
    elevated: bool
    leftovers: list[str] = field(default_factory=list)

    def find(self, table: str, column: str, value: str) -> list[Record]:
        return self.client.read([Query(table, column, (value,), ())])[0].records

    def insert(self, table: str, values: Record, *, elevated: bool = False) -> tuple[Record, bool]:
        """The record, and whether it kept the id it was given."""
        sys_id = uuid4().hex
        reply = self.client.write_one(Write("POST", table, sys_id, values, elevated=elevated))
        record = flatten(reply.result) if reply.state == "done" else {}
        if reply.state != "refused":
            self.undo.callback(self.delete, table, record.get("sys_id", sys_id), elevated)
        if not record:
            raise Refusal(
                error("write", f"cannot insert into {table} ({reply.message}).", "Check the account's roles.")
            )
        return record, record["sys_id"] == sys_id

    def update(self, table: str, record: Record, values: Record, *, secret: bool = False) -> Record:
        reply = self.client.write_one(Write("PATCH", table, record["sys_id"], values, secret=secret))
        return flatten(reply.result) if reply.state == "done" else {}

    def delete(self, table: str, sys_id: str, elevated: bool = False) -> None:
        reply = self.client.write_one(Write("DELETE", table, sys_id, elevated=elevated))
        if reply.state != "done" and reply.status != 404:
            self.leftovers.append(f"{table}/{sys_id}")
