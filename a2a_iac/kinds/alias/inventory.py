"""Where the calls through an alias can go, and with what."""

from typing import NamedTuple

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds import credentials
from a2a_iac.kinds.alias.other_urls import urls_in
from a2a_iac.kinds.alias.route import read_route
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.alias.tables import CONNECTION
from a2a_iac.kinds.credentials.oauth_tables import CREDENTIAL, ENTITY, PROFILE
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
            issuer, inside = _issuer(view.live, connection), alias.behind_firewall()
            found += destinations(alias, behind_firewall=inside)
            found += [Destination(url, called, inside) for _, url, called in urls_in(ENTITY, issuer)]
            types.append(str(dict(auth)["type"]))
            records += [*behind.values(), issuer]
    return Connections(found, ", ".join(dict.fromkeys(types)), records)


def _issuer(live: Snapshot, connection: Record) -> Record:
    """Its OAuth provider, also where the grant is one that no manifest can express. Empty if it has none."""
    profile = live.follow(CREDENTIAL, live.get(CREDENTIAL, connection.get("credential")), PROFILE)
    return live.follow(PROFILE, profile, ENTITY) or {}
