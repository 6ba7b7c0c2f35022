"""A plan as a pull-request comment."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import islice

from a2a_iac.engine.plan.changes import Change
from a2a_iac.findings import Finding, Refusal
from a2a_iac.kit.listing import AgentLine
from a2a_iac.report.document import Plan
from a2a_iac.report.grouping import grouped
from a2a_iac.report.templating import template
from a2a_iac.report.text import inert

# GitHub drops a comment of more than 65,535 characters.
LIMIT = 60_000
_WIDEST_WHEN_FULL = 1000
_MOST_WHEN_FULL = 2000
_MOST_THAT_COULD_FIT = LIMIT // 6
_MOST_DRAWN = 20
# Mermaid reads a label as Markdown, and drops a URL, a list or emphasis. These become its own entities.
_MERMAID_SYNTAX = re.compile(r"[^\w ,/-]|_|^-")
_SIGNS = {"create": "+", "update": "!", "replace": "-/+", "delete": "-"}


def render(plan: Plan) -> str:
    return _fitted(plan.environment, plan.stack, plan, plan.remarks)


def render_refusal(environment: str, refusal: Refusal) -> str:
    return _fitted(environment, refusal.stack, None, refusal.findings)


def _fitted(environment: str, stack: str, plan: Plan | None, findings: Sequence[Finding]) -> str:
    """Lists, and then single lines, are shortened until the comment fits. Each cut says so."""
    changes = plan.changes if plan else []
    lines = list(islice((line for change in changes for line in _diff(change)), _MOST_THAT_COULD_FIT))
    line_count = sum(1 + len(change.details) for change in changes)
    changed = [agent for agent in plan.agents if agent.action] if plan else []
    notes = [
        f"{finding.level} {finding.code}: {finding}"
        for finding in sorted(grouped(findings), key=lambda f: f.level)
    ]
    most, widest = max(len(lines), len(notes), len(plan.waits) if plan else 0), LIMIT
    most = min(most, _MOST_THAT_COULD_FIT)
    while True:
        drawn = changed[: min(most, _MOST_DRAWN)]
        text = template("plan.md.j2").render(
            environment=environment,
            stack=stack,
            plan=plan,
            findings=notes,
            lines=lines,
            line_count=line_count,
            most=most,
            cut=partial(_cut, widest=widest),
            graph=_graph(drawn),
            undrawn=len(changed) - len(drawn),
        )
        if len(text.encode()) <= LIMIT or not most:
            return text
        if widest > _WIDEST_WHEN_FULL:
            widest = _WIDEST_WHEN_FULL
        else:
            most = min(most * 2 // 3, _MOST_WHEN_FULL)


def _cut(line: str, widest: int) -> str:
    if len(line) <= widest:
        return line
    return f"{line[:widest]}... (cut: {len(line) - widest} more characters are in the HTML report)"


def _diff(change: Change) -> list[str]:
    """No line can close the code fence, since each starts with a sign or with six spaces."""
    lines = [
        f"{_SIGNS[change.action]} {change.address}  {change.headline}".rstrip(),
        *(f"      {line}" for line in change.details),
    ]
    return [inert(line) for line in lines]


def _graph(agents: Sequence[AgentLine]) -> list[str]:
    nodes: dict[tuple[str, str], str] = {}
    lines = []

    def node(kind: str, text: str, shape: str) -> str:
        if (kind, text) not in nodes:
            nodes[kind, text] = f"n{len(nodes)}"
            label = _MERMAID_SYNTAX.sub(lambda match: f"#{ord(match[0])};", inert(text)[:80])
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
        elif agent.members:
            members = " & ".join(node("agent", member, '["{}"]') for member in agent.members)
            access = node("access", agent.access, '(["{}"])')
            lines.append(f"{access} --> {middle} --> {members}")
    return lines
