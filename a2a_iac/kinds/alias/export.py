"""Whether an exported alias is the stack's to manage, and whether its credential is an entry of its own."""

from a2a_iac.addresses import kind_of
from a2a_iac.kinds import credentials
from a2a_iac.kinds.alias import tables as t
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.shared_credential.spec import SharedCredential
from a2a_iac.kit.export import Export
from a2a_iac.servicenow.calls import Record


def exported(export: Export, address: str, alias: Alias) -> Alias:
    if cause := _why_not_managed(export, address):
        return export.existing(address, Alias, alias.name, cause)
    credential = _shared_credential(export, address)
    if credential and (key := export.add(SharedCredential.kind, credential)):
        export.users[f"{SharedCredential.kind}.{key}"].append(address)
        alias = alias.model_copy(update={"auth": key})
    return export.adopting(address, alias, export.live.find(t.ALIAS, "name", alias.name))


def _why_not_managed(export: Export, address: str) -> str:
    record, reading = export.records[address], export.readings[address]
    users = [
        user
        for table, column in export.live.tables.referrers[t.ALIAS]
        if column == "connection_credential_alias"
        for user in export.live.find(table.name, column, record["sys_id"])
    ]
    if export.foreign(record):
        return "another stack manages it"
    if reading.entry.auth == credentials.OTHER_AUTH:
        return "its credential is of a type that `auth` cannot describe"
    if users and not reading.entry.url:
        return "it has no active connection with a URL"
    if export.owner(record):
        return ""
    if any(part and part.get("active") == "false" for part in reading.records.values()):
        return "its credential is switched off, and an entry would switch it on"
    met = {part["sys_id"] for each in export.readings.values() for part in each.records.values() if part}
    return "others use it too" if any(user["sys_id"] not in met for user in users) else ""


def _shared_credential(export: Export, address: str) -> Record | None:
    """The hand-made credential that serves several aliases, if this export adopts them all."""
    reading = export.readings[address]
    credential = export.live.follow(t.CONNECTION, reading.records["connection"], "credential")
    if not credential or not credential.get("name") or isinstance(reading.entry.auth, str):
        return None
    connections = export.live.find(t.CONNECTION, "credential", credential["sys_id"])
    active = {each["sys_id"] for each in connections if each.get("active") == "true"}
    if len(active) < 2 or export.owner(credential):
        return None
    users = [
        other
        for other, each in export.readings.items()
        if kind_of(other) == Alias.kind and (each.records["connection"] or {}).get("sys_id") in active
    ]
    adopted = [user for user in users if export.is_new(user) and not _why_not_managed(export, user)]
    return credential if len(adopted) == len(active) else None
