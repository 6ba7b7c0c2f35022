"""Compare what a stack has on two instances."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from a2a_iac.manifest.project import Project
from a2a_iac.operations.describing import differences
from a2a_iac.operations.instance import connect
from a2a_iac.operations.inventory import entries, roots
from a2a_iac.operations.selection import check_known, select
from a2a_iac.report.document import Described
from a2a_iac.resources import settings
from a2a_iac.resources.desired import bare


def _live_entries(project: Project) -> dict[str, dict[str, Any]]:
    stack = project.stack.stack
    declared = {**project.absent, **project.entries()}.items()
    prefixes = [
        (bare(stack, address, entry).prefix, address) for address, entry in declared if not entry.release
    ]
    with connect(project.target) as instance:
        survey = instance.survey(stack)

        def read() -> dict[str, dict[str, Any]]:
            current = settings.read_all(survey.live)
            switches = {f"settings.{key}": {"value": current.get(key, False)} for key in settings.CURRENT}
            return switches | entries(survey, roots(survey, prefixes))

        return survey.live.settle_whole(read)


def compare(source: Project, target: Project, only: list[str]) -> list[Described]:
    """Each difference reads from the source's value to the target's."""
    with ThreadPoolExecutor(2) as pool:
        old, new = pool.map(_live_entries, (source, target))
    check_known(only, {*old, *new, *source.entries(), *target.entries()})
    chosen = {*only, *select(source, only), *select(target, only)} if only else {*old, *new}
    found = []
    for address in sorted(chosen & {*old, *new}):
        if address not in new:
            found.append(Described(address, "delete", f"only in {source.target.name}", [], ""))
        elif address not in old:
            found.append(Described(address, "create", f"only in {target.target.name}", [], ""))
        elif lines := list(differences(old[address], new[address])):
            found.append(Described(address, "update", "", lines, ""))
    return found
