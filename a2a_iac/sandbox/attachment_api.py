"""The Attachment API. An attachment is open to those who may read or write its record."""

import base64

from .access import check_table
from .accounts import Caller
from .instance import Instance
from .records import Writer
from .rules import RULES
from .schema import Row
from .table_api import page_of_rows, readable
from .wire import Call, Refusal, Reply, json_reply, no_resource, not_authorized

PREFIX = "/api/now/attachment"
TABLE = "sys_attachment"


def serve_attachments(instance: Instance, caller: Caller, call: Call) -> Reply:
    writer = Writer(instance, RULES, caller.user["user_name"])
    match call.method, call.path.removeprefix(PREFIX).rstrip("/").split("/"):
        case "POST", ["", "file"]:
            return json_reply(201, {"result": _shown(instance, call, _upload(writer, caller, call))})
        case "GET", [""]:
            rows, headers = page_of_rows(instance, caller, instance.table(TABLE), call)
            shown = [_shown(instance, call, row) for row in rows if _may_read(instance, caller, row)]
            return json_reply(200, {"result": shown}, headers)
        case "GET", ["", sys_id]:
            return json_reply(
                200, {"result": _shown(instance, call, _attachment(instance, caller, sys_id, write=False))}
            )
        case "GET", ["", sys_id, "file"]:
            row = _attachment(instance, caller, sys_id, write=False)
            return Reply(200, content(row), {"Content-Type": row["content_type"]})
        case "DELETE", ["", sys_id]:
            writer.delete(_attachment(instance, caller, sys_id, write=True))
            return Reply(204)
    raise no_resource()


def content(row: Row) -> bytes:
    return base64.b64decode(row.get("_content", ""))


def _upload(writer: Writer, caller: Caller, call: Call) -> Row:
    instance = writer.instance
    values = {name: call.params.get(name, "") for name in ("table_name", "table_sys_id", "file_name")}
    values["content_type"] = call.headers.get("content-type", "")
    if missing := [name for name, value in values.items() if not value]:
        raise Refusal(400, f"Missing parameter: {', '.join(missing)}")
    _check_record(instance, caller, values, write=True)
    if TABLE in instance.restrictions.denied_tables:
        raise not_authorized()
    limit = instance.first("sys_properties", name="glide.attachment.extensions")
    if limit and limit["value"]:
        extension = values["file_name"].rpartition(".")[2].lower()
        if extension not in limit["value"].lower().replace(" ", "").split(","):
            raise Refusal(400, "Failed to create the attachment", "The file type is not allowed")
    return writer.insert(
        TABLE, **values, size_bytes=str(len(call.body)), _content=base64.b64encode(call.body).decode()
    )


def _attachment(instance: Instance, caller: Caller, sys_id: str, *, write: bool) -> Row:
    row = readable(instance, caller, instance.table(TABLE), sys_id)
    _check_record(instance, caller, row, write=write)
    return row


def _check_record(instance: Instance, caller: Caller, attachment: Row, *, write: bool) -> None:
    table = instance.table(attachment.get("table_name", ""))
    check_table(instance, caller, table, write=write)
    readable(instance, caller, table, attachment.get("table_sys_id", ""))


def _may_read(instance: Instance, caller: Caller, attachment: Row) -> bool:
    try:
        _check_record(instance, caller, attachment, write=False)
    except Refusal:
        return False
    return True


def _shown(instance: Instance, call: Call, row: Row) -> Row:
    link = f"{call.origin}{PREFIX}/{row['sys_id']}/file"
    return {name: row.get(name, "") for name in instance.table(TABLE).columns} | {"download_link": link}
