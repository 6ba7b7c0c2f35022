from collections.abc import Iterator

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds.settings.rows import (
    CHANNEL,
    CURRENT,
    PROPERTY,
    TABLES,
    current,
    key_of,
    record_of,
    rows,
    value_of,
)
from a2a_iac.kinds.settings.spec import GRANT, INBOUND, OUTBOUND, InstanceSetting, Settings
from a2a_iac.kit.access import NOBODY, OUTSIDE, Access, Grant
from a2a_iac.kit.build import name_of
from a2a_iac.kit.doctor import Check
from a2a_iac.kit.kind import Kind, nothing
from a2a_iac.kit.reading import Reading, View, words
from a2a_iac.servicenow.calls import Record

_LETS_IN = {
    INBOUND: "outside systems can call every exposed agent",
    GRANT: "any OAuth client of the instance that has a user can sign in with its secret alone",
}


def _read(view: View, record: Record) -> Reading[InstanceSetting]:
    entry = InstanceSetting.model_construct({"value"}, name=key_of(record), value=value_of(record))
    return Reading(entry, {"setting": record})


def _find_all(live: Snapshot) -> list[Record]:
    """A property that has no row is off."""
    return [record_of(live, key) or {"sys_id": "", "name": name_of(row)} for key, row in CURRENT.items()]


def _admits(live: Snapshot, record: Record) -> Access:
    news = _LETS_IN.get(key_of(record))
    return Access("on", (Grant(OUTSIDE, news=news),)) if news and value_of(record) else NOBODY


def _doctor(live: Snapshot) -> Iterator[Check]:
    for key in CURRENT:
        value = current(live, key)
        shown = "not set" if value is None else str(value).lower()
        if key == OUTBOUND and not value:
            cure = f"External agents need it: add `settings: {{{key}: true}}` to the manifests."
            yield Check(f"settings.{key}", "warning", shown, cure)
        else:
            yield Check(f"settings.{key}", "ok", shown)


SETTINGS = Kind(
    spec=InstanceSetting,
    fixed_keys=Settings,
    section="settings",
    about="Instance-wide switches.",
    check=nothing,
    tables=lambda _: TABLES,
    roots=(PROPERTY, CHANNEL),
    rows=rows,
    read=_read,
    find_all=_find_all,
    headline=lambda reading: [words(reading)["value"]],
    admits=_admits,
    check_instance=nothing,
    export=lambda export, address, entry: entry,
    doctor=_doctor,
    essential=True,
)
