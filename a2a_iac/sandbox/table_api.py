"""The Table API."""

import re
from dataclasses import replace
from urllib.parse import quote, urlencode

from .access import check_table, check_write, transaction_scope, visibility
from .accounts import Caller
from .dictionary import PSEUDO_PREFIX
from .instance import Instance
from .intake import accepted_values
from .query import translate
from .records import Writer
from .rendering import render
from .rules import RULES
from .schema import Row, Table
from .wire import Call, Refusal, Reply, json_reply, no_record

_DEFAULT_LIMIT = 10_000


def serve_table(instance: Instance, caller: Caller, call: Call) -> Reply:
    _check_headers(instance, call)
    if (
        call.table.startswith(PSEUDO_PREFIX)
        and call.method == "GET"
        and instance.behaviour.pseudo_tables_readable
    ):
        return json_reply(200, {"result": []}, {"X-Total-Count": "0"})
    table = instance.table(call.table)
    check_table(instance, caller, table, write=call.is_write)
    match call.method, bool(call.sys_id):
        case "GET", False:
            rows, headers = page_of_rows(instance, caller, table, call)
            return json_reply(200, {"result": render(instance, caller, table, call, rows)}, headers)
        case "GET", True:
            row = readable(instance, caller, table, call.sys_id)
            return json_reply(200, {"result": render(instance, caller, table, call, [row])[0]})
        case ("POST", False) | ("PUT" | "PATCH" | "DELETE", True):
            with instance.store.transaction():
                return _write(instance, caller, table, call)
    raise Refusal(405, "Method not Supported", f"{call.method} method not supported for API")


def _check_headers(instance: Instance, call: Call) -> None:
    accept, content_type = call.headers.get("accept", ""), call.headers.get("content-type", "")
    # The documentation asks for both headers always, but ServiceNow's own client gets by with fewer.
    strict = instance.behaviour.strict_headers
    if strict and not accept:
        raise Refusal(400, "Missing Accept header")
    if call.is_write and not content_type and (strict or call.body):
        raise Refusal(400, "Missing Content-Type header")
    if accept and "json" not in accept and "*/*" not in accept:
        raise Refusal(406, "Not Acceptable", "The sandbox answers in JSON only")
    if call.is_write and call.body and "json" not in content_type:
        raise Refusal(415, "Unsupported Media Type", "The sandbox reads JSON only")


def readable(instance: Instance, caller: Caller, table: Table, sys_id: str) -> Row:
    row = instance.get(table.name, sys_id)
    if not row or not visibility(instance, caller, table)(row):
        raise no_record()
    return row


def page_of_rows(
    instance: Instance, caller: Caller, table: Table, call: Call
) -> tuple[list[Row], dict[str, str]]:
    """The rows that a list call asks for, and the headers that say where they stand among all."""
    limit, offset = _number(call, "sysparm_limit", _DEFAULT_LIMIT, 1), _number(call, "sysparm_offset", 0, 0)
    # A misspelt parameter is ignored, so the whole table matches.
    pairs = "^".join(f"{name}={value}" for name, value in call.params.items() if name in table.columns)
    where, order = translate(instance, table, call.params.get("sysparm_query", pairs))
    page = instance.store.select(table, where.sql, where.parameters, order, limit, offset)
    if len(page) < limit and (page or not offset):
        total = offset + len(page)
    else:
        total = instance.store.count(table, where.sql, where.parameters)

    # ACLs come after the limit and the count, so a short page, even an empty one, is not the end.
    rows = list(filter(visibility(instance, caller, table), page))
    if not rows and call.version == "v1":
        raise no_record()
    headers = {} if call.flag("sysparm_no_count") else {"X-Total-Count": str(total)}
    if total > limit and not call.flag("sysparm_suppress_pagination_header"):
        headers["Link"] = _links(call, limit, offset, total)
    return rows, headers


def _number(call: Call, parameter: str, default: int, least: int) -> int:
    text = call.params.get(parameter) or str(default)
    if not re.fullmatch(r"[0-9]{1,10}", text) or int(text) < least:
        raise Refusal(400, f"Invalid value given for {parameter}")
    return int(text)


def _links(call: Call, limit: int, offset: int, total: int) -> str:
    offsets = {"first": 0}
    if offset:
        offsets["prev"] = max(offset - limit, 0)
    if offset + limit < total:
        offsets["next"] = offset + limit
    offsets["last"] = (total - 1) // limit * limit
    return ",".join(
        f'<{call.origin}{call.path}?{urlencode({**call.params, "sysparm_offset": start})}>;rel="{rel}"'
        for rel, start in offsets.items()
    )


def _write(instance: Instance, caller: Caller, table: Table, call: Call) -> Reply:
    old = readable(instance, caller, table, call.sys_id) if call.sys_id else {}
    scope = transaction_scope(instance, caller, call)
    action = {"POST": "Insert", "DELETE": "Delete"}.get(call.method, "Update")
    check_write(instance, caller, action, table, old, scope)
    writer = Writer(instance, RULES, caller.user["user_name"], scope)
    if action == "Delete":
        writer.delete(old)
        return Reply(204)

    # PUT merges, exactly as PATCH does.
    values = accepted_values(instance, caller, table, call, old)
    row = writer.update(old, **values) if old else writer.insert(table.name, **values)
    headers = {} if old else {"Location": f"{call.origin}/api/now/table/{table.name}/{quote(row['sys_id'])}"}
    status = 200 if old else 201
    if call.headers.get("x-no-response-body", "").lower() == "true":
        return Reply(status, headers=headers, sys_id=row["sys_id"])
    echo = render(instance, caller, table, call, [row])[0]
    return replace(json_reply(status, {"result": echo}, headers), sys_id=row["sys_id"])
