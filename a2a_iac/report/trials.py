"""The results of `verify`, for a terminal and as JUnit XML."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from a2a_iac.cards.quoting import shorten
from a2a_iac.findings import Finding, errors
from a2a_iac.kit.trial import Trial
from a2a_iac.report.text import inert
from a2a_iac.results import versioned

PATH_TESTED = (
    "The calls came from this machine, not from the instance: its own network path and flows were not tested."
)
_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}


@dataclass(frozen=True)
class Verification:
    results: list[Trial]
    findings: list[Finding]
    """`test-skipped`, for each entry that does not ignore it."""

    @property
    def succeeded(self) -> bool:
        """Skipped tests alone are no success, unless their entries accept that."""
        if self.summary["failed"] or errors(self.findings):
            return False
        return bool(self.summary["passed"]) or not self.findings

    @property
    def summary(self) -> dict[str, int]:
        return counts(self.results)

    @versioned
    def as_json(self) -> dict[str, Any]:
        return {"summary": self.summary, "tested": PATH_TESTED, **asdict(self)}


def counts(trials: Sequence[Trial]) -> dict[str, int]:
    counted = Counter(trial.result for trial in trials)
    return {result: counted[result] for result in ("passed", "failed", "skipped")}


def lines(trials: Sequence[Trial]) -> Iterator[tuple[str, str | None]]:
    for trial in trials:
        yield (
            f"  {trial.result:<8}{trial.address}  {shorten(trial.name, 60)}".rstrip(),
            _COLOURS[trial.result],
        )
        yield f"          {f'{trial.url}: ' if trial.url else ''}{trial.detail}", None
        if trial.reply:
            yield f"          reply: {shorten(trial.reply, 200)}", None
    yield "", None
    total = ", ".join(f"{count} {result}" for result, count in counts(trials).items())
    if counts(trials)["passed"]:
        yield f"Verified: {total}.", None
    else:
        yield f"Nothing was verified: {total}.", "yellow"
    yield PATH_TESTED, None


def junit(trials: Sequence[Trial]) -> bytes:
    def text(value: str) -> str:
        return inert(value).replace("\ufffe", "").replace("\uffff", "")

    total = counts(trials)
    root = Element("testsuites")
    sizes = {"tests": str(len(trials)), "failures": str(total["failed"]), "skipped": str(total["skipped"])}
    suite = SubElement(root, "testsuite", {"name": "a2a-iac verify", **sizes})
    for trial in trials:
        case = SubElement(
            suite,
            "testcase",
            classname=trial.address,
            name=text(trial.name or "deployed"),
            time=str(trial.seconds),
        )
        if trial.result != "passed":
            SubElement(case, "failure" if trial.result == "failed" else "skipped", message=text(trial.detail))
        SubElement(case, "system-out").text = text(f"{trial.url} {trial.reply}")
    document: bytes = tostring(root, encoding="UTF-8", xml_declaration=True)
    return document
