"""Records read back as the entry that they amount to."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar, cast, get_args

from a2a_iac.addresses import kind_of
from a2a_iac.cards.card import Card
from a2a_iac.engine.ids import MARK, RESOURCE_DIGITS
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kit.build import E, flag
from a2a_iac.kit.markers import Column, Link, fields_with
from a2a_iac.kit.spec import Entry, Model, Secret
from a2a_iac.servicenow.calls import Record

M = TypeVar("M", bound=Model)
Parts = Mapping[str, Record | None]


@dataclass(frozen=True)
class Reading(Generic[E]):
    entry: E
    """Not validated: a field whose record is missing is None, and a secret is {keep: true}."""
    records: Parts
    """By part."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """By label, what no field of the entry holds."""
    inline: Mapping[str, Entry | Sequence[Entry]] = field(default_factory=dict)
    """By field, the linked entries that have no records of their own."""
    card: Card | None = None
    gaps: tuple[str, ...] = ()
    """Why no valid entry says all of this."""


class View(NamedTuple):
    live: Snapshot
    key: Callable[[str, Record], str]
    """The manifest key for a kind's root record."""
    address: Callable[[Record], str] = lambda record: ""
    """The address of the entry that a record is known to belong to."""
    is_others: Callable[[Record], bool] = lambda record: False
    """Whether a record is known to be someone else's: another stack's, or one that an entry only adds to."""
    managed: Collection[str] = ()
    """The ids of the records that a plan is about. Of several that could be read, these are, on or off."""

    def is_apart(self, kind: str, record: Record, user: Record) -> bool:
        """Whether a record stands for an entry of this kind, and is no part of the one that uses it."""
        if owner := self.address(record):
            return kind_of(owner) == kind
        # All that a2a-iac makes for one entry has ids that start alike.
        ours = user["sys_id"].startswith(MARK)
        return ours and not record["sys_id"].startswith(user["sys_id"][:RESOURCE_DIGITS])

    def read(self, spec: type[M], records: Parts, **more: Any) -> M:
        """The model with each field that has a `Column` read from its part's record, and the fields given."""
        links = dict(fields_with(spec, Link))
        values: dict[str, Any] = {
            name: None for name, info in spec.model_fields.items() if info.is_required()
        }
        for name, column in fields_with(spec, Column):
            record = records.get(column.part)
            if record is None:
                values[name] = None
            elif name in links:
                values[name] = self._linked(links[name].kind, record.get(column.name))
            else:
                values[name] = _value(spec, name, column, record.get(column.name, ""))
        return cast(M, spec.model_construct(**(values | more)))

    def _linked(self, kind: str, sys_id: str | None) -> str | None:
        found = [self.live.get(table, sys_id) for table in self.live.tables.roots[kind]]
        return next((self.key(kind, record) for record in found if record), None)


def _value(spec: type[Model], name: str, column: Column, text: str) -> Any:
    info = spec.model_fields[name]
    if info.annotation is bool:
        return text == "true"
    if not text and info.default is None:
        return None
    if int in (info.annotation, *get_args(info.annotation)) and text.removeprefix("-").isdecimal():
        return int(text)
    return next((choice for choice, stored in column.stored.items() if stored == text), text)


def words(reading: Reading[Any]) -> dict[str, str]:
    """Each value as a plan shows it, under the manifest's key."""
    return dict(_flat(reading.entry, "")) | {label: text for label, text in reading.texts.items() if text}


def _flat(model: Model, within: str) -> Iterator[tuple[str, str]]:
    for name in type(model).model_fields:
        value = getattr(model, name, None)
        if name not in model.model_fields_set or value in (None, "", []) or isinstance(value, Secret):
            continue
        if isinstance(value, Model):
            yield from _flat(value, f"{within}{name}.")
        elif isinstance(value, list):
            yield within + name, ", ".join(map(str, value))
        else:
            yield within + name, flag(value) if isinstance(value, bool) else str(value)
