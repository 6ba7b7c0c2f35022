"""The calls that `verify` makes, and those with which apply tries a credential."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from a2a_iac.cards.rpc import Outcome
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.state import Edit
from a2a_iac.findings import Finding
from a2a_iac.kit.build import Facts
from a2a_iac.kit.spec import Entry


@dataclass(frozen=True)
class Trial:
    address: str
    name: str
    url: str
    result: Literal["passed", "failed", "skipped"] = "passed"
    detail: str = ""
    reply: str = ""
    seconds: float = 0

    def failed(self, detail: str) -> "Trial":
        return replace(self, result="failed", detail=detail)

    def skipped(self, detail: str) -> "Trial":
        return replace(self, result="skipped", detail=detail)

    def ended(self, outcome: Outcome) -> "Trial":
        detail = " Note: ".join((outcome.detail, *outcome.warnings))
        result: Literal["passed", "failed"] = "passed" if outcome.passed else "failed"
        return replace(
            self, result=result, detail=detail, reply=outcome.text[:2000], seconds=round(outcome.seconds, 3)
        )


Job = Callable[[], list[Trial]]
"""Calls that are made in turn. Jobs run side by side."""


class Pending(NamedTuple):
    """What an apply is about to write."""

    entries: Mapping[str, Entry]
    facts: Facts
    edits: Mapping[str, Sequence[Edit]]
    """By address."""
    snapshot: Callable[[], Snapshot]
    """Gives a new, empty view of the instance, for an attempt that has to read it."""


Attempt = Callable[[], list[Finding]]
"""Tries one credential."""
