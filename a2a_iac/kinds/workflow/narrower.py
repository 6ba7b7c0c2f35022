"""Members that admit fewer people than their workflow, going by the ACLs on the instance."""

from collections.abc import Iterator
from dataclasses import replace

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.findings import Finding
from a2a_iac.kinds.acl.reading import audience
from a2a_iac.kinds.agent import tables as agent_tables
from a2a_iac.kinds.agent.tables import AGENT
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.checks import narrower
from a2a_iac.kinds.workflow.members import agents_in
from a2a_iac.kit.access import ROLE_HOLDERS, Grant

Pair = tuple[str, str]
"""The sys_ids of a workflow and of an agent."""

_ADMIN = (*ROLE_HOLDERS, "admin")


def shut_out(live: Snapshot, pair: Pair) -> set[Grant]:
    """Those whom the workflow lets in and the member does not. An admin passes any test of roles."""
    workflow, agent = live.held(t.WORKFLOW, pair[0]), live.held(AGENT, pair[1])
    if not (workflow and agent and agent in agents_in(live, workflow)):
        return set()
    admitted = audience(live, agent, agent_tables.ACL_KIND).grants
    return {
        grant
        for grant in audience(live, workflow, t.ACL_KIND).grants
        if grant.who != _ADMIN and not any(each.covers(grant) for each in admitted)
    }


def findings(live: Snapshot, future: Snapshot, pair: Pair, *, declared: bool) -> Iterator[Finding]:
    """A membership that no entry declares is someone else's, so it stops only a plan that makes it worse."""
    before, after = shut_out(live, pair), shut_out(future, pair)
    if not after:
        return
    workflow, agent = future.held(t.WORKFLOW, pair[0]), future.held(AGENT, pair[1])
    finding = narrower(
        f'the agent "{agent.get("name")}"',
        audience(future, agent, agent_tables.ACL_KIND).text,
        f'the workflow "{workflow.get("name")}"',
        audience(future, workflow, t.ACL_KIND).text,
    )
    no_worse = all(any(old.covers(new) for old in before) for new in after)
    yield replace(finding, level="warning") if no_worse and not declared else finding
