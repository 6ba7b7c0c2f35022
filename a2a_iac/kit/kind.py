"""All that the rest of the program knows about a kind. A required member that is left out fails at import."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Row
from a2a_iac.engine.tables import Table
from a2a_iac.findings import Finding, error
from a2a_iac.kit.access import NOBODY, Access, Switch
from a2a_iac.kit.build import Build, Context, E, Facts
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.doctor import Answers, Check, Scratch
from a2a_iac.kit.export import Export
from a2a_iac.kit.inventory import Profile
from a2a_iac.kit.listing import AgentLine, AgentStatus
from a2a_iac.kit.reading import Reading, View
from a2a_iac.kit.spec import Entry, Model
from a2a_iac.kit.trial import Attempt, Job, Pending
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary


class Remark(NamedTuple):
    finding: Finding
    path: tuple[str, ...] = ()
    """The key inside the entry that it is about."""


def mistake(message: str, hint: str, *path: str) -> Remark:
    return Remark(error("manifest", message, hint), path)


class Manifests(NamedTuple):
    root: Path
    entries: Mapping[str, Entry]


class Starter(NamedTuple):
    """What `init` writes."""

    key: str
    entry: dict[str, Any]
    preamble: dict[str, Any]
    """The other sections that a new stack needs for it."""
    findings: list[Finding]
    files: Mapping[str, str] = {}
    """Other files that the entry names, by their path in the manifest directory."""


class FollowUp(NamedTuple):
    """Something that only a person can do, once an entry's records are there."""

    finding: Finding
    waits: bool
    """Nothing works until it is done."""


def nothing(*_: object) -> tuple[()]:
    """For a kind that has no checks of some sort, or no switches."""
    return ()


def nobody(*_: object) -> Access:
    """For a kind that lets no caller in."""
    return NOBODY


class Discovery(NamedTuple):
    """What a kind goes on to ask the outside world, as the instance's records come in."""

    decide: Callable[[Context, Sequence[str]], list[Finding]]
    """Given what is deployed and the chosen addresses, it fills in the context's facts."""
    begin: Callable[[Context, Container[str]], object] = nothing
    """Called a round earlier, with the addresses that are known to have no records."""


@dataclass(frozen=True, kw_only=True)
class Section(Generic[E]):
    """A section of the manifests. One that is not a `Kind` has no records: its users get rows for it."""

    spec: type[E]
    section: str
    about: str
    check: Callable[[E, Manifests], Iterable[Remark]]
    """What can be told of a valid entry with no network and no secret."""
    fixed_keys: type[Model] | None = None
    """For a section whose keys are not the user's choice: its model. Each key is then a `Setting`."""

    @property
    def name(self) -> str:
        return self.spec.kind

    @property
    def stands_alone(self) -> bool:
        """Whether its entries matter in themselves, and not only for those that link to them."""
        return "environments" in self.spec.model_fields


@dataclass(frozen=True, kw_only=True)
class Kind(Section[E]):
    tables: Callable[[Dictionary], Iterable[Table]]
    """Every table that its rows or its read-back touch."""
    roots: tuple[str, ...]
    """The tables whose records can stand for an entry."""
    rows: Callable[[Build[E]], list[Row]]
    """The first row that is not a lookup is the root."""
    read: Callable[[View, Record], Reading[E]]
    find_all: Callable[[Snapshot], list[Record]]
    """The root of each one on an instance, whoever made it."""
    headline: Callable[[Reading[E]], Iterable[str]]
    """The few facts beside its address in a plan."""
    admits: Callable[[Snapshot, Record], Access]
    check_instance: Callable[[Build[E]], Iterable[Finding]]
    export: Callable[[Export, str, E], E]
    """The entry at an address as a person would write it, once all the others are gathered."""
    doctor: Callable[[Snapshot], Iterable[Check]]

    essential: bool = False
    """An instance that lacks its tables is of no use, so `doctor` reports that as an error."""
    borrows: bool = False
    """Its root is someone else's record, so only the ledger shows that a stack has it."""
    check_changes: Callable[[Context], Iterable[Finding]] = nothing
    """What the plan's edits, of any kind, do to this kind's records. Asked even if no entry has this kind."""
    switches: Callable[[Snapshot, Record], Iterable[Switch]] = nothing
    """What turns a root off."""
    named: Callable[[Snapshot, str], list[Record]] | None = None
    """For `disable` and `enable`: the roots that have this name in Studio, or this sys_id."""
    name_of: Callable[[Snapshot, Record], str] = lambda live, root: root.get("name", "")
    on_delete: str = ""
    """What a plan says when an entry is removed, where "deleted" would mislead."""
    discover: Callable[[Mapping[str, Entry], Facts, Caller], Discovery] | None = None
    """Starts to ask the outside world, while the instance is being read."""
    verify: Callable[[Context, Sequence[str], Caller], Iterable[Job]] | None = None
    """The calls that test the chosen addresses."""
    try_credentials: Callable[[Pending, Caller], Iterable[Attempt]] | None = None
    """The calls that try what is new, before apply stores it."""
    follow_up: Callable[[Build[E]], Iterable[FollowUp]] = lambda build: ()
    """Asked at plan, and again when apply has written."""
    endpoint: Callable[[Snapshot, Record], str] = lambda live, root: ""
    """The URL that the instance calls for it."""
    drawn: Callable[[Build[E]], AgentLine | None] | None = None
    """Its place in the picture of a plan."""
    status: Callable[[Reading[E], str], AgentStatus] | None = None
    """Its line among the agents of `status`, given the instance's URL."""
    profile: Callable[[View, Record, str], Profile] | None = None
    """What `inventory` says of a root, given the instance's URL. Any of its columns may be missing."""
    find_listed: Callable[[Snapshot], list[Record]] | None = None
    """The roots that `inventory` lists, where that is more than `find_all`: those that no entry can be."""
    workflows_of: Callable[[Snapshot, str], Iterable[str]] = nothing
    """The names of this kind's roots that have an agent, given by its sys_id, as a member."""
    starter: Callable[[str | None], Starter] | None = None
    """A first entry, from a card if one is given."""
    write_test: Callable[[Scratch], Answers] | None = None

    def table_of(self, live: Snapshot, root: Record) -> str:
        return next(table for table in self.roots if live.held(table, root["sys_id"]))
