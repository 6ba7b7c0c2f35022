"""What `disable` and `enable` need to know of a client."""

from a2a_iac.engine.ids import MARK, RESOURCE_DIGITS, row_id
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds.inbound_client import tables as t
from a2a_iac.kinds.inbound_client.reading import table_of
from a2a_iac.kit.access import Switch
from a2a_iac.servicenow.calls import Record


def named(live: Snapshot, text: str) -> list[Record]:
    entities, keys = (
        [*live.find(table, "name", text), *live.find(table, "sys_id", text)]
        for table in (t.ENTITY, t.API_KEY)
    )
    # An alias's OAuth provider is in the same table, and often has its agent's name.
    return [entity for entity in entities if entity.get("type") == "client"] + keys


def switches(live: Snapshot, record: Record) -> list[Switch]:
    """The client or key itself, and any profile of its own that a person switched off."""
    sys_id = record["sys_id"]
    profiles = [Switch(t.TOKEN_PROFILE, each) for each in live.find(t.TOKEN_PROFILE, t.ENTITY, sys_id)]
    if sys_id.startswith(MARK) and (
        own := live.get(t.KEY_PROFILE, row_id(sys_id[:RESOURCE_DIGITS], "key-profile"))
    ):
        profiles.append(Switch(t.KEY_PROFILE, own))
    return [Switch(table_of(live, record), record), *(profile for profile in profiles if not profile.is_on)]
