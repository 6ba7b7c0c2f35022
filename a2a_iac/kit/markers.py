"""What a field of an entry means, declared once beside its type: `Annotated[Name, Link("alias")]`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from a2a_iac.kit.spec import Entry, Model, nested_in
from a2a_iac.kit.values import KEY, chosen

Marker = TypeVar("Marker")
Path = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Column:
    """The field is stored in a column. Its write, its read-back and its label in a plan follow from this."""

    part: str
    """Which of the entry's rows, as named in `Build.row`."""
    name: str
    stored: Mapping[str, str] = field(default_factory=dict)
    """How each choice is spelled in the column, where that differs."""
    unset: Literal["empty", "key", "unmanaged"] = "empty"
    """What the column gets when the field is left out: nothing, the entry's key, or no attention."""


@dataclass(frozen=True)
class Link:
    """The field holds the key of another entry, or a list of them.

    Reference checks, the order of writes, `--only` and what an export brings along follow from this.
    """

    kind: str
    inline: bool = False
    """The entry may be written in place of its key."""
    complete_with: tuple[str, ...] = ()
    """An override that puts a map in place of a key must have one of these, or it is taken for a mistake."""
    shares_ignore: bool = False
    """A finding about this entry may as well be accepted on the linked one."""
    or_value: bool = False
    """A map, or the word `none`, is a value of the field's own type, and only other text is a key."""


@dataclass(frozen=True)
class Unique:
    """The instance tells records of the kind apart by this field, so no two entries may share its value."""

    label: str
    spelling: Callable[[str], str] = str.casefold


@dataclass(frozen=True)
class Called:
    """The field is a URL that the instance calls."""

    what: str
    """How a message names it: "the card URL"."""
    endpoint: bool = False
    """Requests or results go there, so two environments should not share it."""
    routed: bool = False
    """It may be private if the calls to it start behind the firewall."""


_FIELDS: dict[tuple[type, type], list[tuple[str, Any]]] = {}


def fields_with(model: type[Model], marker: type[Marker]) -> list[tuple[str, Marker]]:
    if (model, marker) not in _FIELDS:
        marks = [(name, each) for name, info in model.model_fields.items() for each in info.metadata]
        _FIELDS[model, marker] = [(name, each) for name, each in marks if isinstance(each, marker)]
    return _FIELDS[model, marker]


def marked(model: Model, marker: type[Marker], path: Path = ()) -> Iterator[tuple[Path, Any, Marker]]:
    """The path, value and marker of each field that has one, at any depth."""
    for name, each in fields_with(type(model), marker):
        yield (*path, name), getattr(model, name, None), each
    for name, value in nested_in(model):
        yield from marked(value, marker, (*path, name))


def is_key(value: Any) -> bool:
    """Whether this is a key, in a field whose link has `or_value`."""
    return isinstance(value, str) and bool(KEY.fullmatch(value)) and not chosen(value, ["none"])


def links_of(entry: Entry) -> Iterator[tuple[str, Link]]:
    """The address of each entry that this one names."""
    for name, link in fields_with(type(entry), Link):
        value = getattr(entry, name, None)
        for key in value if isinstance(value, list) else [value]:
            if isinstance(key, str):
                yield f"{link.kind}.{key}", link


def needs_of(entry: Entry) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*(address for address, _ in links_of(entry)), *entry.implied()]))
