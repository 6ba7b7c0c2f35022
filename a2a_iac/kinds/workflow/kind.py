from collections.abc import Iterator

from a2a_iac.kinds.acl.spec import Acl
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.checks import check, check_instance, follow_up
from a2a_iac.kinds.workflow.effects import check_changes
from a2a_iac.kinds.workflow.export import tidied
from a2a_iac.kinds.workflow.inventory import profile
from a2a_iac.kinds.workflow.members import holding, seats
from a2a_iac.kinds.workflow.reading import admits, find_all, named, read, switches
from a2a_iac.kinds.workflow.rows import rows
from a2a_iac.kinds.workflow.spec import Workflow
from a2a_iac.kit.build import Build
from a2a_iac.kit.doctor import stock_checks
from a2a_iac.kit.kind import Kind
from a2a_iac.kit.listing import AgentLine
from a2a_iac.kit.reading import Reading


def _headline(reading: Reading[Workflow]) -> Iterator[str]:
    workflow = reading.entry
    yield workflow.name or ""
    yield "1 agent" if len(workflow.agents) == 1 else f"{len(workflow.agents)} agents"
    yield "existing" if workflow.existing else reading.texts["acl"]
    if not workflow.active:
        yield "inactive"


def _drawn(build: Build[Workflow]) -> AgentLine:
    workflow, access = build.entry, "as its owner decides"
    if workflow.acl:
        access = build.context.at(Acl, workflow.acl).entry.audience()
    members = tuple(seat.label for seat in seats(build))
    return AgentLine(build.address, access=access, active=workflow.active, members=members)


WORKFLOW = Kind(
    spec=Workflow,
    section="workflows",
    about="Agentic workflows, by key.",
    check=check,
    tables=lambda _: t.TABLES,
    roots=(t.WORKFLOW,),
    rows=rows,
    read=read,
    find_all=find_all,
    headline=_headline,
    admits=admits,
    check_instance=check_instance,
    export=tidied,
    doctor=lambda live: stock_checks(live, [t.PLANNER, t.ACL_KIND], "warning"),
    check_changes=check_changes,
    follow_up=follow_up,
    switches=switches,
    named=named,
    drawn=_drawn,
    profile=profile,
    workflows_of=lambda live, agent_id: [each.get("name", "") for each in holding(live, agent_id)],
)
