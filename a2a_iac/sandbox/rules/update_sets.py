"""Capture of each write to a metadata table in the writer's current update set."""

from xml.etree import ElementTree

from ..records import Writer
from ..schema import Row

_OPEN = "in progress"


def capture(writer: Writer, old: Row, new: Row) -> None:
    instance = writer.instance
    if not instance.behaviour.update_set_capture:
        return
    row = new or old
    action = "INSERT_OR_UPDATE" if new else "DELETE"
    name = f"{row['sys_class_name']}_{row['sys_id']}"
    update_set = _current_set(writer, row["sys_scope"])["sys_id"]
    # A set holds only the last state of each record.
    writer.delete_all("sys_update_xml", name=name, update_set=update_set)
    writer.insert(
        "sys_update_xml",
        name=name,
        action=action,
        target_name=row.get("name", ""),
        application=row["sys_scope"],
        update_set=update_set,
        sys_recorded_at=f"{int(instance.now() * 1000):x}0000001",
        payload=_payload(row, action),
    )


def _current_set(writer: Writer, scope: str) -> Row:
    """The set that the user chose, if it is open and of this scope; otherwise the scope's default."""
    instance = writer.instance
    for user in instance.find("sys_user", user_name=writer.user_name):
        for name in (f"updateSetForScope{scope}", "sys_update_set"):
            for preference in instance.find("sys_user_preference", name=name, user=user["sys_id"]):
                if chosen := instance.first(
                    "sys_update_set", sys_id=preference["value"], application=scope, state=_OPEN
                ):
                    return chosen
    default = {"name": "Default", "application": scope, "state": _OPEN}
    return instance.first("sys_update_set", **default) or writer.insert("sys_update_set", **default)


def _payload(row: Row, action: str) -> str:
    root = ElementTree.Element("record_update", table=row["sys_class_name"])
    record = ElementTree.SubElement(root, row["sys_class_name"], action=action)
    for name, value in row.items():
        if not name.startswith("_"):
            ElementTree.SubElement(record, name).text = value
    return ElementTree.tostring(root, encoding="unicode")
