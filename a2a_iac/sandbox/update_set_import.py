"""Commit an update set from its XML, as a person does on a real instance."""

from xml.etree import ElementTree

from .instance import Instance
from .records import Writer
from .rules import CASCADES, RULES
from .schema import DICTIONARY, METADATA
from .wire import Refusal


def import_update_set(instance: Instance, xml: str | bytes) -> int:
    """Commit all of its updates or, raising ValueError, none. Returns how many there were."""
    root = _parse(xml)
    if root.tag != "unload" or root.find("sys_remote_update_set") is None:
        raise ValueError("not an update set: expected <unload> with a <sys_remote_update_set> in it")
    writer = Writer(instance, RULES if instance.behaviour.import_runs_rules else CASCADES, instance.person)
    updates = root.findall("sys_update_xml")
    if instance.behaviour.import_ties_reversed:
        updates.reverse()
    updates.sort(key=lambda update: update.findtext("sys_recorded_at", "").strip())
    try:
        with instance.store.transaction():
            for update in updates:
                for record in _parse(update.findtext("payload", "").strip()):
                    _commit(writer, record, record.get("action") or update.findtext("action", ""))
    except Refusal as refusal:
        raise ValueError(f"the update set was not imported: {refusal}") from None
    return len(updates)


def _parse(xml: str | bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(xml)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"the update set is not well-formed XML: {error}") from None


def _commit(writer: Writer, record: ElementTree.Element, action: str) -> None:
    if record.tag in (METADATA, *DICTIONARY):
        raise ValueError(f"the sandbox cannot import rows of {record.tag}")
    table = writer.instance.table(record.tag)
    values = {child.tag: child.text or "" for child in record if child.tag in table.columns}
    if not values.get("sys_id"):
        raise ValueError(f"an update to {record.tag} has no sys_id")
    old = writer.instance.get(record.tag, values["sys_id"])
    if action == "DELETE":
        if old:
            writer.delete(old)
    elif action != "INSERT_OR_UPDATE":
        raise ValueError(f'an update to {record.tag} has the unknown action "{action}"')
    elif old:
        kept = ("sys_class_name", "sys_mod_count", "sys_created_on", "sys_created_by")
        writer.update(old, **{name: value for name, value in values.items() if name not in kept})
    else:
        writer.insert(record.tag, **values)
