"""What can be wrong with a declared workflow: in the manifests, on the instance, and in its version."""

import re
from collections.abc import Iterator
from dataclasses import replace

from a2a_iac.engine.rows import Ref
from a2a_iac.findings import Finding, error, warning
from a2a_iac.kinds.acl.spec import Acl
from a2a_iac.kinds.agent.naming import name_findings
from a2a_iac.kinds.agent.script import accepted_templates
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.agent.tables import VERSION
from a2a_iac.kinds.workflow import run_as
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.members import Seat, agents_in, seats
from a2a_iac.kinds.workflow.reading import quoted
from a2a_iac.kinds.workflow.spec import Workflow
from a2a_iac.kit.build import Build
from a2a_iac.kit.export import missing_keys
from a2a_iac.kit.kind import FollowUp, Manifests, Remark, mistake

_MOST_MEMBERS = 100
_OWNERS_KEYS = ("description", "steps", "acl", "run_as", "mode", "channels", "active", "extra")
_WHAT_TO_ADD = {
    "steps": "what to do, naming each member",
    "acl": "who may run it",
    "run_as": "{roles: [ROLE]} for its caller, limited to those roles, or {user: AI_USER}",
}


def narrower(member: str, admits: str, workflow: str, lets_in: str) -> Finding:
    message = (
        f"{member} ({admits}) admits fewer people than {workflow} ({lets_in}), "
        "so a run stops at its start for the others."
    )
    hint = (
        "Widen the agent's ACL or narrow the workflow's. "
        "If one role contains the other, accept it with `ignore: [member-narrower]`."
    )
    return error("member-narrower", message, hint)


def omitted(steps: str, agent: str, workflow: str) -> Iterator[Finding]:
    """The orchestrator matches the steps to the members' names, and is not strict about their spelling."""

    def spaced(text: str) -> str:
        return " ".join(re.split(r"[\W_]+", f" {text} ".casefold()))

    if agent and spaced(agent) not in spaced(steps):
        message = f'the steps of "{workflow}" never name its member "{agent}", which may then never be asked.'
        yield warning("steps-omit-agent", message, "Name it in the steps as Studio does.")


def check(workflow: Workflow, manifests: Manifests) -> Iterator[Remark]:
    names = [str(each).casefold() for each in workflow.agents]
    if len(names) > _MOST_MEMBERS:
        yield mistake(f"a team has at most {_MOST_MEMBERS} members.", "Split the workflow.", "agents")
    if workflow.existing:
        yield from _check_existing(workflow)
        return
    for key in missing_keys(workflow):
        hint = f"Add it: {_WHAT_TO_ADD[key]}. For someone else's workflow, add `existing: true`."
        yield mistake(f"`{key}` is missing.", hint)
    if workflow.steps is not None and not workflow.steps.strip():
        yield mistake("`steps` is empty.", f"Write {_WHAT_TO_ADD['steps']}.", "steps")
    for finding in name_findings(workflow.name or ""):
        yield Remark(replace(finding, hint="Give it a `name` without that."), ("name",))
    yield from (Remark(finding, ("agents",)) for finding in declared_narrower(workflow, manifests))


def _check_existing(workflow: Workflow) -> Iterator[Remark]:
    if not workflow.agents:
        yield mistake("it adds no member.", "List some under `agents`, or remove the entry.", "agents")
    for key in _OWNERS_KEYS:
        if key in workflow.model_fields_set and getattr(workflow, key) not in (None, [], {}):
            message = f"an existing workflow only gets members, so it takes no `{key}`."
            yield mistake(message, f"Remove `{key}`, or `existing` to manage the workflow.", key)


def declared_narrower(workflow: Workflow, manifests: Manifests) -> Iterator[Finding]:
    """As far as the manifests alone show it."""
    outer = manifests.entries.get(f"{Acl.kind}.{workflow.acl}")
    for address in (f"{Agent.kind}.{key}" for key in workflow.agents if isinstance(key, str)):
        agent = manifests.entries.get(address)
        inner = manifests.entries.get(f"{Acl.kind}.{agent.acl}") if isinstance(agent, Agent) else None
        if isinstance(outer, Acl) and isinstance(inner, Acl) and not _covers(inner, outer):
            yield narrower(address, inner.audience(), "the workflow", outer.audience())


