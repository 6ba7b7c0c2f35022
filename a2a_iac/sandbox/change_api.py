"""The Change Management API. It neither approves nor evaluates change models."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from .access import check_table
from .accounts import Caller
from .instance import Instance
from .intake import accepted_values, sent_values
from .records import Writer
from .rules import RULES
from .schema import Column, Row, Table
from .table_api import page_of_rows, readable
from .wire import Call, Reply, failed, json_reply, no_resource

PREFIX = "/api/sn_chg_rest/change"
_TEMPLATES = "std_change_record_producer"
_FIXED_BY_TEMPLATE = ("description", "implementation_plan", "test_plan", "backout_plan")

NEW, IMPLEMENT = "-5", "-1"
_SCHEDULED, _CLOSED, _CANCELED = "-2", "3", "4"
_STATES = {
    NEW: "New",
    "-4": "Assess",
    "-3": "Authorize",
    _SCHEDULED: "Scheduled",
    IMPLEMENT: "Implement",
    "0": "Review",
    _CLOSED: "Closed",
    _CANCELED: "Canceled",
}
# A change in Authorize moves on only by approval.
_NEXT_STATES = {
    NEW: ("-4", _CANCELED),
    "-4": ("-3", _CANCELED),
    "-3": (_CANCELED,),
    _SCHEDULED: (IMPLEMENT, _CANCELED),
    IMPLEMENT: ("0", _CANCELED),
    "0": (_CLOSED,),
}
# Not UTC, so that a client which takes a display value for the stored time goes wrong here too.
_USER_TIME_ZONE = timedelta(hours=-8)


def serve_changes(instance: Instance, caller: Caller, call: Call) -> Reply:
    if not instance.behaviour.change_api:
        raise no_resource()
    table = instance.table("change_request")
    check_table(instance, caller, table, write=call.method != "GET")
    match call.method, call.path.removeprefix(PREFIX).rstrip("/").split("/"):
        case "GET", [""]:
            return _list(instance, caller, table, call)
        case "GET", ["", "standard", "template"]:
            return _list(instance, caller, instance.table(_TEMPLATES), call)
        case "GET", ["", sys_id]:
            return _reply(instance, _shown(instance, table, readable(instance, caller, table, sys_id)))
        case "GET", ["", sys_id, "nextstates"]:
            change = readable(instance, caller, table, sys_id)
            states = [change["state"], *_next_states(change)]
            labels = {state: _STATES.get(state, state) for state in states}
            return json_reply(200, {"result": {"available_states": states, "state_label": labels}})
        case "POST", [""]:
            return _save(instance, caller, call, {}, _sent(call, body=True), {})
        case "POST", ["", ("normal" | "emergency") as kind]:
            sent = _sent(call, body=instance.behaviour.change_body_read)
            return _save(instance, caller, call, {}, sent, {"type": kind})
        case "POST", ["", "standard", sys_id]:
            template = readable(instance, caller, instance.table(_TEMPLATES), sys_id)
            if template["active"] != "true":
                raise failed("The template is not active")
            fixed = dict.fromkeys(_FIXED_BY_TEMPLATE, f"As in the template {template['name']}.")
            sent = {"short_description": template["name"]} | _sent(
                call, body=instance.behaviour.change_body_read
            )
            return _save(instance, caller, call, {}, sent, fixed | {"type": "standard"})
        case "PATCH", ["", sys_id]:
            old = readable(instance, caller, table, sys_id)
            return _save(instance, caller, call, old, _sent(call, body=True), {})
    raise no_resource()


def _sent(call: Call, *, body: bool) -> Row:
    in_query = {name: value for name, value in call.params.items() if not name.startswith("sysparm_")}
    return in_query | sent_values(call) if body else in_query


def _list(instance: Instance, caller: Caller, table: Table, call: Call) -> Reply:
    """This API ignores sorting, and ends a list with an element that is no record."""
    terms = call.params.get("sysparm_query", "").split("^")
    query = "^".join(term for term in terms if not term.startswith("ORDERBY"))
    rows, _ = page_of_rows(
        instance, caller, table, replace(call, params={**call.params, "sysparm_query": query})
    )
    records = [_shown(instance, table, row) for row in rows]
    return json_reply(200, {"result": [*records, {"__meta": {"encodedQuery": query}}]})


def _save(instance: Instance, caller: Caller, call: Call, old: Row, sent: Row, fixed: Row) -> Reply:
    """`fixed` holds the values that the caller cannot override."""
    table = instance.table("change_request")
    known = {name: value for name, value in sent.items() if name in table.columns and name not in fixed}
    writer = Writer(instance, RULES, caller.user["user_name"])
    with instance.store.transaction():
        values = accepted_values(instance, caller, table, replace(call, body=json.dumps(known).encode()), old)
        if old:
            _check_transition(old, old | values)
            row = writer.update(old, **values)
        else:
            values.pop("state", None)
            values.pop("sys_id", None)
            row = writer.insert(table.name, **values, **fixed)
    ignored = [name for name in sent if name not in values]
    return _reply(instance, _shown(instance, table, row) | {"__meta": {"ignoredFields": ignored}})


def _next_states(change: Row) -> tuple[str, ...]:
    if change["type"] == "standard" and change["state"] == NEW:
        return _SCHEDULED, _CANCELED
    return _NEXT_STATES.get(change["state"], ())


def _check_transition(old: Row, new: Row) -> None:
    if new["state"] == old["state"]:
        return
    if new["state"] not in _next_states(old):
        raise failed("The change cannot move to that state")
    if old["state"] == NEW and new["state"] != _CANCELED and not new["assignment_group"]:
        raise failed("The change needs an assignment group")
    if new["state"] == _CLOSED and not (new["close_code"] and new["close_notes"]):
        raise failed("The change needs a close code and close notes")


def _reply(instance: Instance, record: dict[str, object]) -> Reply:
    return json_reply(200, {"result": [record] if instance.behaviour.change_result_list else record})


def _shown(instance: Instance, table: Table, row: Row) -> dict[str, object]:
    return {
        name: _field(instance, column, row.get(name, column.blank))
        for name, column in table.columns.items()
        if (table.family, name) not in instance.restrictions.hidden_columns
    }


def _field(instance: Instance, column: Column, text: str) -> dict[str, object]:
    value: object = text
    display = text
    if text and column.name == "state":
        display = _STATES.get(text, text)
        if instance.behaviour.change_state_float:
            value = float(text)
    elif column.type == "glide_date_time":
        with suppress(ValueError, OverflowError):
            display = str(datetime.fromisoformat(text) + _USER_TIME_ZONE)
    elif target := instance.get(column.reference, text):
        display = target.get("name", "")
    return {"value": value, "display_value": display}
