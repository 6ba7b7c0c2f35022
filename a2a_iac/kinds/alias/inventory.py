"""Where the calls through an alias can go, and with what."""

from typing import NamedTuple

from a2a_iac.kinds import credentials
from a2a_iac.kinds.alias.route import read_route
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.alias.tables import CONNECTION
from a2a_iac.kit.inventory import Destination, destinations
from a2a_iac.kit.reading import View
from a2a_iac.servicenow.calls import Record


class Connections(NamedTuple):
    destinations: list[Destination]
    auth: str
    records: list[Record]


def connections(view: View, alias_id: str | None) -> Connections:
    """Every active one counts, since the instance may pick any."""
    found, types, records = [], [], []
    for connection in view.live.find(CONNECTION, "connection_alias", alias_id):
        records.append(connection)
        if connection.get("active") == "true":
            auth, behind = credentials.read(view, connection)
            route = read_route(view.live, connection)
            alias = view.read(Alias, {"connection": connection}, auth=auth, **route)
            found += destinations(alias, behind_firewall=alias.behind_firewall())
            types.append(str(dict(auth)["type"]))
            records += behind.values()
    return Connections(found, ", ".join(dict.fromkeys(types)), records)
