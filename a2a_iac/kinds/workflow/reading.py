"""A workflow's records, read back as an entry."""

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds.acl.reading import NO_ACL, audience, unguarded
from a2a_iac.kinds.agent import reading as agent_reading
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.agent.tables import AGENT
from a2a_iac.kinds.channel import rows as channel
from a2a_iac.kinds.workflow import run_as
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.members import agents_in, holding, sharing_team
from a2a_iac.kinds.workflow.spec import Member, Workflow
from a2a_iac.kit.access import Access, Switch
from a2a_iac.kit.reading import Reading, View
from a2a_iac.servicenow.calls import Record


def overrides(live: Snapshot, workflow: Record) -> list[Record]:
    return live.find(t.OVERRIDE, "usecase_configuration", workflow["sys_id"])


def is_active(live: Snapshot, workflow: Record) -> bool:
    return any(each.get("active") == "true" for each in overrides(live, workflow))


def read(view: View, record: Record) -> Reading[Workflow]:
    live = view.live
    agents = [_member(view, agent) for agent in agents_in(live, record)]
    managed = view.address(record) or record["sys_id"] in view.managed
    if view.is_others(record) or not (managed or _can_be_adopted(live, record)):
        entry = Workflow.model_construct(name=record.get("name"), agents=agents, existing=True)
        return Reading(entry, {"workflow": record})
    admitted, channels = audience(live, record, t.ACL_KIND), channel.read(live, record)
    records = {
        "workflow": record,
        "override": next(iter(overrides(live, record)), None),
        "mask": live.first(t.MASK, "agent", record["sys_id"]),
        "acl": admitted.record,
    }
    entry = view.read(
        Workflow,
        records,
        agents=agents,
        run_as=run_as.read(live, records["override"], records["mask"]),
        active=is_active(live, record),
    )
    return Reading(
        entry,
        records,
        {"acl": admitted.text, "channels": ", ".join(each.natural_key() for each in channels)},
        {"acl": admitted.entry, "channels": channels} if admitted.entry else {"channels": channels},
    )


def _member(view: View, agent: Record) -> str | Member:
    if agent.get("agent_type") == "external" and not view.is_others(agent):
        return view.key(Agent.kind, agent)
    return Member.model_construct(name=agent.get("name", ""))


def _can_be_adopted(live: Snapshot, workflow: Record) -> bool:
    """Not if it ships with an application, shares its team, or has ACLs that no entry can say."""
    admitted = audience(live, workflow, t.ACL_KIND)
    custom = workflow.get("record_type") in ("custom", "") and workflow.get("sys_scope") in ("global", "")
    return custom and not sharing_team(live, workflow) and bool(admitted.entry or admitted.text == NO_ACL)


def find_all(live: Snapshot) -> list[Record]:
    """Those that have an external member, and the stack's own. The others have nothing to do with A2A."""
    agents = live.find(AGENT, "agent_type", "external")
    found = [workflow for agent in agents for workflow in holding(live, agent["sys_id"])]
    for prefix in live.resource_prefixes():
        found += [record for table, record in live.under(prefix) if table == t.WORKFLOW]
    return list({workflow["sys_id"]: workflow for workflow in found}.values())


def named(live: Snapshot, text: str) -> list[Record]:
    return [*live.find(t.WORKFLOW, "name", text), *live.find(t.WORKFLOW, "sys_id", text)]


def admits(live: Snapshot, record: Record) -> Access:
    admitted = audience(live, record, t.ACL_KIND)
    return Access(admitted.text, admitted.grants, is_active(live, record))


def switches(live: Snapshot, record: Record) -> list[Switch]:
    obstacle = unguarded(live, record, t.ACL_KIND)
    found = overrides(live, record)
    if not found and t.OVERRIDE not in live.gaps:
        # The platform makes no such row, and the workflow may run without one.
        missing = {"usecase_configuration": record["sys_id"]}
        return [Switch(t.OVERRIDE, missing, obstacle="it has no row that switches it on")]
    awaits = ""
    if not is_active(live, record):
        off = [each for each in agents_in(live, record) if not agent_reading.is_active(live, each)]
        awaits = f'its member "{off[0].get("name")}" is off' if off else ""
    return [Switch(t.OVERRIDE, each, obstacle=obstacle, awaits=awaits) for each in found]


def triggers(live: Snapshot, started: Record) -> list[str]:
    """Their names. A trigger may name a workflow itself, and a workflow or an agent through a link."""
    links = live.find(t.TRIGGER_LINK, "related_resource_record", started["sys_id"])
    found = [live.follow(t.TRIGGER_LINK, link, "trigger_configuration") or link for link in links]
    found += live.find(t.TRIGGER, "usecase", started["sys_id"])
    return sorted({each.get("name") or each["sys_id"] for each in found})


def quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
