"""What is left of a REST write's body. Most of what the platform will not store, it drops in silence."""

import json
import re

from .access import ACL_TABLES
from .accounts import Caller
from .instance import Instance
from .records import as_text
from .schema import CALLBACKS, Column, Row, Table
from .wire import Call, Refusal, failed

_SCRIPT_WRITER = "snc_required_script_writer_permission"
_WORKFLOW_TABLES = ("sn_aia_usecase", "sn_aia_usecase_config_override", "sn_aia_team", "sn_aia_team_member")


def sent_values(call: Call) -> Row:
    """The body, with every value as text. Of several records, only the first counts."""
    body = call.json[0] if isinstance(call.json, list) and call.json else call.json
    if not isinstance(body, dict):
        return {}
    return {k: json.dumps(v) if isinstance(v, dict | list) else as_text(v) for k, v in body.items()}


def accepted_values(instance: Instance, caller: Caller, table: Table, call: Call, old: Row) -> Row:
    behaviour = instance.behaviour
    if not isinstance(call.json, dict | list):
        raise Refusal(400, "Exception while reading request", "The payload is not valid JSON.")
    sent, by_display = sent_values(call), call.flag("sysparm_input_display_value")
    values = {}
    for name, text in sent.items():
        column = table.columns.get(name)
        if not column and behaviour.unknown_body_column == "forbid":
            raise failed(f"{table.name} has no column {name}")
        if column and _writable(instance, caller, table, column, old, by_display):
            value = _value(instance, column, text, by_display)
            if value is not None:
                values[name] = value

    if behaviour.mandatory_enforced:
        result = (old or table.defaults) | values
        if empty := [
            name for name, c in table.columns.items() if "mandatory" in c.flags and not result[name]
        ]:
            raise failed(f"Data Policy Exception: The following fields are mandatory: {', '.join(empty)}")
    if not old and sent.get("sys_id") and _keeps_id(instance, table):
        values["sys_id"] = sent["sys_id"]
    return values


def _keeps_id(instance: Instance, table: Table) -> bool:
    if instance.behaviour.discard_all_ids:
        return table.name == "sys_user_preference"
    if table.name in _WORKFLOW_TABLES:
        return not instance.behaviour.discard_workflow_ids
    return not (instance.behaviour.discard_acl_ids and table.name in ACL_TABLES)


def _writable(
    instance: Instance, caller: Caller, table: Table, column: Column, old: Row, by_display: bool
) -> bool:
    behaviour = instance.behaviour
    # The admin role does not include this one.
    writes_scripts = behaviour.script_writer and _SCRIPT_WRITER in caller.roles
    return not (
        "read_only" in column.flags
        or (old and "fixed" in column.flags)
        or (table.family, column.name) in instance.restrictions.dropped_writes
        or (column.type.startswith("script") and not writes_scripts)
        or (column.secret and behaviour.secret_needs_display_flag and not by_display)
        or ((table.name, column.name) == (CALLBACKS, "state") and not behaviour.callback_state_writable)
    )


def _value(instance: Instance, column: Column, text: str, by_display: bool) -> str | None:
    """None leaves the column as it is."""
    behaviour = instance.behaviour
    if text == "NULL":
        return ""
    if column.secret:
        return text
    if text.startswith("javascript:"):
        instance.scripts_seen.append(text)
    if behaviour.crlf_normalised:
        text = text.replace("\r\n", "\n")
    if behaviour.trims:
        text = text.strip()
    if column.choices and text not in column.choices:
        # An empty string clears any column but a choice.
        return {"blank": "", "store": text}.get(behaviour.invalid_choice) if text else None
    if column.type == "integer" and not re.fullmatch(r"-?[0-9]*", text):
        return None
    if text and column.reference in instance.schema:
        # The flag that secrets may need also turns the body's references into names.
        if by_display:
            target = instance.first(column.reference, name=text)
            return target["sys_id"] if target else ""
        if not behaviour.dangling_references and not instance.get(column.reference, text):
            return ""
    return text
