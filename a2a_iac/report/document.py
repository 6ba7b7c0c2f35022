"""What a plan and an apply have to tell. Plain values, from which every format is rendered."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from a2a_iac.engine.plan import Wait
from a2a_iac.engine.rows import Goal
from a2a_iac.engine.standing import Action, Edit
from a2a_iac.findings import Finding

SIGNS = {"create": "+", "update": "~", "delete": "-"}


@dataclass(frozen=True)
class Described:
    address: str
    action: Action
    headline: str
    details: list[str]
    wider_access: str
    edits: tuple[Edit, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class AgentLine:
    address: str
    action: str
    endpoint: str
    access: str
    active: bool


@dataclass(frozen=True)
class Plan:
    format: int
    environment: str
    instance: str
    summary: dict[str, int]
    changes: list[Described]
    findings: list[Finding]
    waits: list[Wait]
    agents: list[AgentLine]
    goal: Goal

    @property
    def title(self) -> str:
        place = self.instance.removeprefix("https://").removeprefix("http://")
        return f"{self.environment} ({'embedded' if place.startswith('sandbox/') else place})"

    @property
    def counts(self) -> str:
        return ", ".join(f"{count} to {action}" for action, count in self.summary.items())

    @property
    def deletions(self) -> list[Described]:
        return [change for change in self.changes if change.action == "delete"]

    @property
    def widenings(self) -> list[Described]:
        return [change for change in self.changes if change.wider_access]


def summarise(changes: Sequence[Described]) -> dict[str, int]:
    return {action: sum(change.action == action for change in changes) for action in SIGNS}


@dataclass(frozen=True)
class Outcome:
    done: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Each with the failed address that it depends on."""
    unfinished: list[str] = field(default_factory=list)
    """Perhaps partly written when the run was stopped."""
    waits: list[Wait] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    update_set: str = ""
    journal: str = ""

    @property
    def exit_code(self) -> int:
        return 1 if any(finding.level == "error" for finding in self.findings) else 3 if self.waits else 0
