"""Tables and columns: `schema.yaml`, as varied by the switches and by a test's edits."""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import yaml

Row = dict[str, str]

METADATA = "sys_metadata"
DICTIONARY = ("sys_db_object", "sys_dictionary", "sys_choice")
CALLBACKS = "sn_aia_external_agent_callback_registry"

_SYSTEM_COLUMNS = {
    "sys_id": "GUID read_only",
    "sys_created_on": "glide_date_time read_only",
    "sys_created_by": "string 40 read_only",
    "sys_updated_on": "glide_date_time read_only",
    "sys_updated_by": "string 40 read_only",
    "sys_mod_count": "integer read_only",
}
_DEFAULT_LENGTHS = {
    **dict.fromkeys(("GUID", "reference", "document_id", "domain_id"), 32),
    **dict.fromkeys(("boolean", "integer", "choice", "radio", "glide_date_time"), 40),
    **dict.fromkeys(("translated_text", "conditions", "glide_list", "password2"), 4000),
    **dict.fromkeys(("script", "script_plain"), 8000),
    "table_name": 80,
    "url": 1024,
    "json": 1_000_000,
}
_SDK_LENGTHS = {"json": 4000, "password2": 255, "translated_text": 40}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    length: int
    reference: str
    choices: tuple[str, ...]
    default: str
    flags: frozenset[str]

    @property
    def blank(self) -> str:
        return "false" if self.type == "boolean" else ""

    @property
    def secret(self) -> bool:
        return self.type in ("password", "password2")


@dataclass(frozen=True)
class Table:
    name: str
    lineage: tuple[str, ...]  # itself, then its ancestors
    own: dict[str, Column]
    columns: dict[str, Column]  # inherited ones included
    classes: tuple[str, ...]  # itself and its descendants

    @cached_property
    def family(self) -> str:
        """The SQLite table that holds its rows, shared with its parent unless that is sys_metadata."""
        return next((name for name in reversed(self.lineage) if name != METADATA), METADATA)

    @cached_property
    def blank(self) -> Row:
        return {name: column.blank for name, column in self.columns.items()}

    @cached_property
    def defaults(self) -> Row:
        return {name: column.default or column.blank for name, column in self.columns.items()}


Schema = dict[str, Table]


@dataclass(frozen=True)
class Variant:
    """How one instance's schema differs from the file."""

    agents_installed: bool = True
    later_release: bool = True
    alias_description: bool = True
    callback_link_column: str = ""
    api_key_scope_column: str = ""
    role_mapping_table: bool = True
    sdk_lengths: bool = False
    custom_columns: tuple[tuple[str, str, str], ...] = ()  # table, name, and a spec as in schema.yaml
    lengths: tuple[tuple[str, str, int | None], ...] = ()  # a length of None removes the column


def read_data_file(name: str) -> list[Any]:
    """Its YAML documents."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return list(yaml.load_all(Path(__file__).with_name(name).read_bytes(), Loader=loader))


@lru_cache(maxsize=32)
def build_schema(variant: Variant) -> Schema:
    parents, declared = _declared(variant.sdk_lengths)
    own = {
        table: {name: c for name, c in columns.items() if variant.later_release or "later" not in c.flags}
        for table, columns in declared.items()
    }
    if not variant.alias_description:
        del own["sys_alias"]["description"]
    if not variant.role_mapping_table:
        del own["sys_agent_access_role_mapping"]
    for table, name, spec in variant.custom_columns:
        own[table][name] = _column(name, spec, variant.sdk_lengths)
    # These two columns exist on the platform, but their names are not published.
    for table, name, target in (
        (CALLBACKS, variant.callback_link_column, "sys_alias"),
        ("api_key", variant.api_key_scope_column, "sys_auth_scope"),
    ):
        if name and name != "none" and re.fullmatch(r"[a-z0-9_]+", name):
            own[table].setdefault(name, _column(name, f"reference >{target}", variant.sdk_lengths))

    lineages: dict[str, tuple[str, ...]] = {}
    for table in own:
        lineages[table] = (table, *lineages.get(parents.get(table, ""), ()))
    for table, name, length in variant.lengths:
        for columns in (own[ancestor] for ancestor in lineages[table] if name in own[ancestor]):
            if length is None:
                del columns[name]
            else:
                columns[name] = replace(columns[name], length=length)

    return {
        table: Table(
            table,
            lineage,
            own[table],
            {name: column for ancestor in reversed(lineage) for name, column in own[ancestor].items()},
            tuple(other for other in own if table in lineages[other]),
        )
        for table, lineage in lineages.items()
        if variant.agents_installed or not table.startswith("sn_aia_")
    }


@cache
def _declared(sdk_lengths: bool) -> tuple[dict[str, str], dict[str, dict[str, Column]]]:
    tables: dict[str, dict[str, str]] = read_data_file("schema.yaml")[0]
    parents = {table: specs.pop("extends") for table, specs in tables.items() if "extends" in specs}
    for table, specs in tables.items():
        if table not in parents:
            specs.update(_SYSTEM_COLUMNS)
            if table in parents.values():
                specs["sys_class_name"] = "sys_class_name 80 read_only"
    return parents, {
        t: {name: _column(name, s, sdk_lengths) for name, s in specs.items()} for t, specs in tables.items()
    }


@cache
def _column(name: str, spec: str, sdk_lengths: bool) -> Column:
    kind, *words = spec.split()
    lengths = _DEFAULT_LENGTHS | _SDK_LENGTHS if sdk_lengths else _DEFAULT_LENGTHS
    return Column(
        name,
        kind,
        length=next((int(word) for word in words if word.isdigit()), lengths.get(kind, 255)),
        reference=next((word[1:] for word in words if word[0] == ">"), ""),
        choices=tuple(choice for word in words if "|" in word for choice in word.split("|") if choice),
        default=next((word[1:] for word in words if word[0] == "="), ""),
        flags=frozenset(words) & {"mandatory", "read_only", "fixed", "later"},
    )
