"""A plan as one self-contained page for a change ticket."""

from collections.abc import Iterator
from itertools import groupby

from a2a_iac.report.document import SIGNS, Plan
from a2a_iac.report.grouping import grouped
from a2a_iac.report.templating import template


def render(plan: Plan) -> str:
    return "".join(pieces(plan))


def pieces(plan: Plan) -> Iterator[str]:
    """The picture has a branch for each audience, with its changed agents first."""
    agents = sorted(
        plan.agents, key=lambda agent: (not agent.access, agent.access, not agent.action, agent.address)
    )
    audiences = [(access, list(group)) for access, group in groupby(agents, key=lambda agent: agent.access)]
    return template("plan.html.j2").generate(
        plan=plan, findings=grouped(plan.remarks), audiences=audiences, signs=SIGNS
    )
