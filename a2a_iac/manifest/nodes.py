"""A YAML value with its place. Scalars stay text: only the models know which are booleans."""

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from a2a_iac.findings import Finding
from a2a_iac.manifest.limits import VALUE_SIZE


class Node(NamedTuple):
    value: "str | dict[str, Node] | list[Node] | Finding | None"
    """A Finding stands for a value that could not be made. It is reported only if the value is used."""
    place: str
    size: int = VALUE_SIZE
    """With shared nodes counted each time, so an expansion is measured without being made."""
    height: int = 0
    templated: bool = False
    plain: bool = False
    """Typed without quotes. For a null: spelled out, not just left empty."""
    key_places: Mapping[str, str] = MappingProxyType({})

    @property
    def children(self) -> Mapping[str, "Node"]:
        return self.value if isinstance(self.value, dict) else {}

    def text_at(self, key: str) -> str | None:
        child = self.children.get(key)
        return child.value if child and isinstance(child.value, str) else None

    def listed_at(self, key: str) -> list["Node"]:
        """The items under a key, where one value may stand for a list of one."""
        child = self.children.get(key)
        if child is None or child.value is None:
            return []
        return child.value if isinstance(child.value, list) else [child]

    def nearest(self, path: Iterable[str | int]) -> "Node":
        """The node at a path, or the last one on the way to it."""
        node = self
        for step in path:
            if isinstance(step, int):
                node = node.value[step] if isinstance(node.value, list) else node
            elif step in node.children:
                node = node.children[step]
            else:
                break
        return node

    def texts(self) -> Iterator["Node"]:
        """Every single value under it."""
        if isinstance(self.value, str):
            yield self
        for child in self.value if isinstance(self.value, list) else self.children.values():
            yield from child.texts()

    def data(self) -> Any:
        """Plain values. A key with no value is left out, so that it takes its default."""
        if isinstance(self.value, dict):
            return {key: child.data() for key, child in self.value.items() if child.value is not None}
        if isinstance(self.value, list):
            return [child.data() for child in self.value]
        return self.value


def text(value: str, place: str, templated: bool = False, plain: bool = False) -> Node:
    return Node(value, place, VALUE_SIZE + len(value), 0, templated, plain)


def sequence(items: Iterable[Node], place: str) -> Node:
    kept = [item for item in items if item.value is not None]
    size, height, templated = _measure(kept)
    return Node(kept, place, size, height, templated)


def mapping(children: dict[str, Node], place: str, key_places: Mapping[str, str]) -> Node:
    size, height, templated = _measure(children.values())
    return Node(children, place, size + sum(map(len, children)), height, templated, False, key_places)


def _measure(children: Iterable[Node]) -> tuple[int, int, bool]:
    size, height, templated = VALUE_SIZE, 0, False
    for child in children:
        size += child.size
        templated |= child.templated
        if child.height > height:
            height = child.height
    return size, height + 1, templated
