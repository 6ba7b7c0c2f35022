"""A callback URL in the registry, and the connection that the platform makes for it."""

from typing import Any

from a2a_iac.engine.rows import Ref, Row, Value
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.manifest.models import Callback
from a2a_iac.resources import alias, credential
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import Build, Kind, View, ref
from a2a_iac.servicenow.calls import Record
from a2a_iac.urls import is_url, origin

VERIFIED = {"state": "verified"}


def _part(callback: Callback) -> str:
    """A new URL gets new rows, so neither the verified state nor the credential can carry over to it."""
    return f"@{callback.url}"


def is_verified(build: Build, callback: Callback) -> bool:
    return build.live(f"callback{_part(callback)}").get("state") == VERIFIED["state"]


def rows(build: Build, callback: Callback) -> list[Row]:
    root, made, connection = (
        build.id(f"{role}{_part(callback)}") for role in ("callback", "alias", "connection")
    )
    credentials = credential.rows(build, callback.auth, f"{build.key} callback", connection, _part(callback))
    values: dict[str, Value] = {"url": callback.url}
    registry = Row(
        t.CALLBACK,
        root,
        ("url",),
        {**values, **(VERIFIED if build.key in build.facts.answering else {})},
        late={"state": root},
        awaits=VERIFIED,
        hint=f"open {callback.url} in External Agent Callback Registries and press Verify URL.",
    )
    link = build.dictionary.link(t.CALLBACK, t.ALIAS)
    via = Ref(root, link) if link else Ref(connection, "connection_alias")
    # The platform may keep only the start of the URL on the connection. Anything else there is an edit.
    held = build.live(f"connection{_part(callback)}").get("connection_url", "")
    strayed = held and not (
        callback.url.startswith(held) and is_url(held) and origin(held) == origin(callback.url)
    )
    made_rows = [
        Row(t.ALIAS, made, (), origin="platform", optional=True, via=via),
        Row(
            t.CONNECTION,
            connection,
            ("connection_alias",) if link else ("connection_url",),
            {"active": "true", "credential": ref(next(iter(credentials), None))}
            | ({"connection_url": callback.url} if strayed else {}),
            {
                "connection_alias": Ref(made),
                "connection_url": callback.url,
                **alias.connection_basics(build, build.key),
            },
            origin="platform",
            optional=not credentials,
            made_with="" if link else root,
            guards=tuple(row.id for row in credentials),
            hint=(
                "The connection made for this callback was not found. Remove `auth`, "
                "and attach the credential by hand."
            ),
        ),
    ]
    return [registry, *made_rows, *credentials]


def connection_of(live: Snapshot, record: Record) -> Record | None:
    if (link := live.model[t.CALLBACK].spawns) in record:
        return alias.active_connection(live, live.follow(t.CALLBACK, record, link))
    found = live.find(t.CONNECTION, "connection_url", record.get("url"))
    return next((c for c in found if c.get("sys_created_on", "") >= record.get("sys_created_on", "")), None)


def read(view: View, record: Record) -> dict[str, Any]:
    return {
        "url": record.get("url"),
        "auth": credential.read(view.live, connection_of(view.live, record)),
        "verified": record.get("state") == VERIFIED["state"],
    }


KIND = Kind("callback", (t.CALLBACK, *alias.KIND.tables), rows, read)
