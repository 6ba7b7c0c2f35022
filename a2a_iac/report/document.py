"""What a plan and an apply have to tell. Plain values, from which every format is rendered."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from a2a_iac.engine.plan.changes import Change
from a2a_iac.engine.plan.waits import Wait
from a2a_iac.findings import Finding, errors
from a2a_iac.kit.build import Facts
from a2a_iac.kit.listing import AgentLine
from a2a_iac.kit.spec import Entry
from a2a_iac.results import versioned

SIGNS = {"create": "+", "update": "~", "replace": "-/+", "delete": "-"}


@dataclass(frozen=True)
class Basis:
    """What a plan was made from. Apply works the changes out again from this, and must get the same."""

    entries: Mapping[str, Entry] = field(default_factory=dict)
    facts: Facts = field(default_factory=Facts)
    absent: Mapping[str, Entry] = field(default_factory=dict)
    """Declared entries that must have no records here."""
    only: tuple[str, ...] = ()
    spared: tuple[str, ...] = ()
    """The id prefixes of the declared entries that `only` leaves out."""
    ignored: tuple[Finding, ...] = ()
    managed: Mapping[str, Sequence[str]] | None = None
    """By row id, the columns that the plan covers. Only for a plan from a release that managed fewer."""


@dataclass(frozen=True)
class Plan:
    stack: str
    environment: str
    instance: str
    changes: list[Change]
    findings: list[Finding]
    waits: list[Wait]
    agents: list[AgentLine]
    basis: Basis = field(repr=False)
    file: str = ""
    """Where it is saved, if it was just made."""
    update_set: str = ""

    @property
    def title(self) -> str:
        place = self.instance.removeprefix("https://").removeprefix("http://")
        return f"{self.environment} ({'embedded' if place.startswith('sandbox/') else place})"

    @property
    def summary(self) -> dict[str, int]:
        return summarise(self.changes)

    @property
    def counts(self) -> str:
        return ", ".join(f"{count} to {action}" for action, count in self.summary.items())

    @property
    def deletions(self) -> list[Change]:
        return [change for change in self.changes if change.deletes]

    @property
    def undeclared(self) -> list[str]:
        """What it deletes that the manifests do not name at all."""
        declared = {*self.basis.entries, *self.basis.absent}
        return [change.address for change in self.deletions if change.address not in declared]

    @property
    def remarks(self) -> list[Finding]:
        """The findings, less those that a wait already tells."""
        told = {(wait.address, wait.message) for wait in self.waits}
        return [each for each in self.findings if (each.address, each.message) not in told]

    @property
    def widenings(self) -> list[Change]:
        return [change for change in self.changes if change.wider_access]

    @versioned
    def as_json(self) -> dict[str, Any]:
        return {
            "stack": self.stack,
            "environment": self.environment,
            "instance": self.instance,
            **changes_as_json(self.changes),
            "findings": [asdict(finding) for finding in self.findings],
            "waits": [asdict(wait) for wait in self.waits],
        }


def summarise(changes: Sequence[Change]) -> dict[str, int]:
    """A replacement counts as a creation and a deletion."""
    count = Counter(change.action for change in changes)
    return {
        "create": count["create"] + count["replace"],
        "update": count["update"],
        "delete": count["delete"] + count["replace"],
    }


def changes_as_json(changes: Sequence[Change]) -> dict[str, Any]:
    listed = [
        {
            "address": change.address,
            "action": change.action,
            "headline": change.headline,
            "details": list(change.details),
            "wider_access": change.wider_access,
            "changed_by": change.changed_by or None,
            "changed_on": change.changed_on or None,
        }
        for change in changes
    ]
    return {"summary": summarise(changes), "changes": listed}


@dataclass(frozen=True)
class Outcome:
    plan: Plan = field(repr=False)
    done: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Each with the failed address that it depends on."""
    unfinished: list[str] = field(default_factory=list)
    """Perhaps partly written when the run was stopped."""
    switched_off: list[str] = field(default_factory=list)
    """On before this run and declared so, but left off by it."""
    waits: list[Wait] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    update_set: str = ""
    journal: str = ""
    change: str = ""
    """The number of the change request that it ran under."""

    @property
    def exit_code(self) -> int:
        if errors(self.findings):
            return 1
        return 3 if self.waits else 0

    @versioned
    def as_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "plan"}
        findings = [asdict(finding) for finding in (*self.plan.findings, *self.findings)]
        return (
            self.plan.as_json() | own | {"waits": [asdict(wait) for wait in self.waits], "findings": findings}
        )
