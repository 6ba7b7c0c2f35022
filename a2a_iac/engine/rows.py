"""Desired state as plain values that can be saved in a plan."""

from dataclasses import dataclass, field
from typing import Literal

from a2a_iac.secrets import SecretRef


@dataclass(frozen=True, slots=True)
class Ref:
    """A column of another row, by that row's derived id; its real id may turn out to be another."""

    id: str
    column: str = "sys_id"
    guess: str = ""
    """What the platform is expected to fill in, shown until it has."""


Value = str | Ref


@dataclass(frozen=True, slots=True)
class SecretColumn:
    column: str
    ref: SecretRef
    label: str
    """Its key in the manifest."""
    scheme: str = ""


@dataclass(slots=True)
class Row:
    table: str
    id: str
    key: tuple[str, ...]
    """The columns that find it when its id does not. The first goes into the query."""
    values: dict[str, Value] = field(default_factory=dict)
    """Managed: a difference is repaired."""
    initial: dict[str, Value] = field(default_factory=dict)
    """Set at creation, then left alone."""
    tentative: dict[str, Value] = field(default_factory=dict)
    """Tried once, after the resource is created. The platform may decline."""
    secret: SecretColumn | None = None
    origin: Literal["own", "platform", "borrowed", "lookup"] = "own"
    """A platform row appears with its parent. A borrowed one is never deleted, a lookup only read."""
    optional: bool = False
    """Used where it exists, and never created."""
    unlike: tuple[str, ...] = ()
    """Records that match the key, and yet are not this row."""
    via: Ref | None = None
    """The column of another row that leads to this one."""
    filled: str = ""
    """Among several that match the key, those with a value in this column count."""
    made_with: str = ""
    """For a platform row that nothing links to its maker: the maker's id."""
    unique: dict[str, str] = field(default_factory=dict)
    """Beside the key, values that no other record may hold."""
    guards: tuple[str, ...] = ()
    """In a table with a gate: the rows that must be right before this one opens."""
    late: dict[str, str] = field(default_factory=dict)
    """Columns that are held back until the row of that id exists, and while the key changes."""
    awaits: dict[str, str] = field(default_factory=dict)
    """Values that a person has to bring about."""
    undo: dict[str, str] = field(default_factory=dict)
    """What a borrowed row is set to when its resource is removed."""
    fallback: str = ""
    """A lookup's well-known sys_id, used when the name finds nothing."""
    also: tuple[str, ...] = ()
    """Other names that a lookup may have."""
    label: str = ""
    hint: str = ""
    """What a person can do about a row that is not found, or about `awaits`."""

    def given(self, column: str) -> Value:
        return self.values[column] if column in self.values else self.initial[column]


@dataclass(frozen=True, slots=True)
class Resource:
    address: str
    first_address: str
    prefix: str
    rows: tuple[Row, ...] = ()
    """Each after those that it is found through. The first that is no lookup stands for the resource."""
    needs: tuple[str, ...] = ()
    protect: bool = False
    adopt: bool | str = False
    release: bool = False
    absent: bool = False

    @property
    def root(self) -> Row | None:
        return next((row for row in self.rows if row.origin != "lookup"), None)


@dataclass(frozen=True, slots=True)
class Goal:
    stack: str
    resources: tuple[Resource, ...]
    """Each after those that it needs."""
    spared: tuple[str, ...] = ()
    """The prefixes of declared resources that this run leaves out."""
    only: tuple[str, ...] = ()
    """If given, the only undeclared addresses that may be removed."""
