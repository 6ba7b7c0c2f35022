"""The state of each resource: the live records that are its rows, and what differs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from a2a_iac.engine.ledger.disabled import Disabled
from a2a_iac.engine.ledger.entry import Entry
from a2a_iac.engine.ledger.notes import StackNote
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Ref, Resource, Row, Value
from a2a_iac.findings import Finding, error
from a2a_iac.secrets import SecretRef
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.queries import Answer

Verb = Literal["create", "update", "delete"]
METHODS = {"create": "POST", "update": "PATCH", "delete": "DELETE"}
Place = tuple[str, str]
"""A table and a sys_id."""


@dataclass(slots=True)
class Edit:
    action: Verb
    table: str
    id: str
    before: Record = field(default_factory=dict)
    after: Record = field(default_factory=dict)
    secret: str = ""
    """Why the row's secret has to be sent."""
    source: SecretRef | None = None
    unknown: tuple[str, ...] = ()
    """Columns whose value in `after` is a guess until another row is written."""


class Hold(NamedTuple):
    cause: str
    cure: str = ""
    """What else lifts it, besides `enable`."""


@dataclass(slots=True)
class State:
    declared: Resource
    resource: Resource
    """The same, but with what is held declared off."""
    entry: Entry | None
    holds: list[Hold] = field(default_factory=list)
    foreign_secret: bool = False
    """It is off because a clone left it with a secret that apply cannot restore."""
    cloned: bool = False
    """The ledger entry was written for other records than these."""
    owned: dict[Place, Record] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    """Rows met through an adopted one that other records use too. They are relied on, never written."""
    undeclared: list[tuple[Row, Record]] = field(default_factory=list)
    """Active ACLs or connections that a person put beside one of ours."""
    surplus: dict[Place, Record] = field(default_factory=dict)
    """Children that a parent which stays should not have."""
    to_delete: dict[Place, Record] = field(default_factory=dict)
    edits: dict[str, Edit] = field(default_factory=dict)
    """Creations and updates, by row id."""
    problems: list[Finding] = field(default_factory=list)
    unread: frozenset[str] = frozenset()
    """During an apply, the tables in which the platform may have just added rows that are not read yet."""

    @property
    def is_being_created(self) -> bool:
        return self.entry is not None and self.entry.pending == "create"

    def refuse(self, code: str, message: str, hint: str) -> None:
        self.problems.append(error(code, message, hint, self.resource.address))

    def all_edits(self) -> list[Edit]:
        deleted = (self.surplus | self.to_delete).items()
        return [
            *self.edits.values(),
            *(Edit("delete", table, sys_id, record) for (table, sys_id), record in deleted),
        ]


@dataclass
class Survey:
    """The state of a whole stack on one instance."""

    live: Snapshot
    instance: str
    ledger: dict[str, Entry]
    secret_due: Callable[["Survey", State, Row], str]
    disabled: dict[str, Disabled] = field(default_factory=dict)
    """By resource prefix, the marks that `disable` left."""
    intents: set[str] = field(default_factory=set)
    """The ids of the ledger's records of intent."""
    former_url: str = ""
    """What the same environment called this instance before."""
    cloned: bool = False
    """Some of the stack's records came from another instance."""
    ledger_lost: bool = False
    """The ledger does not know all the records of the stack, as after a clone."""
    may_switch_on: set[str] | None = None
    """During an apply, the rows that it may switch on. Its own writes would blur what the ledger says."""
    switched_on: set[str] = field(default_factory=set)
    """The rows that the running apply has switched on."""
    held_secrets: dict[str, Hold] = field(default_factory=dict)
    """By row id."""
    rows: dict[str, Row] = field(default_factory=dict)
    bound: dict[str, Record] = field(default_factory=dict)
    """The live record of each row that has one, by row id."""
    states: dict[str, State] = field(default_factory=dict)
    """By resource prefix."""
    note: StackNote | None = None
    every_note: Answer = field(default_factory=Answer)
    """Those of all stacks, unparsed: another's damaged note matters only to a change of a shared row."""
    retired: dict[str, frozenset[str]] = field(default_factory=dict)
    """By resource prefix, the ids that are never used again."""

    def is_retired(self, prefix: str, sys_id: str | None) -> bool:
        return sys_id in self.retired.get(prefix, ())

    def is_elsewhere(self, entry: Entry) -> bool:
        """Whether a ledger entry was written on another instance."""
        return entry.instance not in ("", self.instance, self.former_url)

    def now(self, value: Value) -> str | None:
        """What a value is on the instance at this moment; None if it names a row that is not there."""
        if isinstance(value, str):
            return value
        record = self.bound.get(value.id)
        return record.get(value.column) if record else value.guess or None

    def eventual_id(self, row: Row) -> str:
        """The sys_id of the row's record, or the one that it is to be inserted with."""
        return self.eventually(Ref(row.id))[0]

    def eventually(self, value: Ref) -> tuple[str, bool]:
        """What a reference will be once everything is applied, and whether that is certain."""
        record = self.bound.get(value.id)
        if value.column == "sys_id":
            return (record["sys_id"], True) if record else (value.id, False)
        target = self.rows[value.id]
        source = self.live.tables[target.table].computed.get(value.column, "")
        # What an insert gives for a computed column is only a proposal.
        initial = None if record or source else target.initial.get(value.column)
        if isinstance(declared := target.values.get(value.column) or initial, str):
            return declared, True
        if record is None or target.values.get(source, record.get(source)) != record.get(source):
            return value.guess, False
        return record.get(value.column, ""), True
