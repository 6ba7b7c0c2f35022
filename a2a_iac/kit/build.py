"""What a kind is given to turn an entry into rows."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.cards.card import Card
from a2a_iac.cards.credential import Credential
from a2a_iac.engine.ids import resource_prefix, row_id
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Lookup, Ref, Row, Source, Value
from a2a_iac.engine.state import Survey
from a2a_iac.kit.markers import Column, Link, marked
from a2a_iac.kit.spec import Entry
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary

E = TypeVar("E", bound=Entry)
Other = TypeVar("Other", bound=Entry)


@dataclass
class Facts:
    """What was learned from outside the manifests and the instance, by address. A saved plan keeps it."""

    cards: dict[str, Card] = field(default_factory=dict)
    """The `endpoint` of each is the one to store."""
    endpoints: dict[str, str] = field(default_factory=dict)
    answering: set[str] = field(default_factory=set)
    """The entries whose URL was probed with success."""
    client_auths: dict[str, str] = field(default_factory=dict)
    """How each OAuth client will prove itself, which its records can decide where no key does."""
    card_urls: dict[str, str] = field(default_factory=dict)
    """The card that an entry fetches. With `--only`, those that tell this may not be in the plan."""
    timeouts: dict[str, float] = field(default_factory=dict)
    """Likewise, the seconds that a call through an entry may take."""
    names: dict[str, str] = field(default_factory=dict)
    """From cards that have arrived but are not judged yet. They only let a search start a round earlier."""
    accepted: set[tuple[str, Credential]] = field(default_factory=set, repr=False, compare=False)
    """Each URL with the credential that it let in, which apply need not try again. Never saved."""


class Context(NamedTuple):
    """One stack on one instance. `survey` holds what an earlier pass over the same entries found."""

    stack: str
    entries: Mapping[str, Entry]
    dictionary: Dictionary
    survey: Survey
    facts: Facts

    def at(self, spec: type[Other], key: str) -> "Build[Other]":
        return self.build(f"{spec.kind}.{key}")

    def build(self, address: str) -> "Build[Any]":
        return Build(self, address, self.entries[address])

    def every(self, spec: type[Other]) -> "list[Build[Other]]":
        return [self.build(address) for address in self.entries if kind_of(address) == spec.kind]


def first_address(address: str, entry: Entry) -> str:
    return f"{kind_of(address)}.{entry.moved_from}" if entry.moved_from else address


class _Declared(NamedTuple):
    """What an entry's fields say of one part, by column."""

    values: dict[str, Value]
    labels: dict[str, str]


class Build(Generic[E]):
    """One entry in its context. Each of its rows is a named part, from which the row's sys_id is derived."""

    def __init__(self, context: Context, address: str, entry: E) -> None:
        self.context, self.address, self.entry = context, address, entry
        self.prefix = resource_prefix(context.stack, first_address(address, entry))

    @property
    def key(self) -> str:
        return key_of(self.address)

    @property
    def dictionary(self) -> Dictionary:
        return self.context.dictionary

    @property
    def snapshot(self) -> Snapshot:
        return self.context.survey.live

    def id(self, part: str) -> str:
        name, retired = part + self.entry.part_suffix(), self.context.survey.retired.get(self.prefix, ())
        while (sys_id := row_id(self.prefix, name)) in retired:
            name += "#"
        return sys_id

    def live(self, part: str) -> Record:
        """The part's record; empty if it has none, and in the first pass."""
        return self.context.survey.bound.get(self.id(part), {})

    def found(self, row: Row) -> Record:
        return self.context.survey.bound.get(row.id, {})

    def adopted(self, root: str) -> bool:
        """Whether someone else made the resource's records, and so chose what no manifest key decides."""
        recorded = self.context.survey.ledger.get(self.prefix)
        taken = bool(self.entry.adopt) or bool(recorded and recorded.adopted)
        return taken and self.live(root).get("sys_id", self.id(root)) != self.id(root)

    def row(
        self,
        part: str,
        table: str,
        source: Source,
        values: Mapping[str, Value] = {},
        initial: Mapping[str, Value] = {},
        labels: Mapping[str, str] = {},
        **more: Any,
    ) -> Row:
        """A row with these values, and those of the fields whose `Column` names this part."""
        if declared := self._columns.get(part):
            values, labels = {**declared.values, **values}, {**declared.labels, **labels}
        return Row(table, self.id(part), source, dict(values), initial, labels, **more)

    @cached_property
    def _columns(self) -> dict[str, _Declared]:
        """By part."""
        found: dict[str, _Declared] = defaultdict(lambda: _Declared({}, {}))
        links = {path: link for path, _, link in marked(self.entry, Link)}
        for path, value, column in marked(self.entry, Column):
            found[column.part].labels[column.name] = ".".join(path)
            if (stored := self._stored(value, column, links.get(path))) is not None:
                found[column.part].values[column.name] = stored
        return found

    def _stored(self, value: Any, column: Column, link: Link | None) -> Value | None:
        if value is None:
            return {"empty": "", "key": self.key, "unmanaged": None}[column.unset]
        if link:
            # The part that stands for an entry is named after its kind.
            return Ref(self.context.build(f"{link.kind}.{value}").id(link.kind))
        return flag(value) if isinstance(value, bool) else column.stored.get(value, str(value))


@cache
def lookup(
    table: str,
    label: str,
    name: str,
    *,
    column: str = "name",
    fallback: str = "",
    also: tuple[str, ...] = (),
    optional: bool = False,
    hint: str = "",
) -> Row:
    """A record that is named in the manifests or ships with the platform, to be found on each instance."""
    identity = f"{table}:{name}:{'optional' if optional else 'needed'}"
    source = Lookup((column,), f'{label} "{name}"', also, fallback, hint)
    return Row(table, identity, source, initial={column: name}, optional=optional)


def name_of(row: Row) -> str:
    """The name that a lookup asks for."""
    return str(row.given(row.key[0]))


def fallback_of(row: Row) -> str:
    return row.source.fallback if isinstance(row.source, Lookup) else ""


def is_record_of(row: Row, record: Record) -> bool:
    """Whether a lookup means this record."""
    return record.get("sys_id") == fallback_of(row) or record.get(row.key[0]) == name_of(row)


def ref(row: Row | None) -> Value:
    return Ref(row.id) if row else ""


def flag(value: bool) -> str:
    return "true" if value else "false"
