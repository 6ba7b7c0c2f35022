"""What `disable` and `enable` need to know of an agent."""

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds.acl.reading import unguarded
from a2a_iac.kinds.agent import tables as t
from a2a_iac.kit.access import Switch
from a2a_iac.servicenow.calls import Record


def agents_named(live: Snapshot, text: str) -> list[Record]:
    """External and internal ones alike."""
    return [*live.find(t.AGENT, "name", text), *live.find(t.AGENT, "sys_id", text)]


def named(live: Snapshot, text: str) -> list[Record]:
    return [record for record in agents_named(live, text) if record.get("agent_type") == "external"]


def obstacle_of(live: Snapshot, agent: Record) -> str:
    return unguarded(live, agent, t.ACL_KIND)


def switches(live: Snapshot, record: Record) -> list[Switch]:
    obstacle = obstacle_of(live, record)
    return [
        Switch(t.CONFIG, each, obstacle=obstacle) for each in live.find(t.CONFIG, "agent", record["sys_id"])
    ]
