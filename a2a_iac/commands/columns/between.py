"""How the columns that no key covers differ between two instances."""

from collections.abc import Iterator, Sequence

from a2a_iac.commands.columns.cell import HIDDEN, NOT_READ, Cell
from a2a_iac.commands.columns.referrers import Referrer
from a2a_iac.commands.plan.lines import shown


def column_lines(old: Sequence[Cell], new: Sequence[Cell]) -> list[str]:
    before, after = ({(cell.name, cell.part): cell for cell in side} for side in (old, new))
    lines = []
    for key in sorted(before | after):
        first, second = before.get(key), after.get(key)
        present = [cell for cell in (first, second) if cell]
        texts = [cell.theirs if cell else "" for cell in (first, second)]
        if texts[0] == texts[1] or HIDDEN in texts or NOT_READ in texts:
            continue
        untouched = [cell.ours for cell in present if cell.verdict == "same" and not cell.written]
        defaults_differ = len(set(untouched)) == 2
        if any(cell.unusual for cell in present) or (defaults_differ and set(texts) != {"", "false"}):
            lines.append(f"{key[0]}: {shown(texts[0])} -> {shown(texts[1])}")
    return list(dict.fromkeys(lines))


def referrer_lines(old: Sequence[Referrer], new: Sequence[Referrer]) -> Iterator[str]:
    before, after = ({(r.table, r.column): r.count for r in side if r.belongs} for side in (old, new))
    for table, column in sorted(before | after):
        first, second = before.get((table, column), 0), after.get((table, column), 0)
        if first != second:
            yield f"other records in {table} that point to it in `{column}`: {first} -> {second}"
