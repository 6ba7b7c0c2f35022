"""A plan as a pull-request comment."""

import re
from collections.abc import Sequence

from a2a_iac.findings import Finding
from a2a_iac.report.document import SIGNS, AgentLine, Described, Plan
from a2a_iac.report.templating import template
from a2a_iac.report.text import inert

# GitHub drops a comment of more than 65,535 characters.
LIMIT = 60_000
_MOST_DRAWN = 20


def render(plan: Plan) -> str:
    return _fitted(plan.environment, plan, plan.findings)


def render_refusal(environment: str, findings: Sequence[Finding]) -> str:
    return _fitted(environment, None, findings)


def _fitted(environment: str, plan: Plan | None, findings: Sequence[Finding]) -> str:
    """Lists are shortened until the comment fits. The summary is always whole."""
    lines = [line for change in plan.changes for line in _diff(change)] if plan else []
    changed = [agent for agent in plan.agents if agent.action] if plan else []
    notes = [
        f"{finding.level} {finding.code}: {finding}"[:600]
        for finding in sorted(findings, key=lambda f: f.level)
    ]
    most = 2000
    while True:
        drawn = changed[: min(most, _MOST_DRAWN)]
        text = template("plan.md.j2").render(
            environment=environment,
            plan=plan,
            findings=notes,
            lines=lines,
            most=most,
            graph=_graph(drawn),
            undrawn=len(changed) - len(drawn),
        )
        if len(text.encode()) <= LIMIT or not most:
            return text
        most = most * 2 // 3


def _diff(change: Described) -> list[str]:
    sign = "!" if change.action == "update" else SIGNS[change.action]
    lines = [
        f"{sign} {change.address}  {change.headline}".rstrip(),
        *(f"      {line}" for line in change.details),
    ]
    return [inert(line).replace("`", "'") for line in lines]


def _graph(agents: Sequence[AgentLine]) -> list[str]:
    nodes: dict[tuple[str, str], str] = {}
    lines = []

    def node(kind: str, text: str, shape: str) -> str:
        if (kind, text) not in nodes:
            nodes[kind, text] = f"n{len(nodes)}"
            # Mermaid's own entities, for everything that is not plainly text.
            label = re.sub(r"[^\w .,/:-]", lambda match: f"#{ord(match[0])};", inert(text)[:80])
            lines.append(nodes[kind, text] + shape.format(label))
        return nodes[kind, text]

    for agent in agents:
        middle = node("agent", agent.address, f'["{{}}"]:::{agent.action}')
        if agent.endpoint:
            access, endpoint = (
                node("access", agent.access, '(["{}"])'),
                node("endpoint", agent.endpoint, '["{}"]'),
            )
            lines.append(f"{access} --> {middle} --> {endpoint}")
    return lines
