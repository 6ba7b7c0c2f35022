"""Hold an agent that was built in Studio against what a2a-iac would write for it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from a2a_iac.commands.columns.examine import Examination, as_they_are, examine
from a2a_iac.commands.columns.verdicts import extra_of
from a2a_iac.commands.deployed import by_name
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.lines import shown
from a2a_iac.findings import Finding, Refusal, error
from a2a_iac.manifest.write import dump
from a2a_iac.results import versioned


@dataclass(frozen=True)
class Difference:
    address: str
    table: str
    column: str
    theirs: str
    ours: str
    note: str
    """Why `extra` does not close it; empty if it does."""


@dataclass(frozen=True)
class OtherRows:
    """Records that point to the entry's, and that a2a-iac does not write."""

    address: str
    table: str
    column: str
    count: int


@dataclass(frozen=True)
class Comparison:
    name: str
    differences: list[Difference]
    extra: dict[str, dict[str, dict[str, str]]]
    """By address."""
    rows: list[OtherRows]
    findings: list[Finding]

    @versioned
    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def lines(self) -> Iterator[str]:
        for address in dict.fromkeys(each.address for each in self.differences):
            yield f"  {address}"
            for each in (each for each in self.differences if each.address == address):
                values = f"theirs {shown(each.theirs)}, ours {shown(each.ours)}"
                yield f"      {each.table}.{each.column}: {values}" + (f" ({each.note})" if each.note else "")
        if self.rows:
            yield "Records that a2a-iac does not write:"
        for rows in self.rows:
            yield f"  {rows.table}: {rows.count}, pointing to {rows.address} in `{rows.column}`"
        for address, extra in self.extra.items():
            yield f"To close the differences of {address}, add:"
            yield from (f"  {line}" for line in dump({"extra": extra}).splitlines())
        count = (
            "1 difference" if len(self.differences) == 1 else f"{len(self.differences) or 'no'} differences"
        )
        yield f'"{self.name}": {count}. Secrets cannot be compared.'


def compare(instance: Instance, name: str) -> Comparison:
    survey = instance.survey("doctor")
    found = as_they_are(survey, by_name(survey, [name]))
    examined = examine(survey, instance.dictionary, found)
    if not any(examined.cells.values()):
        message = f'"{name}" is one of the instance\'s own agents, whose records a2a-iac does not write.'
        raise Refusal(error("usage", message, "Name an external agent."))
    extra = {address: values for address, cells in examined.cells.items() if (values := extra_of(cells))}
    rows = [
        OtherRows(address, each.table, each.column, each.count)
        for address, referrers in examined.referrers.items()
        for each in referrers
    ]
    findings = [*found.findings, *examined.findings]
    return Comparison(name, list(dict.fromkeys(_differences(examined))), extra, rows, findings)


def _differences(examined: Examination) -> Iterator[Difference]:
    for address, cells in examined.cells.items():
        for cell in cells:
            if cell.unusual or cell.verdict == "own":
                yield Difference(address, cell.table, cell.column, cell.theirs, cell.ours, cell.why)
        for table in examined.shared.get(address, ()):
            yield Difference(address, table, "*", "(shared)", "(its own)", "other records use it too")
