"""Compare what a stack has on two instances."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from a2a_iac.commands.deployed import readings, roots, view
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.lines import differences
from a2a_iac.commands.resources import bare
from a2a_iac.commands.selection import check_known, select
from a2a_iac.engine.plan.changes import Change
from a2a_iac.kinds import KINDS
from a2a_iac.kit.reading import Reading
from a2a_iac.manifest.project import Project
from a2a_iac.report.document import changes_as_json, summarise


@dataclass(frozen=True)
class Diff:
    stack: str
    source: str
    target: str
    changes: list[Change]
    """Each reads from the source's value to the target's."""

    @property
    def summary(self) -> dict[str, int]:
        return summarise(self.changes)

    def as_json(self) -> dict[str, Any]:
        return {"stack": self.stack, "from": self.source, "to": self.target, **changes_as_json(self.changes)}


def _live_entries(project: Project, instance: Instance) -> dict[str, Reading[Any]]:
    declared = {**project.absent, **project.entries}.items()
    addresses = {
        bare(project.name, address, entry).prefix: address for address, entry in declared if not entry.release
    }
    survey = instance.survey(project.name)

    def read() -> dict[str, Reading[Any]]:
        found = readings(survey.live, roots(survey, addresses))
        # Settings belong to no stack, and yet decide what each one does.
        for kind in (kind for kind in KINDS.values() if kind.fixed_keys):
            for record in kind.find_all(survey.live):
                reading = kind.read(view(survey.live, {}), record)
                found[f"{kind.name}.{reading.entry.name}"] = reading
        return found

    return survey.live.settle_whole(read)


def compare(source: Project, first: Instance, target: Project, second: Instance, only: Sequence[str]) -> Diff:
    with ThreadPoolExecutor(2) as pool:
        old, new = pool.map(_live_entries, (source, target), (first, second))
    check_known(only, {*old, *new, *source.entries, *target.entries})
    chosen = {*only, *select(source, only), *select(target, only)} if only else {*old, *new}
    found = []
    for address in sorted(chosen & {*old, *new}):
        if address not in new:
            found.append(Change(address, "delete", headline=f"only in {source.target.name}"))
        elif address not in old:
            found.append(Change(address, "create", headline=f"only in {target.target.name}"))
        elif lines := differences(old[address], new[address]):
            found.append(
                Change(address, "update", details=tuple(line for each in lines.values() for line in each))
            )
    return Diff(source.name, source.target.name, target.target.name, found)
