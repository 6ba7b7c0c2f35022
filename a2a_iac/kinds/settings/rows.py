"""Each setting is one column of a stock row: a system property, or the A2A channel."""

from collections.abc import Iterator
from typing import Any

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Borrowed, Later, Row
from a2a_iac.engine.tables import PLAIN, Field, Table, plain
from a2a_iac.findings import Finding, warning
from a2a_iac.kinds.settings.spec import GRANT, INBOUND, MODE, OUTBOUND, InstanceSetting, declared, setting
from a2a_iac.kit.build import Build, flag, lookup, name_of
from a2a_iac.kit.export import Export
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.sign_in import GRANT_PROPERTY

PROPERTY, CHANNEL = "sys_properties", "sys_cs_channel"
TABLES = (
    Table(
        PROPERTY,
        {"name": PLAIN, "value": Field(meaning=lambda text: text.strip().lower())},
        owner="borrowed",
        cost="writing a property flushes the instance's caches, which can slow it for up to ten minutes",
    ),
    Table(CHANNEL, plain("name", "synchronous"), owner="borrowed"),
)
_A2A_CHANNEL = "AI Agent A2A Channel"
CURRENT = {
    OUTBOUND: lookup(PROPERTY, "property", "sn_aia.external_agents.enabled", optional=True),
    INBOUND: lookup(PROPERTY, "property", "sn_aia.internal_agents.enabled_external", optional=True),
    GRANT: lookup(PROPERTY, "property", GRANT_PROPERTY, optional=True),
    MODE: lookup(CHANNEL, "channel", _A2A_CHANNEL, optional=True),
}
"""A kind that depends on a setting lists its lookup among its own rows, and can then use `expected`."""


def rows(build: Build[InstanceSetting]) -> list[Row]:
    value, name, source = build.entry.value, {"name": name_of(CURRENT[build.key])}, Borrowed(("name",))
    if build.key == MODE:
        values, labels = {"synchronous": flag(value == "sync")}, {"synchronous": "value"}
        channel = build.row("setting", CHANNEL, source, values, name, labels, optional=True)
        return [lookup(CHANNEL, "channel", _A2A_CHANNEL), channel]
    initial = name | {"type": "boolean"}
    # Switching off takes access away, and so does not wait.
    values, later = {"value": flag(bool(value))}, Later(last=bool(value))
    return [build.row("setting", PROPERTY, source, values, initial, {"value": "value"}, later=later)]


def key_of(record: Record) -> str:
    return next(key for key, row in CURRENT.items() if name_of(row).casefold() == record["name"].casefold())


def value_of(record: Record) -> bool | str:
    if key_of(record) == MODE:
        return "sync" if record.get("synchronous") == "true" else "async"
    return record.get("value", "").strip().lower() == "true"


def record_of(live: Snapshot, key: str) -> Record | None:
    return live.first(CURRENT[key].table, "name", name_of(CURRENT[key]))


def current(live: Snapshot, key: str) -> bool | str | None:
    record = record_of(live, key)
    return value_of(record) if record else None


def expected(build: Build[Any], key: str) -> bool | str | None:
    """What a setting will be after this plan; None if that is not known."""
    if (value := declared(build.context.entries, key)) is not None:
        return value
    if record := build.found(CURRENT[key]):
        return value_of(record)
    return None if key == MODE or PROPERTY in build.snapshot.gaps else False


def needs(build: Build[Any], key: str) -> Iterator[Finding]:
    if expected(build, key) is False:
        message = f"{name_of(CURRENT[key])} is off, so the instance will refuse the calls."
        yield warning("settings-disabled", message, f"Add `settings: {{{key}: true}}`.")


def export_too(export: Export, *keys: str) -> None:
    """Write those of these settings that are on."""
    for key in keys:
        if value := current(export.live, key):
            export.entries |= setting(key, value)
