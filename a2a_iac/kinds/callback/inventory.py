"""A callback as `inventory` lists it."""

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds.alias.inventory import connections
from a2a_iac.kinds.callback.rows import REGISTRY, is_verified, read
from a2a_iac.kit.inventory import Profile, destinations
from a2a_iac.kit.reading import View
from a2a_iac.servicenow.calls import Record


def find_listed(live: Snapshot) -> list[Record]:
    """Whatever was typed as its URL."""
    return live.listing(REGISTRY, "sys_id", "")


def profile(view: View, record: Record, instance_url: str) -> Profile:
    reading = read(view, record)
    calls = connections(view, (reading.records["connection"] or {}).get("connection_alias"))
    return Profile(
        listing="callbacks",
        name=record.get("url", ""),
        active=is_verified(record),
        records=[*reading.records.values(), *calls.records],
        direction="outbound",
        endpoint=record.get("url", ""),
        destinations=[*destinations(reading.entry), *calls.destinations],
        auth=reading.entry.auth.type,
        lacks=[] if is_verified(record) else ["verification"],
    )
