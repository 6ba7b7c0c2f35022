"""How the platform's tables behave, in the terms that the engine needs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from a2a_iac.servicenow.calls import Record


@dataclass(frozen=True)
class Gate:
    """A row that can be switched off while the rows that guard it are wrong."""

    closed: Mapping[str, str]
    """The values that switch it off. The first decides whether it is open."""
    rule: Literal["rule", "door", "pairing"]
    """A rule is born closed and stays open from then on. A door closes whenever a guard is missing, and
    opens only when its whole resource is right. A pairing closes while it and its guards would be
    half old and half new."""

    def is_open(self, values: Mapping[str, object]) -> bool:
        column, value = next(iter(self.closed.items()))
        return values.get(column) != value


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...] = ()
    """Read beside the references."""
    refs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The tables that each reference column can point into."""
    parent: str = ""
    """The reference to the row that these rows belong to."""
    parent_key: str = "sys_id"
    """The parent's column that the reference holds."""
    base: str = ""
    """The table it extends, under whose name others may refer to it."""
    weak: tuple[str, ...] = ()
    """Columns with weak evidence, or of later releases: written only where they exist."""
    secrets: tuple[str, ...] = ()
    destination: str = ""
    """The column that says where its secret, or those of its guards, are sent."""
    follows: Mapping[str, str] = field(default_factory=dict)
    """Columns that the platform computes, each with its source."""
    compare: Mapping[str, Callable[[str], object]] = field(default_factory=dict)
    """For columns that can spell one value in several ways."""
    gate: Gate | None = None
    made: bool = False
    """The platform inserts rows here by itself."""
    spawns: str = ""
    """A reference to a row that the platform made for this one."""
    cascades: bool = False
    """The platform deletes these rows with their parent."""
    exclusive: bool = False
    """The desired rows under a parent are all that it may have."""
    discards_id: bool = False
    elevated: bool = False
    optional: bool = False
    """It may be absent or unreadable."""
    foreign: bool = False
    """A stack never owns rows here."""
    loss: str = ""
    """What else is lost when a row is deleted."""

    def same(self, column: str, wanted: str, held: str) -> bool:
        if wanted == held:
            return True
        if column in self.compare:
            return self.compare[column](wanted) == self.compare[column](held)
        # The platform stores the text NULL as empty, and may rewrite line endings and trim the ends.
        wanted = "" if wanted == "NULL" else wanted.replace("\r\n", "\n")
        return held.replace("\r\n", "\n") in (wanted, wanted.strip())

    def is_open(self, record: Record) -> bool:
        return self.gate is not None and self.gate.is_open(record)


class Model(dict[str, Table]):
    def __init__(
        self,
        tables: Iterable[Table],
        kinds: Mapping[str, Iterable[str]],
        roots: Mapping[str, Iterable[str]],
        history: Iterable[str],
    ) -> None:
        """By kind of address, `kinds` gives its tables and `roots` those whose records stand for it.

        Rows in `history` never hold up a deletion.
        """
        super().__init__((table.name, table) for table in tables)
        self.kinds, self.roots, self.history = kinds, roots, frozenset(history)
        self.referrers: dict[str, list[tuple[Table, str]]] = defaultdict(list)
        self.children: dict[str, list[Table]] = defaultdict(list)
        for table in self.values():
            for column, targets in table.refs.items():
                for target in targets:
                    if column == table.parent:
                        self.children[target].append(table)
                    if column != table.parent or table.parent_key == "sys_id":
                        self.referrers[target].append((table, column))
