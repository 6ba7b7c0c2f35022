"""Turn "this column has one of these values" into encoded queries in which no value can act as syntax."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import quote

from a2a_iac.servicenow.calls import Call, Record

PAGE = 1000
# The instance answers 414 above about 8,192 bytes; the rest is for the path and the column list.
_TERM_BYTES = 5000
# Nothing reliably escapes these, and the instance evaluates `javascript:`.
_SYNTAX = re.compile(r"[\^,\x00-\x1f\x7f]|javascript\s*:|^\s|\s$", re.IGNORECASE)


class Form(IntEnum):
    """How a query is put. Where a query ACL refuses one form, the next asks for less of the instance."""

    SORTED = 0
    UNSORTED = 1
    UNFILTERED = 2


class Query(NamedTuple):
    table: str
    column: str
    values: tuple[str, ...]
    fields: tuple[str, ...]
    """Empty for every column."""
    prefix: bool = False
    newest: int = 0
    """Read only so many of the latest rows."""
    optional: bool = False
    """If the instance keeps failing on it, that is a gap in its answer, and not the end of the run."""
    bulky: bool = False
    """Its rows may be large, so its pages are short until that is known not to be so."""

    def terms(self) -> Iterator[str]:
        if self.prefix:
            for value in self.values:
                yield f"{self.column}STARTSWITH{value}" if value else f"{self.column}ISNOTEMPTY"
            return
        chunk: list[str] = []
        size = 0
        for value in self.values:
            plain = value.isascii() and value.isalnum()
            if not plain and _SYNTAX.search(value):
                # Ask more widely, by the longest harmless piece; `keeps` narrows it again.
                piece = max((piece.strip() for piece in _SYNTAX.split(value)), key=len)
                yield f"{self.column}LIKE{piece[:100]}" if piece else f"{self.column}ISNOTEMPTY"
                continue
            cost = 3 + (len(value) if plain else len(quote(value, safe="")))
            if chunk and size + cost > _TERM_BYTES:
                yield f"{self.column}IN{','.join(chunk)}"
                chunk, size = [], 0
            chunk.append(value)
            size += cost
        if chunk:
            yield f"{self.column}IN{','.join(chunk)}"

    def page(self, term: str, offset: int, size: int, form: Form) -> Call:
        order = "ORDERBYDESCsys_created_on" if self.newest else "ORDERBYsys_id"
        text = {Form.SORTED: f"{term}^{order}", Form.UNSORTED: term, Form.UNFILTERED: ""}[form]
        limit = self.newest if self.newest and form == Form.SORTED else size
        url = (
            f"/api/now/table/{self.table}?sysparm_query={quote(text, safe='')}"
            f"&sysparm_limit={limit}&sysparm_offset={offset}"
            "&sysparm_exclude_reference_link=true&sysparm_suppress_pagination_header=true"
        )
        fields = ",".join(dict.fromkeys(("sys_id", self.column, *self.fields)))
        if self.fields:
            url += f"&sysparm_fields={quote(fields, safe=',')}"
        return Call("GET", url, optional=self.optional, bulky=self.bulky and size < PAGE)

    def keeps(self, records: list[Record]) -> list[Record]:
        """The instance drops a filter that it does not understand, so apply it again. Case is ignored."""
        wanted = {value.casefold() for value in self.values}
        if self.prefix:
            starts = tuple(wanted)
            return [record for record in records if record.get(self.column, "").casefold().startswith(starts)]
        return [record for record in records if record.get(self.column, "").casefold() in wanted]


@dataclass
class Answer:
    records: list[Record] = field(default_factory=list)
    no_table: bool = False
    gap: str = ""
    """Why the records may not be all that there are: a refusal, hidden rows or a hidden column."""
    form: Form = Form.SORTED
    """The plainest form that it took to get an answer."""
    unsure: bool = False
    """The gap is only that a table which had to be read whole hides rows, which may or may not match."""

    @property
    def refused(self) -> bool:
        return self.gap.startswith("HTTP")
