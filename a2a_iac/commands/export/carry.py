"""Put into `extra` what no key holds, and name what even that cannot carry."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from a2a_iac.commands.columns.cell import Cell
from a2a_iac.commands.columns.examine import Examination
from a2a_iac.commands.columns.verdicts import extra_of
from a2a_iac.kit.export import Export


def carry(found: Export, examined: Examination, declared: Collection[str]) -> None:
    found.findings += examined.findings
    replaced = set()
    for address, cells in examined.cells.items():
        if address in declared:
            continue
        lost = [cell for cell in cells if cell.verdict == "lost"]
        changes = {"extra": extra_of(cells), **_without_wider_access(found, address, lost)}
        found.entries[address] = found.entries[address].model_copy(update=changes)
        _name_columns(found, address, lost)
        if tables := examined.shared.get(address):
            message = f"others use its records in {', '.join(tables)} too, so apply cannot change those here."
            found.warn(message, "On another instance it gets a copy of its own.", address)
        own = [cell for cell in cells if cell.verdict == "own"]
        replaced |= {f"a record in {cell.table}" if cell.column == "*" else cell.name for cell in own}
        for each in examined.referrers.get(address, ()):
            if each.belongs:
                count = "a record" if each.count == 1 else f"{each.count} records"
                message = f"not carried: {count} in {each.table} whose `{each.column}` points to it."
                found.warn(message, "Make that by hand on another instance, if it is needed.", address)
    if replaced:
        message = f"another instance gets its own version of: {', '.join(sorted(replaced))}."
        found.warn(message, "They are labels, generated, or absent here. `doctor --compare NAME` shows them.")


def _name_columns(found: Export, address: str, lost: list[Cell]) -> None:
    by_cause = defaultdict(set)
    for cell in lost:
        by_cause[cell.why].add(cell.name)
    for why, names in by_cause.items():
        message = f"not carried: {', '.join(sorted(names))}: {why}."
        found.warn(message, "Check that by hand on another instance.", address)


def _without_wider_access(found: Export, address: str, lost: list[Cell]) -> dict[str, Any]:
    """An ACL without its condition admits more than it did, so it is left for the user to declare."""
    tables = found.live.tables
    if not any(tables[c.table].elevated and c.column in tables[c.table].columns for c in lost):
        return {}
    required = found.entries[address].required_keys()
    return {name: None for name in found.readings[address].inline if name in required}
