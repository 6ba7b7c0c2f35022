"""What is deployed, whether it has drifted, and how its recent runs ended."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from a2a_iac.addresses import kind_of
from a2a_iac.commands.deployed import hosts, readings, roots
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.make import located, make_plan
from a2a_iac.commands.selection import select
from a2a_iac.engine.plan.changes import Change
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Refusal, warning
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Facts
from a2a_iac.kit.listing import AgentStatus, RecentCall, RecentRun
from a2a_iac.manifest.project import Project
from a2a_iac.report.document import Plan
from a2a_iac.report.status import ResourceStatus, Status
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.history import EXECUTION_PLAN, ending, recent_runs
from a2a_iac.servicenow.outbound_log import call_ending, recent_calls
from a2a_iac.urls import is_url

_Line = TypeVar("_Line", AgentStatus, ResourceStatus)


def status(project: Project, instance: Instance, only: Sequence[str] = ()) -> Status:
    chosen, plan = select(project, only), None
    try:
        planned = make_plan(project, instance, only)
        plan, survey = planned.plan, planned.survey
        findings = [
            *plan.findings,
            *(warning("waiting", wait.message, "", wait.address) for wait in plan.waits if not wait.code),
        ]
    except Refusal as refusal:
        survey = located(project, instance, chosen, only, Facts()).survey
        # What would stop a plan is part of the status, and no failure of this command.
        findings = [replace(finding, level="warning") for finding in refusal.findings]
    live, wanted = survey.live, [*chosen, *only] if only else None
    declared = {row.table for row in survey.rows.values()}
    found = live.settle_whole(lambda: readings(survey, _records(survey, wanted)), declared)
    endpoints = live.settle(
        lambda: {a: KINDS[kind_of(a)].endpoint(live, root) for a, root in _records(survey, wanted).items()}
    )
    # What is only looked up has no root, and is there if the lookup found it.
    looked_up = {
        state.resource.address
        for state in survey.states.values()
        if state.resource.rows and not state.resource.root and state.resource.rows[0].id in survey.bound
    }
    drift = _drift(project, plan)
    agents, resources = [], []
    for address in sorted({*found, *(address for address in chosen if kind_of(address) in KINDS)}):
        kind, reading = KINDS[kind_of(address)], found.get(address)
        state = drift.get(address, "in sync" if plan else "unknown") if reading else "not deployed"
        if address in looked_up:
            resources.append(ResourceStatus(address, "in sync", "existing"))
        elif not kind.status:
            headline = ", ".join(filter(None, kind.headline(reading))) if reading else ""
            resources.append(ResourceStatus(address, state, headline))
        elif reading:
            line = kind.status(reading, instance.url)
            agents.append(replace(line, address=address, drift=state, endpoint=endpoints[address]))
        else:
            agents.append(AgentStatus(address, state))
    _add_runs(instance, [line for line in agents if line.sys_id])
    _add_calls(instance, [line for line in agents if is_url(line.endpoint)])
    changing = [change.address for change in plan.changes] if plan else []
    others = [address for address in changing if not KINDS[kind_of(address)].status]
    writers = {change.address: change for change in plan.changes if change.changed_by} if plan else {}
    agents = [_with_writer(line, project, writers) for line in agents]
    resources = [_with_writer(line, project, writers) for line in resources]
    return Status(project.name, agents, resources, others, findings)


def _records(survey: Survey, wanted: Sequence[str] | None) -> dict[str, Record]:
    records = hosts(survey) | roots(survey)
    for state in survey.states.values():
        if (root := state.resource.root) and root.id in survey.bound:
            records[state.resource.address] = survey.bound[root.id]
    return {address: record for address, record in records.items() if wanted is None or address in wanted}


def _drift(project: Project, plan: Plan | None) -> Mapping[str, str]:
    """The state of each address that is not in sync. An entry drifts with those that it needs."""
    if plan is None:
        return {}
    changed = {change.address for change in plan.changes}
    drifted = changed.union(
        address for address, needs in project.needs.items() if not changed.isdisjoint(needs)
    )
    return (
        dict.fromkeys(drifted, "drifted")
        | {wait.address: wait.code or "waiting" for wait in plan.waits}
        | {change.address: "removed" for change in plan.changes if change.action == "delete"}
    )


def _with_writer(line: _Line, project: Project, writers: Mapping[str, Change]) -> _Line:
    """The latest, of its own records and of those that it needs."""
    found = [
        writers[each] for each in (line.address, *project.needs.get(line.address, ())) if each in writers
    ]
    latest = max(found, key=lambda change: change.changed_on, default=None)
    return replace(line, changed_by=latest.changed_by, changed_on=latest.changed_on) if latest else line


def _add_runs(instance: Instance, agents: list[AgentStatus]) -> None:
    runs = recent_runs(instance.client, [agent.sys_id for agent in agents])
    for agent in agents:
        agent.runs = None if runs is None else [_run(instance.url, record) for record in runs[agent.sys_id]]


def _add_calls(instance: Instance, agents: list[AgentStatus]) -> None:
    calls = recent_calls(instance.client, {agent.endpoint for agent in agents})
    for agent in agents:
        agent.calls = None if calls is None else list(map(_call, calls[agent.endpoint]))


def _call(record: Record) -> RecentCall:
    return RecentCall(record.get("sys_created_on", ""), call_ending(record))


def _run(instance_url: str, record: Record) -> RecentRun:
    link = f"{instance_url}/{EXECUTION_PLAN}.do?sys_id={record['sys_id']}"
    return RecentRun(record.get("sys_created_on", ""), ending(record), link)
