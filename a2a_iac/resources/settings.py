"""Instance-wide switches. Each is a resource of its own, with no ledger entry, so none is ever reverted."""

from collections.abc import Iterator
from typing import Any

from a2a_iac.engine.rows import Row
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.findings import Finding, warning
from a2a_iac.manifest.models import InboundOAuth, Stack
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import Build, Kind, View, flag, lookup
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.sign_in import GRANT_PROPERTY

MODE = "communication_mode"
GRANT = "client_credentials"
_PROPERTIES = {
    "external_agents": "sn_aia.external_agents.enabled",
    "third_party_access": "sn_aia.internal_agents.enabled_external",
    GRANT: GRANT_PROPERTY,
}
_CHANNEL = "AI Agent A2A Channel"
CURRENT = {key: lookup(t.PROPERTY, "property", name, optional=True) for key, name in _PROPERTIES.items()} | {
    MODE: lookup(t.CHAT_CHANNEL, "channel", _CHANNEL, optional=True)
}


def declared(stack: Stack) -> dict[str, bool | str]:
    found = {key: value for key, value in stack.settings if value is not None}
    if any(isinstance(client.auth, InboundOAuth) for client in stack.inbound_clients.values()):
        found[GRANT] = True
    return found


def rows(build: Build, value: bool | str) -> list[Row]:
    row = build.id("setting")
    if build.key == MODE:
        values = {"synchronous": flag(value == "sync")}
        return [
            lookup(t.CHAT_CHANNEL, "channel", _CHANNEL),
            Row(
                t.CHAT_CHANNEL,
                row,
                ("name",),
                {**values},
                {"name": _CHANNEL},
                origin="borrowed",
                optional=True,
            ),
        ]
    initial = {"name": _PROPERTIES[build.key], "type": "boolean"}
    return [Row(t.PROPERTY, row, ("name",), {"value": flag(bool(value))}, {**initial}, origin="borrowed")]


def _value(record: Record) -> bool | str:
    if "synchronous" in record:
        return "sync" if record["synchronous"] == "true" else "async"
    return record.get("value", "").strip().lower() == "true"


def read(view: View, record: Record) -> dict[str, Any]:
    return {"value": _value(record)}


def read_all(live: Snapshot) -> dict[str, bool | str]:
    found = {key: live.first(row.table, "name", str(row.initial["name"])) for key, row in CURRENT.items()}
    return {key: _value(record) for key, record in found.items() if record}


def expected(build: Build, key: str) -> bool | str | None:
    """What a setting will be after this plan; None if that is not known."""
    if (value := getattr(build.stack.settings, key)) is not None:
        return value  # type: ignore[no-any-return]
    if record := build.survey.bound.get(CURRENT[key].id):
        return _value(record)
    return None if key == MODE or t.PROPERTY in build.survey.live.gaps else False


def needs(build: Build, key: str) -> Iterator[Finding]:
    if expected(build, key) is False:
        message = f"{_PROPERTIES[key]} is off, so the instance will refuse the calls."
        yield warning("settings-disabled", message, f"Add `settings: {{{key}: true}}`.")


KIND = Kind("settings", (t.PROPERTY, t.CHAT_CHANNEL), rows, read)
