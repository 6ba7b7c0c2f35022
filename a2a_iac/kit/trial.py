"""The result of one call that `verify` makes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from a2a_iac.cards.rpc import Outcome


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
