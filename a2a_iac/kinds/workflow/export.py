"""An exported workflow as a person would write it, and what stays in Studio."""

from pathlib import Path
from typing import Any

from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.checks import declared_narrower
from a2a_iac.kinds.workflow.members import agents_in
from a2a_iac.kinds.workflow.narrower import shut_out
from a2a_iac.kinds.workflow.reading import overrides, quoted, triggers
from a2a_iac.kinds.workflow.spec import Member, Workflow
from a2a_iac.kit.export import Export
from a2a_iac.kit.kind import Manifests


def tidied(export: Export, address: str, workflow: Workflow) -> Workflow:
    live, record = export.live, export.records[address]
    members = _members(export, address, workflow)
    changes: dict[str, Any] = {"agents": [*members.values()]}
    if workflow.description == workflow.name:
        changes["description"] = None
    if workflow.existing:
        export.causes[address] = "it is somebody else's, shares its team, or has ACLs that no key can say"
    if names := triggers(live, record):
        export.warn(f"not carried: its triggers {quoted(names)}.", "Triggers stay in Studio.", address)
    if not (workflow.existing or overrides(live, record)):
        message = "it has no row that switches it on, so it is written as inactive, although it may run."
        export.warn(message, "Set `active: true` if it is in use.", address)
    narrower = [agent_id for agent_id in members if shut_out(live, (record["sys_id"], agent_id))]
    if narrower or any(declared_narrower(workflow, Manifests(Path(), export.entries))):
        changes["ignore"] = [*workflow.ignore, "member-narrower"]
        message = "it is exported with `ignore: [member-narrower]`."
        export.warn(message, "Review the ACLs of its members.", address)
    namesakes, owner = live.find(t.WORKFLOW, "name", workflow.name), export.owner(record)
    if owner and owner.host and not owner.adopted and len(namesakes) < 2:
        return workflow.model_copy(update=changes)  # Its member rows are the stack's already.
    return export.adopting(address, workflow.model_copy(update=changes), namesakes)


def _members(export: Export, address: str, workflow: Workflow) -> dict[str, str | Member]:
    """By sys_id. An agent that is not exported goes by its name. In an existing workflow, only ours count."""
    record, found = export.records[address], dict[str, str | Member]()
    owner = export.owner(record)
    seats = export.live.find(t.MEMBER, "team", record.get("team"))
    ours = {each.get("agent") for each in seats if owner and export.owner(each) == owner}
    added_by_other_stacks = {each.get("agent") for each in seats if export.foreign(each)}
    for member, agent in zip(workflow.agents, agents_in(export.live, record), strict=True):
        by_key = isinstance(member, str)
        if agent["sys_id"] in added_by_other_stacks:
            message = f'its member "{agent.get("name")}" is left out, since another stack added it.'
            export.warn(message, "It stays in the team.", address)
            continue
        if workflow.existing and agent["sys_id"] not in ours and (ours or not by_key):
            continue
        if by_key and f"{Agent.kind}.{member}" not in export.entries:
            member = Member.model_construct(name=agent.get("name", ""))
        if member not in found.values():
            found[agent["sys_id"]] = member
    return found
