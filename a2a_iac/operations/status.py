"""What is deployed, whether it has drifted, and how its recent runs ended."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from a2a_iac.findings import Refusal, warning
from a2a_iac.manifest.project import Project
from a2a_iac.operations.deployment import locate
from a2a_iac.operations.instance import Instance
from a2a_iac.operations.inventory import entries, roots
from a2a_iac.operations.planning import make_plan
from a2a_iac.operations.selection import select
from a2a_iac.report.status import AgentStatus, RecentRun, Status
from a2a_iac.resources import acl, exposed_agent
from a2a_iac.resources import tables as t
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.queries import PAGE, Query

RECENT = 5
_PLAN_FIELDS = ("state", "state_reason", "sys_created_on")


def status(project: Project, instance: Instance, only: Sequence[str] = ()) -> Status:
    chosen, url = select(project, only), instance.url
    try:
        planned = make_plan(project, instance, only)
        survey, findings = planned.survey, planned.plan.findings
        drift = {change.address: change.action for change in planned.plan.changes}
        findings = [*findings, *(warning("waiting", w.message, "", w.address) for w in planned.plan.waits)]
    except Refusal as refusal:
        survey, findings, drift = locate(project, instance, chosen, only).survey, list(refusal.findings), None
    shown = ("agent.", "exposed_agent.")

    def read() -> tuple[dict[str, Record], dict[str, dict[str, Any]]]:
        declared = {
            s.resource.address: survey.bound[r.id]
            for s in survey.standings.values()
            if (r := s.resource.root) and r.id in survey.bound
        }
        records = {
            a: r
            for a, r in (roots(survey) | declared).items()
            if a.startswith(shown) and (not only or a in chosen or a in only)
        }
        return records, entries(survey, records)

    records, read_back = survey.live.settle_whole(read)
    agents = []
    for address in sorted({*records, *(address for address in chosen if address.startswith(shown))}):
        behind = [address, *project.needs.get(address, ())]
        state = (
            "unknown"
            if drift is None
            else "removed"
            if drift.get(address) == "delete"
            else "drifted"
            if drift.keys() & behind
            else "in sync"
        )
        line = AgentStatus(address, state if address in records else "not deployed")
        if address in records:
            _fill(line, url, records[address], read_back[address])
        agents.append(line)
    _add_runs(instance.client, url, [line for line in agents if line.sys_id])
    return Status(agents, [address for address in drift or () if not address.startswith(shown)], findings)


def _fill(line: AgentStatus, url: str, record: Record, entry: dict[str, Any]) -> None:
    line.name, line.sys_id = entry["name"] or "", record.get("agent") or record["sys_id"]
    line.link = f"{url}/{t.AGENT}.do?sys_id={line.sys_id}"
    if "exposed" in entry:
        line.active, line.access = (
            record.get("active") == "true",
            "exposed" if entry["exposed"] else "not exposed",
        )
        line.card_url, line.execution_url = (
            exposed_agent.card_url(url, line.sys_id),
            exposed_agent.execution_url(url, line.sys_id),
        )
    else:
        line.active, line.mode, line.access = entry["active"], entry["mode"] or "", acl.describe(entry["acl"])
        line.card_version = entry["card"].version if entry["card"] else ""


def _latest(
    client: Client, table: str, column: str, ids: list[str], fields: tuple[str, ...]
) -> list[Record] | None:
    [answer] = client.read([Query(table, column, tuple(ids), fields, newest=PAGE)])
    if len(answer.records) < PAGE:
        return None if answer.gap and not answer.records else answer.records
    # A busy agent can fill the page, and hide the quiet ones.
    answers = client.read([Query(table, column, (sys_id,), fields, newest=RECENT) for sys_id in ids])
    return [record for each in answers for record in each.records]


def _add_runs(client: Client, url: str, agents: list[AgentStatus]) -> None:
    """A plan names its agent only outside a workflow, and a task exists only if the agent was reached."""
    ids = [agent.sys_id for agent in agents]
    tasks = _latest(
        client, t.EXECUTION_TASK, "target_document_id", ids, ("execution_plan", "status", "sys_created_on")
    )
    direct = _latest(client, t.EXECUTION_PLAN, "agent", ids, _PLAN_FIELDS)
    plans = {plan["sys_id"]: plan for plan in direct or ()}
    unread = {task.get("execution_plan", "") for task in tasks or ()} - {"", *plans}
    plans |= {
        r["sys_id"]: r
        for r in client.read([Query(t.EXECUTION_PLAN, "sys_id", tuple(unread), _PLAN_FIELDS)])[0].records
    }
    runs: dict[str, dict[str, Record]] = defaultdict(dict)
    for plan in direct or ():
        runs[plan["agent"]][plan["sys_id"]] = plan
    for task in tasks or ():
        plan_id = task.get("execution_plan", "")
        runs[task["target_document_id"]][plan_id or task["sys_id"]] = task | plans.get(plan_id, {})
    for agent in agents:
        latest = sorted(
            runs[agent.sys_id].items(), key=lambda run: run[1].get("sys_created_on", ""), reverse=True
        )
        found = [
            RecentRun(
                run.get("sys_created_on", ""),
                _ending(run),
                f"{url}/{t.EXECUTION_PLAN}.do?sys_id={plan_id}",
            )
            for plan_id, run in latest[:RECENT]
        ]
        agent.runs = None if tasks is None and direct is None else found


def _ending(run: Record) -> str:
    """A plan has no state for failure: that shows in its reason, or in the agent's task."""
    cause = run.get("state_reason") or (
        run.get("status") if run.get("status") in ("error", "cancelled") else ""
    )
    return (run.get("state") or run.get("status") or "unknown") + (f" ({cause})" if cause else "")
