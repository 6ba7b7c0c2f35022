"""Desired state: the rows that a resource should have."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

from a2a_iac.engine.limits import Limit
from a2a_iac.secrets import SecretRef


class Ref(NamedTuple):
    """A column of another row, named by that row's derived id. Its real sys_id may turn out to be another."""

    id: str
    column: str = "sys_id"
    guess: str = ""
    """What the platform is expected to fill in, shown until it has."""


Value = str | Ref


class Own(NamedTuple):
    """a2a-iac inserts the row. `key` finds it where its id does not, as when it is adopted."""

    key: tuple[str, ...]
    """The first of these columns goes into the query."""
    via: Ref | None = None
    """The column of another row that leads to this one, for a row whose key says too little."""
    unique: Mapping[str, str] = {}
    """Beside the key, values that no other record may hold."""
    filled: str = ""
    """Among several records that match the key, those with a value in this column count."""
    unlike: tuple[str, ...] = ()
    """The ids of records that match the key, and yet are not this row."""
    sort: str = ""
    """A record that differs in this column is another sort of thing, and cannot be adopted."""


class Generated(NamedTuple):
    """The platform inserts the row together with another. a2a-iac does so only if the platform did not."""

    key: tuple[str, ...] = ()
    via: Ref | None = None
    made_with: str = ""
    """The id of the row that it comes with, where no column links the two."""
    hint: str = ""
    """What a person can do if it does not turn up."""


class Borrowed(NamedTuple):
    """The row is someone else's: a few of its columns are written, and it is never deleted."""

    key: tuple[str, ...]
    undo: Mapping[str, str] = {}
    """What it is set to when its resource is removed."""


class Lookup(NamedTuple):
    """The row is only read, so that others can refer to it."""

    key: tuple[str, ...]
    label: str = ""
    also: tuple[str, ...] = ()
    """Other names that it may have."""
    fallback: str = ""
    """Its well-known sys_id, used when the name finds nothing."""
    hint: str = ""
    """What a person can do if it is not found."""


Source = Own | Generated | Borrowed | Lookup
_INSERTED = (Own, Generated)


class SecretColumn(NamedTuple):
    column: str
    ref: SecretRef
    label: str
    """Its key in the manifest."""
    scheme: str = ""
    admits: bool = False
    """Callers sign in with it, so a value that a person put in its place is held."""
    user: str = ""
    """If given, the secret is this user's password, and the two are stored as HTTP Basic sends them."""


class Template(NamedTuple):
    """A column that the platform fills at insert, and that has to be emptied."""

    column: str
    resembles: Callable[[str], bool]
    cure: str
    """What a person can do if the platform declines."""
    accepted: bool = False
    """It is tried once, and may then stay."""


class Later(NamedTuple):
    """Values that cannot go into the row's insert."""

    after: Mapping[str, str] = {}
    """Managed columns that are held back until the row of that id exists, and while the key changes."""
    tentative: Mapping[str, Value] = {}
    """Tried once, after the resource is created. The platform may decline."""
    awaited: Mapping[str, str] = {}
    """Values that a person has to bring about, by following `instruction`."""
    instruction: str = ""
    template: Template | None = None
    once_on: Mapping[str, str] = {}
    """By id, the gated rows that must be on before this one is inserted or, if it has a gate, switched on.

    Each has the words by which a plan names it.
    """
    last: bool = False
    """Writing the row slows the whole instance, so it waits until all else is done."""


AT_ONCE = Later()
_EMPTY: Mapping[str, Any] = MappingProxyType({})


def _none() -> Mapping[str, Any]:
    """One empty map serves all rows, of which a large stack has tens of thousands."""
    return _EMPTY


@dataclass(slots=True)
class Row:
    table: str
    id: str
    source: Source
    values: dict[str, Value] = field(default_factory=dict)
    """Managed: a difference is repaired."""
    initial: Mapping[str, Value] = field(default_factory=_none)
    """Set at creation, then left alone."""
    labels: Mapping[str, str] = field(default_factory=_none)
    """By column, the manifest key under which a plan shows its change."""
    secret: SecretColumn | None = None
    optional: bool = False
    """Used where it exists, and never created."""
    guards: tuple[str, ...] = ()
    """In a table with a gate: the rows that must be right before this one opens."""
    later: Later = AT_ONCE
    switch: str = ""
    """The column with which a person revokes the resource, by making it false. That is then held."""
    limits: Mapping[str, Limit] = field(default_factory=_none)
    """For the columns whose text may be shortened to fit."""
    defaults: Mapping[str, str] = field(default_factory=_none)
    """By column that an optional key sets, what it goes back to when that key is taken out."""
    unused_secrets: Mapping[str, tuple[str, ...]] = field(default_factory=_none)
    """By secret column that the entry leaves out, the columns whose change empties it in the same write."""

    @property
    def key(self) -> tuple[str, ...]:
        return self.source.key

    @property
    def via(self) -> Ref | None:
        return self.source.via if isinstance(self.source, _INSERTED) else None

    @property
    def unique(self) -> Mapping[str, str]:
        return self.source.unique if isinstance(self.source, Own) else {}

    @property
    def undo(self) -> Mapping[str, str]:
        return self.source.undo if isinstance(self.source, Borrowed) else {}

    @property
    def own(self) -> bool:
        return isinstance(self.source, Own)

    @property
    def written(self) -> bool:
        return not isinstance(self.source, Lookup)

    def given(self, column: str) -> Value:
        if column in self.unused_secrets:
            return ""
        value = self.values[column] if column in self.values else self.initial[column]
        if column in self.limits and isinstance(value, str):
            return self.limits[column].value(value)
        return value

    def overlong(self, values: Mapping[str, str]) -> set[str]:
        """The columns of these values that exceed their limit, and that the instance may cut."""
        return {column for column, limit in self.limits.items() if len(values.get(column, "")) > limit.length}


class Resource(NamedTuple):
    address: str
    first_address: str
    prefix: str
    rows: tuple[Row, ...] = ()
    """Each after those that it is found through."""
    needs: tuple[str, ...] = ()
    protect: bool = False
    labels: Mapping[str, str] = {}
    adopt: bool | str = False
    release: bool = False
    absent: bool = False

    @property
    def root(self) -> Row | None:
        """The row that stands for the resource: the first that is written."""
        for row in self.rows:
            if row.written:
                return row
        return None

    @property
    def host(self) -> Row | None:
        """The root, if that is someone else's record which the resource only adds rows to."""
        root = self.root
        return root if root and isinstance(root.source, Borrowed) and not root.values else None

    @property
    def managed_rows(self) -> tuple[Row, ...]:
        """A released resource keeps its rows only so that others can still refer to them."""
        return () if self.release else self.rows


class Goal(NamedTuple):
    stack: str
    resources: tuple[Resource, ...]
    """Each after those that it needs."""
    spared: tuple[str, ...] = ()
    """The prefixes of declared resources that this run leaves out."""
    only: tuple[str, ...] = ()
    """If given, the only undeclared addresses that may be removed."""
