"""Compare what a stack has on two instances."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from a2a_iac.addresses import kind_of
from a2a_iac.commands.columns.between import column_lines, referrer_lines
from a2a_iac.commands.columns.cell import UNSEEN, Cell
from a2a_iac.commands.columns.examine import as_they_are, examine
from a2a_iac.commands.columns.referrers import Referrer
from a2a_iac.commands.deployed import hosts, roots, view
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.lines import differences
from a2a_iac.commands.resources import bare, located
from a2a_iac.commands.selection import check_known, select
from a2a_iac.engine.plan.changes import Change
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Finding, warning
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Context, Facts
from a2a_iac.kit.reading import Reading
from a2a_iac.manifest.project import Project
from a2a_iac.report.document import changes_as_json, summarise
from a2a_iac.results import versioned
from a2a_iac.servicenow.calls import Record


@dataclass(frozen=True)
class Diff:
    stack: str
    source: str
    target: str
    changes: list[Change]
    """Each reads from the source's value to the target's."""
    findings: list[Finding]
    """What could not be compared."""

    @property
    def summary(self) -> dict[str, int]:
        return summarise(self.changes)

    @versioned
    def as_json(self) -> dict[str, Any]:
        return {"stack": self.stack, "from": self.source, "to": self.target, **changes_as_json(self.changes)}


@dataclass(frozen=True)
class _Side:
    """What one instance has, by address."""

    readings: dict[str, Reading[Any]]
    cells: dict[str, list[Cell]]
    referrers: dict[str, list[Referrer]]
    findings: list[Finding]


def _not_in_ledger(
    project: Project, instance: Instance, survey: Survey, records: dict[str, Record]
) -> dict[str, Record]:
    """The records that entries are yet to adopt, or only name."""
    wanted = [
        address
        for address, entry in project.entries.items()
        if address not in records and (entry.adopt or getattr(entry, "existing", False))
    ]
    if not wanted:
        return {}
    context = Context(project.name, project.entries, instance.dictionary, survey, Facts())
    return {
        address: record for address, record in located(context, project.places).items() if address in wanted
    }


def _side(project: Project, instance: Instance) -> _Side:
    declared = {**project.absent, **project.entries}.items()
    addresses = {
        bare(project.name, address, entry).prefix: address for address, entry in declared if not entry.release
    }
    survey = instance.survey(project.name)

    records = survey.live.settle_whole(lambda: roots(survey, addresses))
    named = _not_in_ledger(project, instance, survey, records)
    joined = survey.live.settle_whole(lambda: hosts(survey))
    for address, record in named.items():
        entry = project.entries[address]
        if entry.adopt:
            (joined if getattr(entry, "existing", False) else records)[address] = record
    known = {record["sys_id"]: address for address, record in (named | records).items()}

    def read() -> dict[str, Reading[Any]]:
        shared = view(survey.live, known, {record["sys_id"] for record in joined.values()})
        found = {a: KINDS[kind_of(a)].read(shared, record) for a, record in (joined | records).items()}
        # Settings belong to no stack, and yet decide what each one does.
        for kind in (kind for kind in KINDS.values() if kind.fixed_keys):
            for record in kind.find_all(survey.live):
                reading = kind.read(view(survey.live, {}), record)
                found[f"{kind.name}.{reading.entry.name}"] = reading
        return found

    entries = survey.live.settle_whole(read)
    found = as_they_are(survey, ((kind_of(address), record) for address, record in records.items()), known)
    examined = examine(survey, instance.dictionary, found)
    # The examination makes up keys of its own.
    keys = {(kind_of(address), record["sys_id"]): address for address, record in found.records.items()}
    own = {address: keys[kind_of(address), record["sys_id"]] for address, record in records.items()}
    cells = {address: examined.cells.get(key, []) for address, key in own.items()}
    findings = [
        replace(each, message=f"in {project.target.name}, {each.message}") for each in examined.findings
    ]
    for address, each in cells.items():
        if unseen := sorted({cell.name for cell in each if cell.unusual and cell.theirs in UNSEEN}):
            message = f"in {project.target.name}, these could not be compared: {', '.join(unseen)}."
            findings.append(warning("unreadable", message, "Compare them by hand.", address))
    return _Side(entries, cells, {a: examined.referrers.get(key, []) for a, key in own.items()}, findings)


def _lines(old: _Side, new: _Side, address: str) -> tuple[str, ...]:
    by_key = differences(old.readings[address], new.readings[address])
    return (
        *(line for lines in by_key.values() for line in lines),
        *column_lines(old.cells.get(address, []), new.cells.get(address, [])),
        *referrer_lines(old.referrers.get(address, []), new.referrers.get(address, [])),
    )


def compare(source: Project, first: Instance, target: Project, second: Instance, only: Sequence[str]) -> Diff:
    with ThreadPoolExecutor(2) as pool:
        before, after = pool.map(_side, (source, target), (first, second))
    old, new = before.readings, after.readings
    check_known(only, {*old, *new, *source.entries, *target.entries})
    chosen = {*only, *select(source, only), *select(target, only)} if only else {*old, *new}
    found = []
    for address in sorted(chosen & {*old, *new}):
        if address not in new:
            found.append(Change(address, "delete", headline=f"only in {source.target.name}"))
        elif address not in old:
            found.append(Change(address, "create", headline=f"only in {target.target.name}"))
        elif lines := _lines(before, after, address):
            found.append(Change(address, "update", details=lines))
    findings = [each for each in (*before.findings, *after.findings) if each.address in ("", *chosen)]
    return Diff(source.name, source.target.name, target.target.name, found, findings)
