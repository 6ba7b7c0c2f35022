"""A diagnosis for the terminal: a line for each topic, then what needs attention."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from a2a_iac.kit.doctor import WRITE_TEST, Check, Result

Line = tuple[str, str | None]
_COLOURS: dict[Result, str | None] = {"error": "red", "warning": "yellow", "ok": None}
"""The worst result first."""
_MOST_NAMED = 3


def doctor_lines(checks: Sequence[Check], *, verbose: bool) -> Iterator[Line]:
    topics = defaultdict(list)
    for check in checks:
        topics[check.topic].append(check)
    for topic, members in topics.items():
        worst = min(members, key=_severity).result
        yield f"  {worst:<9}{topic:<15}{_summary(members)}", _COLOURS[worst]
        # The answers are what a write test is run for.
        if verbose or topic == WRITE_TEST:
            for check in members:
                yield f"      {check.result:<9}{check.name}: {check.detail}", _COLOURS[check.result]
    yield from _attention(checks)
    yield "", None
    yield f"Checks: {_counted(checks)}.", None


def _severity(check: Check) -> int:
    return list(_COLOURS).index(check.result)


def _counted(checks: Sequence[Check]) -> str:
    counts = Counter(check.result for check in checks)
    return ", ".join(f"{counts[result]} {result}" for result in reversed(_COLOURS) if counts[result])


def _summary(checks: Sequence[Check]) -> str:
    if len(checks) <= _MOST_NAMED and all(check.result == "ok" for check in checks):
        return "; ".join(f"{check.name}: {check.detail}" for check in checks)
    return _counted(checks)


def _attention(checks: Sequence[Check]) -> Iterator[Line]:
    """Errors come first, and among them the checks run from the sign-in down to single records."""
    consequences = Counter(check.follows_from for check in checks)
    alike = defaultdict(list)
    for check in sorted(checks, key=_severity):
        if check.result != "ok" and not check.follows_from:
            alike[check.result, check.detail, check.cure].append(check.name)
    for (result, detail, cure), names in alike.items():
        named = ", ".join(names[:_MOST_NAMED])
        if len(names) > _MOST_NAMED:
            named += f" and {len(names) - _MOST_NAMED} more"
        yield "", None
        yield f"{result}: {named}: {detail}", _COLOURS[result]
        if cure:
            yield f"  {cure}", None
        if count := sum(consequences[name] for name in names):
            yield f"  {count} more checks fail because of this; --verbose lists them.", None
