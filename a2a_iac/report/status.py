"""The status of a stack's agents, as values and as a table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from a2a_iac.cards.quoting import shorten
from a2a_iac.findings import Finding


@dataclass(frozen=True)
class RecentRun:
    time: str
    ending: str
    link: str


@dataclass
class AgentStatus:
    address: str
    drift: str
    name: str = ""
    sys_id: str = ""
    active: bool = False
    mode: str = ""
    access: str = ""
    card_version: str = ""
    link: str = ""
    card_url: str = ""
    execution_url: str = ""
    runs: list[RecentRun] | None = field(default_factory=list)
    """Latest first; None where the history cannot be read."""


@dataclass(frozen=True)
class Status:
    agents: list[AgentStatus]
    other_drift: list[str]
    findings: list[Finding]


def _runs(agent: AgentStatus) -> str:
    endings = Counter(run.ending for run in agent.runs or ())
    return (
        "not readable"
        if agent.runs is None
        else ", ".join(f"{count} {ending}" for ending, count in endings.items()) or "none"
    )


def status_lines(status: Status) -> Iterator[tuple[str, str | None]]:
    """Plain columns, so that each link stays whole on a line of its own."""
    head = ("AGENT", "ACTIVE", "MODE", "ACCESS", "CARD", "DRIFT", "RECENT RUNS")
    rows = [
        (
            a.address,
            "yes" if a.active else "no",
            a.mode or "-",
            shorten(a.access, 40) or "-",
            shorten(a.card_version, 16) or "-",
            a.drift,
            _runs(a),
        )
        for a in status.agents
    ]
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    for row in (head, *rows):
        colour = None if row is head or row[5] == "in sync" else "yellow"
        yield "  ".join(map(str.ljust, row, widths)).rstrip(), colour
    if status.other_drift:
        yield f"Also to change: {', '.join(status.other_drift)}", "yellow"
    yield "", None
    for agent in status.agents:
        latest = agent.runs[0].link if agent.runs else ""
        for label, url in (
            ("record", agent.link),
            ("last run", latest),
            ("card", agent.card_url),
            ("execution", agent.execution_url),
        ):
            if url:
                yield f"{agent.address:<{widths[0]}}  {label + ':':<11}{url}", None
