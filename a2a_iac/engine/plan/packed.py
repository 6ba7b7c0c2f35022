"""A plan shows each new card whole, so its lines would take as much memory again as all the cards do."""

import json
import zlib

_WORTH_PACKING = 20_000


class PackedLines:
    """A dataclass field that reads as a tuple of lines, and holds them compressed if they are long."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> tuple[str, ...]:
        held = () if instance is None else vars(instance)[self._name]
        return tuple(json.loads(zlib.decompress(held)) if isinstance(held, bytes) else held)

    def __set__(self, instance: object, lines: tuple[str, ...]) -> None:
        long = sum(map(len, lines)) > _WORTH_PACKING
        vars(instance)[self._name] = zlib.compress(json.dumps(lines).encode(), 1) if long else lines