def _covers(inner: Acl, outer: Acl) -> bool:
    inside, outside = ({role.casefold() for role in each.roles} for each in (inner, outer))
    if "public" in (inner.access, *inside):
        return True
    if "public" in (outer.access, *outside):
        return False
    return inner.access == "authenticated" or (outer.access == "roles" and outside <= inside)


def check_instance(build: Build[Workflow]) -> Iterator[Finding]:
    workflow, held = build.entry, build.live("workflow")
    if workflow.existing and not held:
        return
    if workflow.existing and not held.get("team"):
        yield error("not-found", "the workflow has no team to join.", "Ask its owner to add one in Studio.")
    if workflow.existing:
        yield from _still_owned(build)
    steps = held.get("base_plan", "") if workflow.existing else workflow.steps or ""
    for seat in seats(build):
        yield from omitted(steps, _name_of(build, seat), workflow.name or build.key)
        if _is_off(build, seat) and (workflow.existing or build.live("override").get("active") == "true"):
            message = f"its member {seat.label} is switched off, so the steps that need it will fail."
            yield warning("agent-inactive", message, "Switch that on, or take it out of `agents`.")
    if not workflow.existing:
        yield from (*run_as.findings(build), *accepted_templates(build), *_undeclared_members(build))


def _still_owned(build: Build[Workflow]) -> Iterator[Finding]:
    """The workflow would stay, and lose its ACL, its switch and all else that the entry made for it."""
    state, sys_id = build.context.survey.states[build.prefix], build.live("workflow")["sys_id"]
    stays = (t.WORKFLOW, sys_id) not in state.to_delete
    was_guest = state.entry is not None and state.entry.host
    if stays and not was_guest and any(table != t.MEMBER for table, _ in state.to_delete):
        message = "this entry has managed the workflow, so `existing` would delete its ACL and its switch."
        hint = "To hand it over, apply `release: true` without `existing`, then join it under another key."
        yield error("in-use", message, hint)


def _name_of(build: Build[Workflow], seat: Seat) -> str:
    """As it will be after the apply."""
    survey = build.context.survey
    row = survey.rows[seat.agent]
    if not row.written:
        return survey.bound.get(row.id, {}).get("name", "")
    return survey.eventually(Ref(row.id, "name"))[0]


def _is_off(build: Build[Workflow], seat: Seat) -> bool:
    survey = build.context.survey
    row = survey.rows[seat.switch]
    if row.written:
        return row.values.get("active") == "false"
    return seat.agent in survey.bound and row.id not in survey.bound


def _undeclared_members(build: Build[Workflow]) -> Iterator[Finding]:
    survey = build.context.survey
    known = {survey.bound.get(seat.agent, {}).get("sys_id") for seat in seats(build)}
    leaving = survey.states[build.prefix].to_delete.items()
    known |= {record.get("agent") for (table, _), record in leaving if table == t.MEMBER}
    team = {"team": build.live("team").get("sys_id", "")}
    if names := [a.get("name", "") for a in agents_in(build.snapshot, team) if a["sys_id"] not in known]:
        message = f"its team also has {quoted(names)}, which someone else put there and apply leaves."
        yield warning("unclaimed", message, "List them under `agents`, or remove them in Studio.")


def follow_up(build: Build[Workflow]) -> Iterator[FollowUp]:
    """Whether the platform copies new steps to the published version, and which copy runs, is open."""
    live, held = build.snapshot, build.live("workflow")
    if build.entry.existing or not held:
        return
    steps, same = held.get("base_plan", ""), live.tables[t.WORKFLOW].same
    versions = [v for v in live.find(VERSION, "target_id", held["sys_id"]) if v.get("state") == "published"]
    published = versions[-1].get("instructions", "") if versions else ""
    hint = "Open the workflow in Studio, and publish a version that has them."
    if not same("base_plan", build.entry.steps or "", steps):
        return  # They are yet to be written.
    if not published:
        message = "no published version with steps can be read, so it is unchecked which steps run."
        yield FollowUp(warning("declined", message, hint), waits=False)
    elif not same("base_plan", steps, published):
        message = "its published version does not have the declared steps, so other steps may run."
        yield FollowUp(warning("declined", message, hint), waits=True)
