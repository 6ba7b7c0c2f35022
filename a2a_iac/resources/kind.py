"""What a kind of resource is given, and what it provides."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from a2a_iac.engine.ids import resource_prefix, row_id
from a2a_iac.engine.rows import Ref, Row
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.engine.standing import Survey
from a2a_iac.findings import Finding
from a2a_iac.manifest.models import SECTIONS, Entry, Stack
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary

if TYPE_CHECKING:
    from a2a_iac.cards.card import Card

KEEP = {"keep": True}


@dataclass
class Facts:
    """What the agents themselves said."""

    cards: dict[str, "Card"] = field(default_factory=dict)
    """By agent key. Its `endpoint` is the one to store."""
    names: dict[str, str] = field(default_factory=dict)
    """By agent key, from cards that have arrived but are not judged yet."""
    endpoints: dict[str, str] = field(default_factory=dict)
    """By alias key."""
    answering: set[str] = field(default_factory=set)
    """The callbacks whose URL was probed with success."""


def first_address(address: str, entry: Entry | None) -> str:
    return f"{address.partition('.')[0]}.{entry.moved_from}" if entry and entry.moved_from else address


@dataclass(frozen=True)
class Build:
    """The surroundings of one entry. `survey` holds what an earlier, rougher pass found."""

    stack: Stack
    dictionary: Dictionary
    survey: Survey
    facts: Facts
    address: str

    @property
    def key(self) -> str:
        return self.address.partition(".")[2]

    @property
    def entry(self) -> Entry | None:
        section = SECTIONS.get(self.address.partition(".")[0])
        return getattr(self.stack, section).get(self.key) if section else None

    @property
    def prefix(self) -> str:
        return resource_prefix(self.stack.stack, first_address(self.address, self.entry))

    def of(self, address: str) -> "Build":
        return Build(self.stack, self.dictionary, self.survey, self.facts, address)

    def id(self, part: str) -> str:
        return row_id(self.prefix, part)

    def live(self, part: str) -> Record:
        return self.survey.bound.get(self.id(part), {})

    def adopted(self, root: str) -> bool:
        """Whether someone else made the resource's records, and so chose what no manifest key decides."""
        entry, recorded = self.entry, self.survey.ledger.get(self.prefix)
        taken = bool(entry and entry.adopt) or bool(recorded and recorded.adopted)
        return taken and self.live(root).get("sys_id", self.id(root)) != self.id(root)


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
    return Row(
        table,
        identity,
        (column,),
        initial={column: name},
        origin="lookup",
        fallback=fallback,
        also=also,
        optional=optional,
        label=f'{label} "{name}"',
        hint=hint,
    )


def ref(row: Row | None) -> Ref | str:
    return Ref(row.id) if row else ""


def flag(value: bool) -> str:
    return "true" if value else "false"


@dataclass(frozen=True)
class View:
    live: Snapshot
    key: Callable[[str, Record], str]
    """The manifest key for a kind's root record."""


@dataclass(frozen=True)
class Kind:
    name: str
    tables: tuple[str, ...]
    """Those that its rows can be in, the root's first."""
    rows: Callable[[Build, Any], list[Row]]
    read: Callable[[View, Record], dict[str, Any]]
    """The entry that a root record and its surroundings amount to. Secrets read as {keep: true}."""
    check: Callable[[Build, Any], Iterable[Finding]] = lambda _build, _entry: ()
    """Findings that need the instance."""
    root_count: int = 1

    @property
    def roots(self) -> tuple[str, ...]:
        return self.tables[: self.root_count]
