"""Writes as an update set: the XML that an administrator imports by hand."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from uuid import uuid4
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from a2a_iac.servicenow.writing import Write

_TYPES = {"sys_security_acl": "Access Control", "sys_security_acl_role": "Access Roles"}
_UPSERT = "INSERT_OR_UPDATE"


def update_set(stack: str, writes: Sequence[Write]) -> bytes:
    """Each write holds its record's whole content, since an import replaces the record."""
    now = datetime.now(UTC)
    date = now.strftime("%Y-%m-%d %H:%M:%S")
    root = Element("unload", unload_date=date)
    name = f"a2a-iac {stack[:48]} {date} UTC"
    # An instance will not commit one set twice, so the same repair made again needs a new id.
    set_id = uuid4().hex
    header = {"sys_id": set_id, "remote_sys_id": uuid4().hex, "name": name, "state": "loaded"}
    header["description"] = f"ACLs of the stack {stack}"
    scope = {"application": "global", "application_name": "Global", "application_scope": "global"}
    _record(root, "sys_remote_update_set", _UPSERT, header | scope)
    # An instance applies updates in the order of `sys_recorded_at`: milliseconds in hex, then a counter.
    milliseconds = int(now.timestamp() * 1000)
    for number, write in enumerate(writes, 1):
        action = "DELETE" if write.method == "DELETE" else _UPSERT
        payload = Element("record_update", table=write.table)
        identity = {"sys_id": write.sys_id, "sys_class_name": write.table, "sys_scope": write.scope}
        _record(payload, write.table, action, {**write.values, **identity})
        update = {
            "sys_id": uuid4().hex,
            "name": f"{write.table}_{write.sys_id}",
            "action": action,
            "type": _TYPES.get(write.table, write.table),
            "target_name": write.values.get("name", write.sys_id),
            "category": "customer",
            "application": write.scope,
            "update_domain": "global",
            "sys_recorded_at": f"{milliseconds:x}{number:07d}",
            "remote_update_set": set_id,
            "payload": '<?xml version="1.0" encoding="UTF-8"?>' + tostring(payload, encoding="unicode"),
        }
        _record(root, "sys_update_xml", _UPSERT, update)
    indent(root)
    document: bytes = tostring(root, encoding="UTF-8", xml_declaration=True)
    return document


def _record(parent: Element, table: str, action: str, values: Mapping[str, str]) -> None:
    record = SubElement(parent, table, action=action)
    for column, value in values.items():
        SubElement(record, column).text = value
