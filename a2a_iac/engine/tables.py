"""How the platform's tables behave, in the terms that the engine needs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary


@dataclass(frozen=True)
class Gate:
    """Lets a row be switched off while the rows that guard it are wrong."""

    closed: Mapping[str, str] = field(default_factory=lambda: {"active": "false"})
    """The values that switch it off. The first decides whether it is open."""

    def is_open(self, values: Mapping[str, object]) -> bool:
        column, value = next(iter(self.closed.items()))
        return values.get(column) != value


class Switch(Gate):
    """An agent's: it closes whenever a guard is missing, and opens only when its whole resource is right."""


class AclGate(Gate):
    """An ACL's: it is inserted closed, opens once its roles are right, and stays open from then on."""


class ConnectionGate(Gate):
    """A connection's: it closes while its endpoint and its credential would be one old and one new."""


class Tag(NamedTuple):
    """A reference that says which sort of parent a row has. Its record is known by name or by sys_id."""

    column: str
    name: str
    sys_id: str


class Field(NamedTuple):
    """What is special about a column."""

    to: tuple[str, ...] = ()
    """The tables that it can point into."""
    tags: Mapping[str, Tag] = {}
    """By target, what marks the rows that point into it, where two targets can hold the same value."""
    spawned: bool = False
    """The platform made the record that it points to for this row alone."""
    weak: bool = False
    """Its evidence is weak, or only later releases have it: it is written only where it exists."""
    guessed: bool = False
    """What Studio writes there is not established, so `extra` may replace the value."""
    secret: bool = False
    destination: bool = False
    """It says where the row's secret, or those of its guards, are sent."""
    computed_from: str = ""
    """The platform derives it from this other column."""
    follows: str = ""
    """The platform may rewrite it when this table is written, so apply then reads it again."""
    meaning: Callable[[str], object] | None = None
    """What is compared, for a column that can spell one value in several ways."""


PLAIN, WEAK, SECRET, DESTINATION = Field(), Field(weak=True), Field(secret=True), Field(destination=True)


def to(*tables: str) -> Field:
    return Field(to=tables)


def plain(*names: str) -> dict[str, Field]:
    return dict.fromkeys(names, PLAIN)


STAMP = plain("sys_updated_on", "sys_updated_by", "sys_mod_count")
"""For a table whose rows a person can switch off: these tell whose write was the last."""


class Parent(NamedTuple):
    """The reference to the row that a table's rows belong to."""

    column: str = ""
    key: str = "sys_id"
    """The parent's column that the reference holds."""
    generates: bool = False
    """The platform inserts such rows when a parent is inserted."""
    cascades: bool = False
    """The platform deletes them with their parent."""
    exclusive: bool = False
    """The desired rows under a parent are all that it may have."""


NO_PARENT = Parent()


@dataclass(frozen=True)
class Table:
    name: str
    columns: Mapping[str, Field] = field(default_factory=dict)
    """Those that are read, besides the ones that desired rows set."""
    parent: Parent = NO_PARENT
    gate: Gate | None = None
    owner: Literal["stack", "borrowed", "others", "log"] = "stack"
    """Whose its rows can be. A log's rows never hold up a deletion."""
    base: str = ""
    """The table it extends, under whose name others may refer to it."""
    elevated: bool = False
    """Writing it needs security_admin, and it may ignore a supplied sys_id."""
    may_need_elevation: bool = False
    """It is written in the elevated session where there is one, and otherwise tried without."""
    optional: bool = False
    """It may be absent or unreadable."""
    bulky: bool = False
    """A row can hold a hundred kilobytes, so fewer are read at a time."""
    loss: str = ""
    """What else is lost when a row is deleted."""
    cost: str = ""
    """What the instance's users may notice of a write."""

    @property
    def foreign(self) -> bool:
        return self.owner != "stack"

    @property
    def wants_elevation(self) -> bool:
        return self.elevated or self.may_need_elevation

    @cached_property
    def follows(self) -> set[str]:
        return {column.follows for column in self.columns.values() if column.follows}

    @cached_property
    def refs(self) -> dict[str, tuple[str, ...]]:
        return {name: column.to for name, column in self.columns.items() if column.to}

    @cached_property
    def computed(self) -> dict[str, str]:
        return {name: column.computed_from for name, column in self.columns.items() if column.computed_from}

    @cached_property
    def weak(self) -> frozenset[str]:
        return frozenset(name for name, column in self.columns.items() if column.weak)

    @cached_property
    def secrets(self) -> frozenset[str]:
        return frozenset(name for name, column in self.columns.items() if column.secret)

    @cached_property
    def destination(self) -> str:
        return next((name for name, column in self.columns.items() if column.destination), "")

    @cached_property
    def spawned(self) -> str:
        return next((name for name, column in self.columns.items() if column.spawned), "")

    def same(self, column: str, wanted: str, held: str) -> bool:
        if wanted == held:
            return True
        if meaning := self.columns.get(column, PLAIN).meaning:
            return meaning(wanted) == meaning(held)
        # The platform stores the text NULL as empty, and may rewrite line endings and trim the ends.
        wanted = "" if wanted == "NULL" else wanted.replace("\r\n", "\n")
        return held.replace("\r\n", "\n") in (wanted, wanted.strip())

    def is_open(self, record: Record) -> bool:
        return self.gate is not None and self.gate.is_open(record)


class Tables(dict[str, Table]):
    """Every table by name, with the links between them."""

    def __init__(
        self, kinds: Mapping[str, Iterable[Table]], roots: Mapping[str, Iterable[str]], dictionary: Dictionary
    ) -> None:
        """By kind, its tables, and those whose records stand for one of its entries.

        Several kinds may declare one table. The first says how it behaves, and the others add columns.
        """
        self.kinds: dict[str, list[str]] = defaultdict(list)
        self.roots = roots
        for kind, tables in kinds.items():
            for table in tables:
                self[table.name] = _joined(self.get(table.name, table), table)
                self.kinds[kind].append(table.name)
        self.referrers: dict[str, list[tuple[Table, str]]] = defaultdict(list)
        self.children: dict[str, list[Table]] = defaultdict(list)
        for table in self.values():
            for column, targets in table.refs.items():
                # Nothing can point anywhere through a column that this instance does not have.
                if dictionary.lacks(table.name, column):
                    continue
                for target in targets:
                    if column == table.parent.column:
                        self.children[target].append(table)
                    if column != table.parent.column or table.parent.key == "sys_id":
                        self.referrers[target].append((table, column))


def _joined(first: Table, second: Table) -> Table:
    if first is second:
        return first
    columns = dict(first.columns)
    for name, column in second.columns.items():
        known = columns.get(name, column)
        columns[name] = known._replace(
            to=tuple(dict.fromkeys((*known.to, *column.to))), tags={**known.tags, **column.tags}
        )
    return replace(first, columns=columns)
