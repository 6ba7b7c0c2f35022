from typing import Any

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Lookup, Own, Ref, Row, Value
from a2a_iac.kinds import credentials
from a2a_iac.kinds.alias.route import DEFAULTS, LABELS, read_route, route
from a2a_iac.kinds.alias.sign_in import holder
from a2a_iac.kinds.alias.spec import Alias, platform_id
from a2a_iac.kinds.alias.tables import ALIAS, CONNECTION
from a2a_iac.kinds.credentials.credential_type import BASE
from a2a_iac.kinds.shared_credential.rows import rows as shared_rows
from a2a_iac.kinds.shared_credential.spec import SharedCredential
from a2a_iac.kit.build import Build, ref
from a2a_iac.kit.left_out import with_defaults
from a2a_iac.kit.reading import Reading, View
from a2a_iac.servicenow.calls import Record

_BY_ALIAS = ("connection_alias",)


def rows(build: Build[Alias]) -> list[Row]:
    alias, name = build.entry, build.entry.name or build.key
    parent: dict[str, Value] = {"connection_alias": Ref(build.id("alias"))}
    if alias.existing:
        return [
            Row(ALIAS, build.id("alias"), Lookup(("name",), f'alias "{name}"'), initial={"name": name}),
            Row(CONNECTION, build.id("connection"), Lookup(_BY_ALIAS), initial=parent, optional=True),
        ]
    shared = isinstance(alias.auth, str)
    if shared:
        credential = shared_rows(holder(build))
    else:
        credential = credentials.rows(build, alias.auth, name, Ref(build.id("connection"), "credential"))
    url = alias.url or build.context.facts.endpoints.get(build.address)
    mid_lookups, routing = route(alias)
    return [
        *mid_lookups,
        build.row(
            "alias",
            ALIAS,
            Own(("name",), unique={"id": platform_id(name)}),
            initial={"type": "connection", "connection_type": "http_connection"},
        ),
        with_defaults(
            build,
            build.row(
                "connection",
                CONNECTION,
                Own(_BY_ALIAS),
                parent | connection_values(credential) | routing | ({"connection_url": url} if url else {}),
                connection_initial(build, name),
                {"credential": "auth" if shared else "auth.type", **LABELS},
                # An alias that nothing uses yet has no endpoint to connect to.
                optional=not url,
                guards=tuple(row.id for row in credential if row.written),
            ),
            DEFAULTS,
        ),
        *([] if shared else credential),
    ]


def connection_values(credential: list[Row]) -> dict[str, Value]:
    return {"active": "true", "credential": ref(next(iter(credential), None))}


def connection_initial(build: Build[Any], name: str) -> dict[str, Value]:
    return {"name": build.dictionary.fit(CONNECTION, "name", name), "app_scope": "global", "order": "100"}


def deployed_url(build: Build[Alias]) -> str:
    return build.live("connection").get("connection_url", "")


def active_connection(live: Snapshot, alias: Record | None) -> Record | None:
    found = live.find(CONNECTION, "connection_alias", alias["sys_id"]) if alias else []
    active = [record for record in found if record.get("active") == "true"]
    # Of several, one that leads somewhere and signs in is the likeliest to be the one that works.
    return min(
        active, key=lambda each: (not each.get("connection_url"), not each.get("credential")), default=None
    )


def connection_of(view: View, alias: Record | None) -> Record | None:
    found = view.live.find(CONNECTION, "connection_alias", alias["sys_id"]) if alias else []
    managed = [record for record in found if record["sys_id"] in view.managed]
    return managed[0] if managed else active_connection(view.live, alias)


def read(view: View, record: Record) -> Reading[Alias]:
    connection = connection_of(view, record)
    auth, behind = _read_auth(view, record, connection)
    records = {"alias": record, "connection": connection, **behind}
    return Reading(view.read(Alias, records, auth=auth, **read_route(view.live, connection)), records)


def _read_auth(view: View, alias: Record, connection: Record | None) -> tuple[Any, dict[str, Record]]:
    """A credential that is not the alias's own is given by its key."""
    auth, behind = credentials.read(view, connection)
    if not (connection and connection.get("credential")):
        return auth, behind
    record = next(iter(behind.values()), None) or view.live.get(BASE, connection["credential"])
    if record and view.is_apart(SharedCredential.kind, record, alias):
        return view.key(SharedCredential.kind, record), {}
    return auth, behind


def auth_in_brief(auth: Any) -> str:
    if isinstance(auth, str):
        return f"credential: {auth}"
    return "no auth" if auth.type == "none" else str(auth.type)
