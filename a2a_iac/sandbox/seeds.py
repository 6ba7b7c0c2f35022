"""The rows that a new instance starts with."""

import hashlib
from functools import cache

from .cipher import seal
from .schema import Row, Variant, build_schema, read_data_file

VIRTUAL_AGENT = "e13840cf77d53110569156391e5a99ba"
AGENT_ACL_TYPE = "fc55e9f79f8222109570e67e8a0a1c34"
WORKFLOW_ACL_TYPE = "d9eb25b39fc222109570e67e8a0a1c6a"
_INSTALLED = "2026-01-01 00:00:00"


def derived_id(label: str) -> str:
    """A sys_id that is the same in every sandbox, as a stock row's is on every instance."""
    return hashlib.sha256(label.encode()).hexdigest()[:32]


@cache
def seed_rows() -> list[list[Row]]:
    """The rows that each format of the data file added, from the first on."""
    return [_rows(document) for document in read_data_file("seeds.yaml")]


def _rows(document: dict[str, dict[str, Row]]) -> list[Row]:
    schema = build_schema(Variant())
    rows = []
    for name, seeds in document.items():
        table = schema[name]
        for sys_id, values in seeds.items():
            row = table.defaults | {"sys_class_name": name, "sys_mod_count": "0"}
            row |= dict.fromkeys(("sys_created_on", "sys_updated_on"), _INSTALLED)
            row |= dict.fromkeys(("sys_created_by", "sys_updated_by"), "system")
            if "sys_scope" in table.columns:
                row["sys_scope"] = "global"
            for column, value in {"sys_id": sys_id, **values}.items():
                text = derived_id(value) if value.startswith("$") else value
                row[column] = seal(text) if table.columns[column].secret else text
            rows.append(row)
    return rows
