"""Decide for each column whether its value would reach another instance, and how."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from pydantic import TypeAdapter, ValidationError

from a2a_iac.commands.columns.cell import HIDDEN, NOT_READ, WITHHELD, Cell, Verdict, why_withheld
from a2a_iac.commands.columns.records import Paired
from a2a_iac.commands.extra import SYS_ID, decided, name_column, read_names_of, target_of
from a2a_iac.engine.ids import RESOURCE_DIGITS, part_of
from a2a_iac.engine.rows import Borrowed, Ref, Resource, Row, Value
from a2a_iac.kit.values import ColumnValue, Identifier
from a2a_iac.servicenow.calls import Record

_PLACEMENT = {"sys_scope": "global", "sys_domain": "global", "sys_overrides": ""}
"""The system columns that say something of a record. The others are audit columns."""
_COPIED = ("instructions", "condition")


def cells(paired: Paired) -> dict[str, list[Cell]]:
    """By address."""
    live = paired.survey.live
    targets = {
        target_of(paired.dictionary, live.tables[table], column)
        for (table, _), record in paired.whole.items()
        for column, text in record.items()
        if text and not column.startswith("sys_")
    }
    read_names_of(live, targets - {""})
    ours = {sys_id for _, sys_id in paired.whole}
    return live.settle(lambda: {each.address: list(_of(paired, each, ours)) for each in paired.resources})


def _of(paired: Paired, resource: Resource, ours: set[str]) -> Iterator[Cell]:
    by_table = defaultdict(list)
    for row in resource.rows:
        if row.written and not isinstance(row.source, Borrowed):
            by_table[row.table].append(row)
    for name, rows in by_table.items():
        taken = decided(paired.survey.live.tables[name], rows)
        found = [cell for row in rows for cell in _of_row(paired, row, taken, ours)]
        values = defaultdict(set)
        for cell in found:
            values[cell.column].add(cell.theirs)
        for cell in found:
            if cell.verdict == "extra" and len(values[cell.column]) > 1:
                why = "`extra` would set it on each of the entry's rows in that table, and they differ"
                yield cell._replace(verdict="lost", why=why)
            else:
                yield cell


def _of_row(paired: Paired, row: Row, taken: set[str], ours: set[str]) -> Iterator[Cell]:
    table, record, part = paired.survey.live.tables[row.table], paired.record(row), part_of(row.id)
    if not record:
        if not row.optional:
            yield Cell(row.table, part, "*", "(no record)", "(a record)", "own", "a2a-iac adds it")
        return
    # Of a record that the platform keeps for itself, such as a version, only what a2a-iac writes counts.
    columns = [*row.values, *_afterwards(row)] if table.foreign else sorted(record)
    for column in columns:
        audit = column.startswith("sys_") and column not in _PLACEMENT and column not in row.values
        if column in record and not audit:
            yield _cell(paired, row, record, column, taken, ours)
    if table.foreign:
        yield from _unlike_its_root(paired, row, record)
        return
    listed = paired.dictionary.tables.get(row.table, {})
    for column in sorted(listed.keys() - record.keys() - table.secrets):
        if not column.startswith("sys_"):
            yield Cell(row.table, part, column, HIDDEN, "", "lost", "this account cannot read it")
    if (row.table, record["sys_id"]) not in paired.whole:
        yield Cell(row.table, part, "*", NOT_READ, "", "lost", "the record could not be read whole")
    elif table.secrets and row.table not in paired.dictionary.whole:
        why = "without the dictionary, its other columns cannot be read apart from its secret"
        yield Cell(row.table, part, "*", NOT_READ, "", "lost", why)


def _unlike_its_root(paired: Paired, row: Row, record: Record) -> Iterator[Cell]:
    """The platform copies columns from an agent to its version. One that differs was changed there alone."""
    root = paired.survey.states[row.id[:RESOURCE_DIGITS]].resource.root
    original, table = paired.record(root) if root else {}, paired.survey.live.tables[row.table]
    for column in _COPIED:
        held = record.get(column, "")
        if held and column in original and held != original[column]:
            texts = [held, original[column]]
            if any(why_withheld(paired.dictionary, table, column, text, known=True) for text in texts):
                texts = [WITHHELD, ""]
            why = "the platform keeps that record, and it differs from the main one"
            yield Cell(row.table, part_of(row.id), column, texts[0], texts[1], "lost", why)


def _afterwards(row: Row) -> dict[str, Value]:
    """What is written once the record exists."""
    template = row.later.template
    return {**row.later.tentative, **({template.column: ""} if template else {})}


def _cell(paired: Paired, row: Row, record: Record, column: str, taken: set[str], ours: set[str]) -> Cell:
    table, held = paired.survey.live.tables[row.table], record[column]
    given = {**row.initial, **_afterwards(row), **row.values}
    default = _PLACEMENT.get(column, paired.defaults[row.table].values.get(column, ""))
    wanted = (paired.survey.now(given[column]) or "") if column in given else default
    target = "" if column in _PLACEMENT else target_of(paired.dictionary, table, column)
    known = column in given or column in table.columns or column in _PLACEMENT or bool(target)
    secret = why_withheld(paired.dictionary, table, column, held, known=known)
    verdict: Verdict = "same"
    why = ""
    if not (table.same(column, wanted, held) or {wanted, held} == {"", "false"}):
        verdict, why = _verdict(paired, row, record, column, taken)
    if verdict == "extra":
        why = secret or _obstacle(paired, column, held, target, ours)
        verdict = "lost" if why else "extra"
    if column in given and column in taken and verdict == "same":
        # Its name would cost a read, and nobody is shown it.
        target = ""
    if secret:
        held, wanted = WITHHELD, ""
    elif target:
        held, wanted = _name(paired, target, held) or held, _name(paired, target, wanted) or wanted
    return Cell(row.table, part_of(row.id), column, held, wanted, verdict, why, column in given)


def _verdict(paired: Paired, row: Row, record: Record, column: str, taken: set[str]) -> tuple[Verdict, str]:
    """For a value that is not the one which an apply would leave."""
    table, defaults, held = paired.survey.live.tables[row.table], paired.defaults[row.table], record[column]
    written = column in row.values or column in row.initial
    if not held and (written or column in _PLACEMENT or column in _afterwards(row)):
        return "own", "it is empty here"
    if column in _PLACEMENT:
        return "lost", "a2a-iac creates its records in the global scope and domain"
    if column == "name" and column not in row.values:
        return ("own", "it is only a label") if written else ("derived", "")
    if table.foreign or column in row.later.awaited or isinstance(row.later.tentative.get(column), Ref):
        return "own", "the platform keeps it"
    # The platform links the records of one entry. A link to another entry's, such as `parent`, is a person's.
    state = paired.survey.states[row.id[:RESOURCE_DIGITS]]
    linked = any((target, held) in state.owned for target in table.refs.get(column, ()))
    if not written and (linked or defaults.derived(record, column) or column in table.computed):
        return "derived", ""
    if (template := row.later.template) and column == template.column and template.resembles(held):
        return "own", "it is the platform's template"
    if column in taken:
        return "lost", "a2a-iac decides it"
    if not written and _looks_generated(paired, row.table, column):
        return "own", "the platform seems to fill it"
    if column in defaults.read_only:
        return "lost", "it is read-only"
    return "extra", ""


def _looks_generated(paired: Paired, table: str, column: str) -> bool:
    """Each release has derived columns that are not known here by name. The dictionary gives them away."""
    if column.startswith(("u_", "x_")):
        return False
    defaults, listed = paired.defaults[table], paired.dictionary.column(table, column)
    scripted = defaults.values.get(column, "").startswith("javascript:")
    timestamp = listed is not None and listed.type == "glide_date_time" and column != "expires"
    return scripted or timestamp or column in defaults.read_only


def _obstacle(paired: Paired, column: str, held: str, target: str, ours: set[str]) -> str:
    """Why `extra` cannot hold a value; empty if it can."""
    live = paired.survey.live
    if not ours.isdisjoint(re.findall("[0-9a-f]{32}", held)):
        return "it points to an exported record, which a new instance does not have yet"
    if target and held not in ("", "global"):
        name = _name(paired, target, held)
        if not name or SYS_ID.fullmatch(name):
            return f"its record in {target} has no name that this account can read"
        if len(live.find(target, name_column(target), name)) > 1:
            return f"several records in {target} have that name"
        held = name
    elif re.fullmatch("[0-9a-f]{32}(,[0-9a-f]{32})*", held):
        return "it holds a sys_id, which another instance may not have"
    elif held.startswith(f"{live.client.url}/"):
        return "it is an address on this instance"
    with suppress(ValidationError):
        if _adapter().validate_python({column: held})[column] == held:
            return ""
    return "a manifest cannot hold it"


@cache
def _adapter() -> TypeAdapter[dict[str, str]]:
    return TypeAdapter(dict[Identifier, ColumnValue])


def _name(paired: Paired, target: str, sys_id: str) -> str:
    live = paired.survey.live
    if target not in live.tables or sys_id == "global":
        return ""
    return (live.get(target, sys_id) or {}).get(name_column(target), "")


def extra_of(found: list[Cell]) -> dict[str, dict[str, str]]:
    """The `extra` that closes all that it can."""
    extra: dict[str, dict[str, str]] = {}
    for cell in found:
        if cell.verdict == "extra":
            extra.setdefault(cell.table, {})[cell.column] = cell.theirs
    return extra
