"""Text that the user did not write, such as a card's, is made to fit its column, and never refused."""

from collections.abc import Callable
from typing import NamedTuple

from a2a_iac.servicenow.dictionary import Dictionary

LONGEST_STRICT = 255
"""Columns up to this length cut text. Longer ones have been seen to keep more than their declared length."""
_LONGEST_TRIED = 65_535


class Limit(NamedTuple):
    length: int
    strict: bool
    """The column is known to cut. Otherwise the whole text is sent first, to see whether it is kept."""
    shorten: Callable[[str, int], str] | None = None
    """For text that a cut would break, such as JSON."""

    def value(self, text: str, held: str = "") -> str:
        """What to store for `text` in a column that holds `held` now."""
        if len(text) <= self.length or _plain(held) == _plain(text):
            return text
        # The instance may rewrite line endings, before it cuts or after.
        cuts = (text[: self.length], text.replace("\r\n", "\n")[: self.length])
        was_cut = bool(held) and _plain(held) in map(_plain, cuts)
        strict = self.strict or len(text) > _LONGEST_TRIED
        if self.shorten:
            short = self.shorten(text, self.length)
            return short if strict or was_cut or held == short else text
        if was_cut:
            return held
        return cuts[0] if strict else text


def limits_of(dictionary: Dictionary, table: str, *columns: str) -> dict[str, Limit]:
    """For a row's `limits`: those of these columns whose length the dictionary gives."""
    found = {name: dictionary.column(table, name) for name in columns}
    return {
        name: Limit(column.length, strict=column.length <= LONGEST_STRICT)
        for name, column in found.items()
        if column and column.length
    }


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
