"""How the latest runs of some agents ended, and who last wrote some records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.queries import PAGE, Query

EXECUTION_PLAN = "sn_aia_execution_plan"
EXECUTION_TASK = "sn_aia_execution_task"
RECENT = 5
WRITER, WRITTEN = "sys_updated_by", "sys_updated_on"
_PLAN_FIELDS = ("state", "state_reason", "sys_created_on")
_TASK_FIELDS = ("execution_plan", "status", "sys_created_on")


def last_written(records: Iterable[Record | None]) -> Record:
    """Empty if none of them has a time."""
    dated = [record for record in records if record and record.get(WRITTEN)]
    return max(dated, key=lambda record: record[WRITTEN], default={})


def recent_runs(client: Client, agents: Sequence[str]) -> dict[str, list[Record]] | None:
    """By agent, its latest execution plans, newest first. None if the history cannot be read.

    A plan names its agent only outside a workflow, and a task exists only if the agent was reached.
    """
    tasks = _latest(client, EXECUTION_TASK, "target_document_id", agents, _TASK_FIELDS)
    direct = _latest(client, EXECUTION_PLAN, "agent", agents, _PLAN_FIELDS)
    if tasks is None and direct is None:
        return None
    plans = {plan["sys_id"]: plan for plan in direct or ()}
    unread = {task.get("execution_plan", "") for task in tasks or ()} - {"", *plans}
    [more] = client.read([Query(EXECUTION_PLAN, "sys_id", tuple(unread), _PLAN_FIELDS)])
    plans |= {plan["sys_id"]: plan for plan in more.records}
    runs: dict[str, dict[str, Record]] = defaultdict(dict)
    for plan in direct or ():
        runs[plan["agent"]][plan["sys_id"]] = plan
    for task in tasks or ():
        run_id = task.get("execution_plan") or task["sys_id"]
        runs[task["target_document_id"]][run_id] = task | plans.get(run_id, {}) | {"sys_id": run_id}
    return {
        agent: sorted(runs[agent].values(), key=lambda run: run.get("sys_created_on", ""), reverse=True)[
            :RECENT
        ]
        for agent in agents
    }


def ending(run: Record) -> str:
    """A plan has no state for failure: that shows in its reason, or in the agent's task."""
    status = run.get("status", "")
    cause = run.get("state_reason") or (status if status in ("error", "cancelled") else "")
    return (run.get("state") or status or "unknown") + (f" ({cause})" if cause else "")


def _latest(
    client: Client, table: str, column: str, ids: Sequence[str], fields: tuple[str, ...]
) -> list[Record] | None:
    [answer] = client.read([Query(table, column, tuple(ids), fields, newest=PAGE)])
    if len(answer.records) < PAGE:
        return None if answer.gap and not answer.records else answer.records
    # A busy agent can fill the page, and hide the quiet ones.
    answers = client.read([Query(table, column, (sys_id,), fields, newest=RECENT) for sys_id in ids])
    return [record for each in answers for record in each.records]
