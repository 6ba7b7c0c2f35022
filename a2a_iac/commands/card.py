"""Say whether ServiceNow can use one Agent Card."""

from dataclasses import asdict, dataclass
from typing import Any

from a2a_iac.cards.checks import Verdict, verdict
from a2a_iac.cards.inspection import inspect
from a2a_iac.findings import Finding
from a2a_iac.results import versioned


@dataclass(frozen=True)
class CardReport:
    usable: bool
    verdict: Verdict
    name: str
    version: str
    endpoint: str
    skills: list[str]
    findings: list[Finding]

    @versioned
    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def card(source: str) -> CardReport:
    """Check a card at a URL, or in a file. With a file, no network is touched."""
    found, findings = inspect(source)
    result, skills = verdict(findings), [skill.id for skill in found.skills]
    return CardReport(
        result != "unusable", result, found.name, found.version, found.endpoint, skills, findings
    )
