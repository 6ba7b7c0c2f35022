"""What a plan's changes mean for workflows, whoever manages those."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from a2a_iac.addresses import kind_of
from a2a_iac.engine.plan.future import future_of
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Ref
from a2a_iac.engine.state import State, Survey
from a2a_iac.findings import Finding, error, warning
from a2a_iac.kinds.agent.reading import is_active
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.agent.tables import AGENT, CONFIG
from a2a_iac.kinds.workflow import narrower
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.checks import omitted
from a2a_iac.kinds.workflow.members import agents_in, holding, seats, sharing_team
from a2a_iac.kinds.workflow.reading import quoted, triggers
from a2a_iac.kinds.workflow.spec import Workflow
from a2a_iac.kit.build import Context
from a2a_iac.servicenow.calls import Record


def check_changes(context: Context) -> Iterator[Finding]:
    survey = context.survey
    changed = [state for state in survey.states.values() if state.all_edits()]
    workflows = [state for state in changed if kind_of(state.resource.address) == Workflow.kind]
    agents = [(state, agent) for state in changed if (agent := _changed_agent(survey, state))]
    members = [(state, agent) for state, agent in agents if holding(survey.live, agent["sys_id"])]
    # By the sys_id of a workflow, the entry on which a finding about it can be accepted.
    declared = {
        _root_id(survey, state): state.resource.address
        for state in survey.states.values()
        if kind_of(state.resource.address) == Workflow.kind and state.resource.managed_rows
    }
    for state in (*workflows, *(state for state, _ in agents)):
        yield from (replace(f, address=state.resource.address) for f in _triggered(survey.live, state))
    if agents:
        yield from _unchecked(survey.live)
    if not (workflows or members or declared):
        return
    future = future_of(survey, changed)
    pairs: dict[narrower.Pair, str] = {}
    for state, agent in members:
        address = state.resource.address
        yield from (replace(f, address=address) for f in _of_agent(survey.live, future, agent, declared))
        for workflow in holding(future, agent["sys_id"]):
            pairs[workflow["sys_id"], agent["sys_id"]] = declared.get(workflow["sys_id"], address)
    for state in workflows:
        yield from (replace(f, address=state.resource.address) for f in _of_workflow(survey, future, state))
    # Whether or not the plan changes them, since an ACL or a team may have been changed by hand.
    listed: set[narrower.Pair] = set()
    for workflow_id, address in declared.items():
        build, root = context.build(address), future.held(t.WORKFLOW, workflow_id)
        if not root:
            continue
        ours = {survey.eventually(Ref(seat.agent))[0] for seat in seats(build)}
        listed |= {(workflow_id, agent_id) for agent_id in ours}
        team = ours if build.entry.existing else {agent["sys_id"] for agent in agents_in(future, root)}
        for user in (root, *sharing_team(future, root)):
            pairs |= {(user["sys_id"], each): declared.get(user["sys_id"], address) for each in sorted(team)}
    for pair, address in pairs.items():
        found = narrower.findings(survey.live, future, pair, declared=pair in listed)
        yield from (replace(f, address=address) for f in found)


def _triggered(live: Snapshot, state: State) -> Iterator[Finding]:
    """A trigger may start a workflow or a single agent."""
    for (table, _), record in state.to_delete.items():
        if table in (t.WORKFLOW, AGENT) and (names := triggers(live, record)):
            hint = "Delete them in Studio first, or keep its records with `release: true`."
            yield error("in-use", f"it cannot be deleted while it has triggers: {quoted(names)}.", hint)


def _unchecked(live: Snapshot) -> Iterator[Finding]:
    for table in (t.MEMBER, t.WORKFLOW):
        if (gap := live.gaps.get(table)) and not gap.no_table:
            message = f"cannot read {table}, so it is unchecked what the agents' changes do to workflows."
            yield warning("unreadable", message, "Give this account read access.")


def _root_id(survey: Survey, state: State) -> str:
    root = state.resource.root
    return survey.eventual_id(root) if root else ""


def _changed_agent(survey: Survey, state: State) -> Record | None:
    """The record of a deployed agent whose name, ACL or switch may change."""
    if kind_of(state.resource.address) != Agent.kind:
        return None
    touched = {edit.table for edit in state.all_edits()}
    if not any(table in (AGENT, CONFIG) or survey.live.tables[table].elevated for table in touched):
        return None
    return next((record for (table, _), record in state.owned.items() if table == AGENT), None)


def _names(workflows: list[Record]) -> str:
    names = sorted(workflow.get("name", "") for workflow in workflows)
    return f"the workflow{'s' if len(names) > 1 else ''} {quoted(names)}"


def _of_agent(live: Snapshot, future: Snapshot, agent: Record, declared: dict[str, str]) -> Iterator[Finding]:
    after, users = future.held(AGENT, agent["sys_id"]), holding(future, agent["sys_id"])
    if not after:
        left = [each for each in holding(live, agent["sys_id"]) if future.held(t.WORKFLOW, each["sys_id"])]
        if users:
            hint = "Take it out of those first, or keep its records with `release: true`."
            yield error("in-use", f"it cannot be deleted: it is a member of {_names(users)}.", hint)
        elif left:
            yield warning("in-use", f"it is deleted, and leaves {_names(left)}.", "Check their steps.")
        return
    if users and after.get("name") != agent.get("name"):
        yield warning("in-use", f"it is renamed, and is a member of {_names(users)}.", "Check their steps.")
        for workflow in (each for each in users if each["sys_id"] not in declared):
            yield from omitted(workflow.get("base_plan", ""), after.get("name", ""), workflow.get("name", ""))
    if users and is_active(live, agent) and not is_active(future, after):
        message = f"it is switched off, and is a member of {_names(users)}."
        yield warning("in-use", message, "The steps that need it will fail.")


def _of_workflow(survey: Survey, future: Snapshot, state: State) -> Iterator[Finding]:
    edits = [edit for edit in state.all_edits() if edit.table == t.MEMBER]
    for team in sorted({edit.before.get("team", "") for edit in edits if "team" in edit.after}):
        if left := future.find(t.WORKFLOW, "team", team):
            yield warning("in-use", f"its members leave {_names(left)}.", "Check their steps.")
    for team in sorted({edit.after.get("team") or edit.before.get("team", "") for edit in edits}):
        users = future.find(t.WORKFLOW, "team", team)
        if len(users) > 1:
            message = f"its team is shared, so its members change in {_names(users)}."
            yield warning("shared", message, "Check that this is meant for each.")
        added = {edit.after.get("agent") for edit in edits}
        counts = Counter(agent["sys_id"] for agent in agents_in(future, {"team": team}))
        for sys_id in (each for each, count in counts.items() if count > 1 and each in added):
            message = f'the agent "{future.held(AGENT, sys_id).get("name")}" would be in its team twice.'
            yield error("clash", message, "List it once, in one entry.")
