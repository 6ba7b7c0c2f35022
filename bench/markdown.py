"""Results as Markdown, on stdout."""

import os
import platform
from collections.abc import Iterable, Sequence

from a2a_iac.sandbox import Behaviour
from bench.agents import ANSWER_MS
from bench.instance import MODEL
from bench.measure import Run

_COSTS = ("Time", "CPU", "Requests", "Calls", "Writes", "Peak memory", "Sandbox CPU")


def print_method(behaviour: Behaviour = MODEL) -> None:
    print(
        f"The instance is a model, not a measurement of ServiceNow: {behaviour.request_ms:g} ms a request, "
        f"then one of four workers for {behaviour.read_ms:g} ms a read and {behaviour.write_ms:g} ms a write."
        f"\nAgents and their cards answer after {ANSWER_MS} ms. Calls counts each item of a batch. "
        "Peak memory is the largest process's.\n"
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}.\n"
    )


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in (header, *rows)]
    if len(cells) == 1:
        return
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
    print(f"### {title}", "", *lines, "", sep="\n", flush=True)


def print_runs(title: str, labels: Sequence[str], runs: Iterable[tuple[Sequence[object], Run]]) -> None:
    print_table(title, (*labels, *_COSTS), ((*label, *_costs(run)) for label, run in runs))


def _costs(run: Run) -> tuple[object, ...]:
    return (
        f"{run.seconds:.2f} s",
        f"{run.cpu_seconds:.2f} s",
        run.requests,
        run.calls,
        run.writes,
        f"{run.peak_mb:.0f} MB",
        f"{run.sandbox_cpu_seconds:.2f} s",
    )
