"""An entry's `extra`: columns that have no key, added to its rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from a2a_iac.addresses import kind_of
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Ref, Row, Value
from a2a_iac.engine.tables import PLAIN, Table, plain
from a2a_iac.findings import Finding, did_you_mean, error
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Build, Context, lookup
from a2a_iac.kit.markers import needs_of
from a2a_iac.servicenow.dictionary import Dictionary

SYS_ID = re.compile("[0-9a-f]{32}|global")
_NAME_COLUMNS = {"sys_user": "user_name", "sys_protocol_profile": "protocol"}
_STOCK_REFERENCES = {
    ("sys_alias", "retry_policy"): "sys_retry_policy",
    ("sys_alias", "configuration_template"): "sys_alias_templates",
    ("sn_aia_agent_config", "run_as_user"): "sys_user",
}
"""Known from public records, for an instance whose dictionary cannot be read."""


def name_column(table: str) -> str:
    return _NAME_COLUMNS.get(table, "name")


def target_of(dictionary: Dictionary, table: Table, column: str) -> str:
    """The table in which a column's value is looked up by name; empty if it is no reference."""
    if listed := dictionary.column(table.name, column):
        return "" if listed.type == "glide_list" else listed.reference
    declared = table.refs.get(column, ())
    return declared[0] if len(declared) == 1 else _STOCK_REFERENCES.get((table.name, column), "")


def is_secret(dictionary: Dictionary, table: Table, column: str) -> bool:
    listed = dictionary.column(table.name, column)
    return column in table.secrets or bool(
        listed and ("password" in listed.type or "encrypted" in listed.type)
    )


def decided(table: Table, rows: Sequence[Row]) -> set[str]:
    """The columns of these rows that `extra` cannot set."""
    columns = {"sys_id", *table.computed}.union(*((*r.values, *r.key, *r.later.awaited) for r in rows))
    return {column for column in columns if not table.columns.get(column, PLAIN).guessed}


def extra_sources(build: Build[Any]) -> list[Build[Any]]:
    """The entries whose `extra` goes to this one's rows: itself, and those it uses that have no records."""
    parts = [build.context.build(need) for need in needs_of(build.entry) if kind_of(need) not in KINDS]
    return [source for source in (build, *parts) if source.entry.extra]


def read_names_of(live: Snapshot, targets: Iterable[str]) -> None:
    """Let the snapshot find records of these tables by name, even those that no kind declares."""
    columns = {target: {name_column(target)} for target in targets}
    for target, names in columns.items():
        live.tables.setdefault(target, Table(target, plain(*names), owner="others", optional=True))
    if columns:
        live.widen(live.tables, columns)


def named_tables(context: Context) -> Iterator[str]:
    """The tables in which some entry's `extra` names a record."""
    tables = context.survey.live.tables
    for entry in context.entries.values():
        for name in entry.extra.keys() & tables.keys():
            for column, text in entry.extra[name].items():
                if target := _named_in(context.dictionary, tables[name], column, text):
                    yield target


def _named_in(dictionary: Dictionary, table: Table, column: str, text: str) -> str:
    return target_of(dictionary, table, column) if text and not SYS_ID.fullmatch(text) else ""


def add_extra(source: Build[Any], rows: list[Row]) -> Iterator[Finding]:
    """`extra` goes to every row that the entry has in that table."""
    for name, texts in source.entry.extra.items():
        targets = [row for row in rows if row.written and row.table == name]
        if not (targets or _rows_vary(source, name)):
            known = sorted({row.table for row in rows if row.written})
            hint = did_you_mean(name, known, f"It has rows in: {', '.join(known) or 'no table'}.")
            message = f"`extra` names {name}, where this entry has no row."
            yield error("manifest", message, hint, source.address)
            continue
        table = source.snapshot.tables[name]
        yield from _refusals(source, table, targets)
        values: dict[str, Value] = dict(texts)
        for column, text in texts.items():
            if target := _named_in(source.dictionary, table, column, text):
                named = lookup(target, f"{target} record", text, column=name_column(target))
                rows.append(named)
                values[column] = Ref(named.id)
        for row in targets:
            row.values |= values
            tentative = {c: value for c, value in row.later.tentative.items() if c not in values}
            row.later = row.later._replace(tentative=tentative)
            if row.later.template and row.later.template.column in values:
                row.later = row.later._replace(template=None)


def _rows_vary(source: Build[Any], name: str) -> bool:
    """Whether the entry's rows in a table come and go, as skills do with the card."""
    tables = source.snapshot.tables
    return name in tables.kinds.get(source.entry.kind, ()) and bool(tables[name].parent.column)


def _refusals(source: Build[Any], table: Table, targets: Sequence[Row]) -> Iterator[Finding]:
    taken = decided(table, targets)
    for column in source.entry.extra[table.name]:
        where = f"{table.name}.{column}"
        if is_secret(source.dictionary, table, column):
            message = f"`extra` cannot set {where}: its values show in plans, and this is a secret."
            yield error("manifest", message, "Use `auth`, or set it by hand.", source.address)
        elif column in taken:
            message = f"`extra` cannot set {where}, which a2a-iac already decides."
            yield error("manifest", message, "Use the manifest key for it.", source.address)
