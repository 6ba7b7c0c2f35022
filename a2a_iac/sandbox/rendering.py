"""Stored rows as the Table API shows them."""

from collections.abc import Callable

from .access import visibility
from .accounts import Caller
from .cipher import seal, unseal
from .instance import Instance
from .query import Steps, walk
from .schema import Column, Row, Table
from .wire import Call

Reader = Callable[[Row], object]


def render(instance: Instance, caller: Caller, table: Table, call: Call, rows: list[Row]) -> list[object]:
    asked = [name.strip() for name in call.params.get("sysparm_fields", "").split(",") if name.strip()]
    hidden = instance.restrictions.hidden_columns
    plain: dict[str, str] = {}
    readers: dict[str, Reader] = {}
    for path in asked or table.columns:
        steps = walk(instance, table, path)
        # An unknown column and an unreadable one look alike: the key is missing.
        if not steps or (hidden and any((t.family, c.name) in hidden for t, c in steps)):
            continue
        if _shown_as_stored(call, steps):
            plain[path] = steps[0][1].blank
        else:
            readers[path] = _reader(instance, caller, call, steps)
    return [
        {name: row.get(name, blank) for name, blank in plain.items()}
        | {path: read(row) for path, read in readers.items()}
        for row in rows
    ]


def _display_mode(call: Call) -> str:
    return call.params.get("sysparm_display_value", "false").lower()


def _linked(call: Call, column: Column) -> bool:
    return bool(column.reference) and not call.flag("sysparm_exclude_reference_link")


def _shown_as_stored(call: Call, steps: Steps) -> bool:
    column = steps[0][1]
    return len(steps) == 1 and not (
        column.secret or _linked(call, column) or _display_mode(call) in ("true", "all")
    )


def _reader(instance: Instance, caller: Caller, call: Call, steps: Steps) -> Reader:
    table, column = steps[-1]
    mode, linked = _display_mode(call), _linked(call, column)
    targets: dict[tuple[str, str], Row] = {}

    def target(name: str, sys_id: str) -> Row:
        if (name, sys_id) not in targets:
            row = instance.get(name, sys_id)
            readable = row and visibility(instance, caller, instance.schema[name])(row)
            targets[name, sys_id] = row if row and readable else {}
        return targets[name, sys_id]

    def read(row: Row) -> object:
        for _, reference in steps[:-1]:
            row = target(reference.reference, row.get(reference.name, ""))
        value = row.get(column.name, column.blank) if row else ""
        if column.secret:
            value = _secret(instance, table, value)
        link = {"link": f"{call.origin}/api/now/table/{column.reference}/{value}"} if linked and value else {}
        if mode not in ("true", "all"):
            return {**link, "value": value} if link else value
        display = target(column.reference, value).get("name", "") if column.reference else value
        if mode == "all":
            return {"display_value": display, **link, "value": value}
        return {"display_value": display, **link} if link else display

    return read


def _secret(instance: Instance, table: Table, stored: str) -> str:
    if table.name == "api_key" and instance.behaviour.api_key_token_readable:
        return unseal(stored)
    return stored if instance.behaviour.ciphertext_stable else seal(unseal(stored))
