"""What saving an alias or a connection brings about."""

import re

from ..records import Writer, collision
from ..schema import Row
from ..wire import failed

_INHERITED = ("type", "connection_type", "multiple_connections", "configuration_template", "retry_policy")
_HOST = re.compile(r"\w+://(?:[^/?#]*@)?(\[[^]]*]|[^:/?#]*)")


def check_alias(writer: Writer, old: Row, new: Row) -> None:
    instance = writer.instance
    scope = instance.get("sys_scope", new["sys_scope"]) if new["sys_scope"] != "global" else None
    new["id"] = (f"{scope['scope']}." if scope else "") + re.sub(r"[^A-Za-z0-9_]", "_", new["name"])
    if new["id"] != old.get("id") and instance.behaviour.alias_ids_unique:
        holders = instance.find("sys_alias", id=new["id"])
        if any(holder["sys_id"] != new["sys_id"] for holder in holders):
            raise collision(old, new)
    if not old:
        if parent := instance.get("sys_alias", new["parent"]):
            new.update({column: parent[column] for column in _INHERITED})
        return
    changed = {column for column in _INHERITED if new[column] != old[column]}
    active = instance.find("sys_connection", connection_alias=new["sys_id"], active="true")
    if "connection_type" in changed and any(c["sys_class_name"] != new["connection_type"] for c in active):
        raise failed("The connection type differs from that of an active connection")
    if "type" in changed and new["type"] == "credential" and active:
        raise failed("An alias with active connections cannot become a credential alias")
    if "type" in changed and new["type"] == "connection":
        credentials = instance.find("discovery_credentials", active="true")
        if any(new["sys_id"] in credential["tag"] for credential in credentials):
            raise failed("An alias with active credentials cannot become a connection alias")
    if "multiple_connections" in changed and len(active) > 1:
        raise failed("The alias has several active connections")


def limit_active(writer: Writer, old: Row, new: Row) -> None:
    instance = writer.instance
    if instance.behaviour.second_connection == "allow" or new["active"] != "true":
        return
    alias = instance.get("sys_alias", new["connection_alias"])
    if not alias or alias["multiple_connections"] == "true":
        return
    for other in instance.find("sys_connection", connection_alias=alias["sys_id"], active="true"):
        if other["sys_id"] != new["sys_id"]:
            if instance.behaviour.second_connection == "refuse":
                raise failed("The alias already has an active connection")
            writer.update(other, active="false")


def align_url(writer: Writer, old: Row, new: Row) -> None:
    if new["url_builder"] == "true":
        port = f":{new['port']}" if new["port"] else ""
        new["connection_url"] = f"{new['protocol']}://{new['host']}{port}{new['base_path']}"
    else:
        match = _HOST.match(new["connection_url"])
        new["host"] = match[1] if match else ""


def map_alias(writer: Writer, old: Row, new: Row) -> None:
    """Nothing removes this row again."""
    table, alias = "sys_wdf_external_connection_mapping", new["connection_alias"]
    if alias and not writer.instance.find(table, asset_id=alias):
        writer.insert(table, asset_id=alias, table_name="sys_alias")
