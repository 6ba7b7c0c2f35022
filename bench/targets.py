"""The speed targets, and how a comparison's runs stand against them."""

from collections.abc import Iterator, Mapping

from bench.markdown import print_table
from bench.measure import Run

FIRST_APPLY, EMPTY_PLAN, ONE_FIELD = WORK = ("First apply", "No-change plan", "One field, plan and apply")
HELP, VALIDATE = "--help", "validate"

Runs = Mapping[tuple[str, int], Run]
"""By work and number of agents."""

# How many times faster than OpenTofu: the must, and the goal.
_FASTER = {
    (EMPTY_PLAN, 1): (1.7, 2),
    (EMPTY_PLAN, 10): (4.2, 5),
    (EMPTY_PLAN, 100): (29, 35),
    (FIRST_APPLY, 1): (0.75, 1),
    (FIRST_APPLY, 10): (1.6, 2.5),
    (FIRST_APPLY, 100): (4, 5),
    (ONE_FIELD, 1): (1, 1.5),
    (ONE_FIELD, 10): (2.5, 3.5),
    (ONE_FIELD, 100): (14, 20),
}
_MOST_GROWTH = 10
_MOST_MB = 300
_MOST_WRITES = 26
_MOST_SECONDS = {HELP: 0.2, VALIDATE: 0.5}


def print_ratios(ours: Runs, theirs: Runs) -> None:
    rows = []
    for key, run in theirs.items():
        ratio, target = run.seconds / ours[key].seconds, ["", "", ""]
        if key in _FASTER:
            must, goal = _FASTER[key]
            result = "goal met" if ratio >= goal else "must met" if ratio >= must else "MISSED"
            target = [f"{must}x", f"{goal}x", result]
        rows.append((*key, f"{ours[key].seconds:.2f} s", f"{run.seconds:.2f} s", f"{ratio:.1f}x", *target))
    header = ("Work", "Agents", "a2a-iac", "OpenTofu", "Faster", "Must", "Goal", "Result")
    print_table("Against OpenTofu", header, rows)


def print_limits(ours: Runs, local: Mapping[str, Run]) -> None:
    rows = [
        (name, f"{value:.3g}{unit}", f"{most}{unit}", "met" if value <= most else "MISSED")
        for name, value, most, unit in _limits(ours, local)
    ]
    print_table("Limits", ("What", "Measured", "At most", "Result"), rows)


def _limits(ours: Runs, local: Mapping[str, Run]) -> Iterator[tuple[str, float, float, str]]:
    for work in WORK:
        small, large = ours.get((work, 100)), ours.get((work, 1000))
        if small and large:
            yield f"{work}: time, 1,000 agents against 100", large.seconds / small.seconds, _MOST_GROWTH, "x"
        if large:
            yield f"{work}: memory, 1,000 agents", large.peak_mb, _MOST_MB, " MB"
    few, many = ours.get((FIRST_APPLY, 10)), ours.get((FIRST_APPLY, 100))
    if few and many:
        yield "Writes for each further agent", round((many.writes - few.writes) / 90, 1), _MOST_WRITES, ""
    for name, run in local.items():
        yield f"`{name}`", run.seconds, _MOST_SECONDS[name], " s"
