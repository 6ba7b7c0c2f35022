"""The one examination behind `export`, `diff` and `doctor --compare`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from a2a_iac.commands.columns.cell import Cell
from a2a_iac.commands.columns.records import pair
from a2a_iac.commands.columns.referrers import Referrer, referrers
from a2a_iac.commands.columns.verdicts import cells
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Finding, warning
from a2a_iac.kinds import KINDS
from a2a_iac.kit.export import Export
from a2a_iac.kit.reading import Reading, View
from a2a_iac.kit.spec import Entry
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary


@dataclass(frozen=True)
class Examination:
    cells: dict[str, list[Cell]]
    """By address, as are the next two."""
    referrers: dict[str, list[Referrer]]
    shared: dict[str, list[str]]
    """The tables in which other records use one of the entry's too."""
    findings: list[Finding]
    """What could not be examined."""


def examine(survey: Survey, dictionary: Dictionary, found: Export) -> Examination:
    entries = {address: _explicit(found, address) for address in found.entries}
    paired = pair(survey, dictionary, entries, found.readings, found.records)
    pointing, unsearched = referrers(paired)
    findings = []
    if dictionary.gap:
        message = (
            f"the dictionary cannot be read in full ({dictionary.gap}), so some columns, "
            "and the records of other tables that point to these, may go unseen."
        )
        hint = "Let this account read sys_db_object, sys_dictionary and sys_choice."
        findings.append(warning("dictionary", message, hint))
    if unsearched:
        message = f"records may point to these unseen, in: {', '.join(unsearched)}."
        findings.append(warning("unreadable", message, "Give this account read access to those tables."))
    shared = {
        state.resource.address: sorted({paired.survey.rows[row].table for row in state.shared})
        for state in paired.survey.states.values()
        if state.shared
    }
    return Examination(cells(paired), pointing, shared, findings)


def _explicit(found: Export, address: str) -> Entry:
    """With the values that an export leaves out because the card or the key gives them."""
    entry = found.entries[address]
    if address not in found.readings:
        return entry
    read = vars(found.readings[address].entry)
    return entry.model_copy(update={k: v for k, v in read.items() if getattr(entry, k, None) is None})


def as_they_are(
    survey: Survey, roots: Iterable[tuple[str, Record]], addresses: Mapping[str, str] = {}
) -> Export:
    """The entries of these kinds' records and of what they link to, even if no manifest could hold them."""
    wanted = list(roots)

    def gather() -> Export:
        def read(kind: str, view: View, record: Record) -> Reading[Any]:
            reading = KINDS[kind].read(view, record)
            for gap in reading.gaps:
                found.warn(f"no entry could describe all of this {kind}: {gap}.", "Check that in Studio.")
            return replace(reading, gaps=())

        found = Export(survey.live, read, {}, set())
        found.addresses |= addresses
        for kind, record in wanted:
            found.add(kind, record)
        return found

    return survey.live.settle_whole(gather)
