"""A plan shows each new card whole, so its lines would take as much memory again as all the cards do."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

_WORTH_PACKING = 20_000


class _Packed(Sequence[str]):
    def __init__(self, lines: Sequence[str]) -> None:
        self._count, self._data = len(lines), zlib.compress(json.dumps(lines).encode(), 1)

    def _lines(self) -> tuple[str, ...]:
        return tuple(json.loads(zlib.decompress(self._data)))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines())

    def __getitem__(self, index: Any) -> Any:
        return self._lines()[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | _Packed) and self._lines() == tuple(other)

    def __repr__(self) -> str:
        return repr(self._lines())


def packed(lines: Iterable[str]) -> Sequence[str]:
    """The same lines, held compressed if they are long."""
    whole = tuple(lines)
    return _Packed(whole) if sum(map(len, whole)) > _WORTH_PACKING else whole
