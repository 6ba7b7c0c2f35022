"""The status of a stack's agents, as values and as a table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from a2a_iac.cards.quoting import shorten
from a2a_iac.findings import Finding
from a2a_iac.kit.listing import AgentStatus
from a2a_iac.results import versioned


@dataclass(frozen=True)
class ResourceStatus:
    address: str
    drift: str
    headline: str
    changed_by: str | None = None
    changed_on: str | None = None


@dataclass(frozen=True)
class Status:
    stack: str
    agents: list[AgentStatus]
    resources: list[ResourceStatus]
    """All that is not an agent."""
    other_drift: list[str]
    findings: list[Finding]

    @versioned
    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def _runs(agent: AgentStatus) -> str:
    endings = Counter(run.ending for run in agent.runs or ())
    if agent.runs is None:
        return "not readable"
    return ", ".join(f"{count} {ending}" for ending, count in endings.items()) or "none"


def _calls(agent: AgentStatus) -> str:
    if agent.calls is None:
        return "the outbound log is not readable"
    if not agent.calls:
        return "none in the outbound log"
    return f"{', '.join(call.ending for call in agent.calls)} (latest first, at {agent.calls[0].time} UTC)"


def _changed(line: AgentStatus | ResourceStatus) -> str:
    return f"last changed by {line.changed_by} at {line.changed_on} UTC" if line.changed_by else ""


def _colour(drift: str) -> str | None:
    return None if drift == "in sync" else "yellow"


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
        colour = None if row is head else _colour(row[5])
        yield "  ".join(map(str.ljust, row, widths)).rstrip(), colour
    yield "", None
    width = max((len(each.address) for each in status.resources), default=0)
    for each in status.resources:
        said = "; ".join(filter(None, (each.headline, _changed(each))))
        yield f"{each.address:<{width}}  {each.drift:<12}  {said}".rstrip(), _colour(each.drift)
    yield "", None
    for agent in status.agents:
        latest = agent.runs[0].link if agent.runs else ""
        for label, url in (
            ("drift", _changed(agent)),
            ("endpoint", agent.endpoint),
            ("calls", _calls(agent) if agent.endpoint else ""),
            ("record", agent.link),
            ("last run", latest),
            ("card", agent.card_url),
            ("execution", agent.execution_url),
        ):
            if url:
                yield f"{agent.address:<{widths[0]}}  {label + ':':<11}{url}", None
