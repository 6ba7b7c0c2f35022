"""The schema as rows of sys_db_object, sys_dictionary and sys_choice."""

from collections.abc import Iterator
from functools import lru_cache

from .schema import DICTIONARY, Column, Row, Schema, Variant, build_schema
from .seeds import derived_id
from .store import Snapshot, encode

PSEUDO_PREFIX = "var__m_"
_PSEUDO_TABLES = 9400
_PSEUDO_TARGETS = ("sys_user", "sys_alias", "sys_connection", "discovery_credentials", "sn_aia_agent")


@lru_cache(maxsize=16)
def build_dictionary(variant: Variant, *, defaults: bool, large: bool) -> Snapshot:
    rows = list(_schema_rows(build_schema(variant)))
    if not defaults:
        rows = [row | {"default_value": ""} for row in rows]
    if large:
        rows += _pseudo_table_rows()
    return {name: tuple(encode(row) for row in rows if row["sys_class_name"] == name) for name in DICTIONARY}


def _pseudo_table_rows() -> Iterator[Row]:
    """The variables of flows and actions are listed as the columns of tables that hold no rows."""
    for number in range(_PSEUDO_TABLES):
        table = f"{PSEUDO_PREFIX}sys_hub_action_input_{derived_id(str(number))}"
        target = _PSEUDO_TARGETS[number % len(_PSEUDO_TARGETS)]
        yield from _column_rows(table, Column("record", "reference", 32, target, (), "", frozenset()))


def _schema_rows(schema: Schema) -> Iterator[Row]:
    for name, table in schema.items():
        yield _row(
            "sys_db_object",
            name,
            name=name,
            label=_label(name),
            super_class=derived_id(f"sys_db_object {table.lineage[1]}") if table.lineage[1:] else "",
            ws_access="true",
            sys_scope=derived_id("$sn_aia") if name.startswith("sn_aia_") else "global",
        )
        # The row with no element describes the table itself.
        yield _row("sys_dictionary", name, name=name, internal_type="collection", active="true")
        # An inherited column is listed only under the table that defines it.
        for column in table.own.values():
            yield from _column_rows(name, column)


def _column_rows(table: str, column: Column) -> Iterator[Row]:
    yield _row(
        "sys_dictionary",
        f"{table}.{column.name}",
        name=table,
        element=column.name,
        column_label=_label(column.name),
        internal_type=column.type,
        max_length=str(column.length),
        reference=column.reference,
        default_value=column.default,
        choice="1" if column.choices else "",
        mandatory=str("mandatory" in column.flags).lower(),
        read_only=str("read_only" in column.flags).lower(),
        active="true",
    )
    for sequence, value in enumerate(column.choices):
        yield _row(
            "sys_choice",
            f"{table}.{column.name}.{value}",
            name=table,
            element=column.name,
            value=value,
            label=_label(value),
            language="en",
            sequence=str(sequence),
        )


def _row(table: str, key: str, /, **values: str) -> Row:
    return {"sys_class_name": table, "sys_id": derived_id(f"{table} {key}"), **values}


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()
