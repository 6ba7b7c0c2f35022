"""How a connection reaches its endpoint: directly or through a MID Server, and how long it tries."""

from typing import Any

from a2a_iac.engine.read.lookups import name_at
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Row, Value
from a2a_iac.kinds.alias.spec import ANY_MID_SERVER, Alias
from a2a_iac.kinds.alias.tables import CONNECTION, MID_CLUSTER, MID_SERVER
from a2a_iac.kit.build import lookup, ref
from a2a_iac.kit.values import seconds
from a2a_iac.servicenow.calls import Record

LABELS = {"mid_server": "mid_server", "mid_cluster": "mid_cluster", "connection_timeout": "connect_timeout"}
_AUTO, _SERVER, _CLUSTER = "auto_select", "specific_mid_server", "specific_mid_cluster"
DEFAULTS = {
    "use_mid": "false",
    "mid_selection": _AUTO,
    "mid_server": "",
    "mid_cluster": "",
    "connection_timeout": "",
}


def route(alias: Alias) -> tuple[list[Row], dict[str, Value]]:
    """The records to look up, and the connection's values."""
    lookups: list[Row] = []
    values: dict[str, Value] = {}
    if alias.mid_cluster:
        lookups = [lookup(MID_CLUSTER, "MID Server cluster", alias.mid_cluster)]
        values = {"use_mid": "true", "mid_selection": _CLUSTER, "mid_cluster": ref(lookups[0])}
    elif alias.mid_server == ANY_MID_SERVER:
        values = {"use_mid": "true", "mid_selection": _AUTO}
    elif alias.mid_server:
        lookups = [lookup(MID_SERVER, "MID Server", alias.mid_server)]
        values = {"use_mid": "true", "mid_selection": _SERVER, "mid_server": ref(lookups[0])}
    if alias.connect_timeout:
        values["connection_timeout"] = str(round(alias.connect_timeout * 1000))
    return lookups, values


def read_route(live: Snapshot, connection: Record | None) -> dict[str, Any]:
    """The keys of an entry that say the same."""
    keys: dict[str, Any] = {}
    if connection is None:
        return keys
    milliseconds = connection.get("connection_timeout", "")
    if milliseconds.isdecimal() and int(milliseconds):
        keys["connect_timeout"] = seconds(int(milliseconds) / 1000)
    if connection.get("use_mid") != "true":
        return keys
    column = {_SERVER: "mid_server", _CLUSTER: "mid_cluster"}.get(connection.get("mid_selection", ""))
    if column and connection.get(column):
        return keys | {column: name_at(live, CONNECTION, connection, column)}
    return keys | {"mid_server": ANY_MID_SERVER}
