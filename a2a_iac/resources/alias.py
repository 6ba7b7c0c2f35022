"""A Connection & Credential Alias, with its one active connection."""

import re
from collections.abc import Iterator
from typing import Any

from a2a_iac.engine.rows import Ref, Row, Value
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.findings import Finding, error
from a2a_iac.manifest.models import Alias
from a2a_iac.resources import credential
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import Build, Kind, View, ref
from a2a_iac.servicenow.calls import Record


def link(build: Build, key: str | None) -> Value:
    return Ref(build.of(f"alias.{key}").id("alias")) if key else ""


def deployed_url(build: Build, key: str) -> str:
    return build.of(f"alias.{key}").live("connection").get("connection_url", "")


def connection_basics(build: Build, name: str) -> dict[str, Value]:
    return {"name": build.dictionary.fit(t.CONNECTION, "name", name), "app_scope": "global", "order": "100"}


def rows(build: Build, alias: Alias) -> list[Row]:
    name, root, connection = alias.name or build.key, build.id("alias"), build.id("connection")
    key = ("connection_alias",)
    if alias.existing:
        return [
            Row(t.ALIAS, root, ("name",), initial={"name": name}, origin="lookup", label=f'alias "{name}"'),
            Row(t.CONNECTION, connection, key, initial={key[0]: Ref(root)}, origin="lookup", optional=True),
        ]
    credentials = credential.rows(build, alias.auth, name, connection)
    url = alias.url or build.facts.endpoints.get(build.key)
    values: dict[str, Value] = {
        key[0]: Ref(root),
        "active": "true",
        "credential": ref(next(iter(credentials), None)),
    }
    return [
        Row(
            t.ALIAS,
            root,
            ("name",),
            {"name": name},
            {"type": "connection", "connection_type": "http_connection"},
            # The platform derives this from the name, so "a b" and "a-b" collide.
            unique={"id": re.sub(r"\W", "_", name, flags=re.ASCII)},
        ),
        Row(
            t.CONNECTION,
            connection,
            key,
            values | ({"connection_url": url} if url else {}),
            connection_basics(build, name),
            # An alias that nothing uses yet has no endpoint to connect to.
            optional=not url,
            guards=tuple(row.id for row in credentials),
        ),
        *credentials,
    ]


def active_connection(live: Snapshot, alias: Record | None) -> Record | None:
    found = live.find(t.CONNECTION, "connection_alias", alias["sys_id"]) if alias else []
    return next((record for record in found if record.get("active") == "true"), None)


def read(view: View, record: Record) -> dict[str, Any]:
    connection = active_connection(view.live, record)
    url = connection.get("connection_url") if connection else None
    return {"name": record.get("name"), "url": url, "auth": credential.read(view.live, connection)}


def check(build: Build, alias: Alias) -> Iterator[Finding]:
    executes = (
        any(agent.alias == build.key for agent in build.stack.agents.values()) if alias.existing else False
    )
    if executes and build.live("alias") and not build.live("connection"):
        message = "the alias has no active HTTP connection, so calls would go nowhere."
        yield error("not-found", message, "Ask its owner to add one, or declare an alias of your own.")


KIND = Kind("alias", (t.ALIAS, t.CONNECTION, t.CONNECTION_MAPPING, *credential.TABLES), rows, read, check)
