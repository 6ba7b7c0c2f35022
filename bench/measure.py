"""Run one process, and say what it cost."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from a2a_iac.sandbox import Sandbox

_STOPWATCH = Path(__file__).with_name("stopwatch.py")
_ENOUGH_SECONDS = 10


class Failure(Exception):
    """A run did not do its work, so its time means nothing."""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Of the largest process: OpenTofu's provider is not added to OpenTofu."""
    requests: int
    calls: int
    """Requests, with each batch counted as its items."""
    writes: int
    at_once: int
    sandbox_cpu_seconds: float
    """Of this process meanwhile, so the card server's is included."""
    output: str = field(repr=False)


def expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def measure(
    command: Sequence[str | Path],
    directory: Path,
    variables: Mapping[str, str],
    instances: Sequence[Sandbox] = (),
    code: int = 0,
) -> Run:
    title = " ".join(map(str, [Path(command[0]).name, *command[1:]]))
    for instance in instances:
        instance.requests.clear()
        instance.writes.clear()
        instance.peak_concurrency = 0
    with TemporaryDirectory() as scratch:
        report, cpu_before = Path(scratch, "report"), time.process_time()
        done = subprocess.run(
            [sys.executable, "-I", "-S", _STOPWATCH, report, *command],
            cwd=directory,
            env={**os.environ, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        sandbox_cpu = time.process_time() - cpu_before
        said = done.stdout[-2000:] + done.stderr[-2000:]
        expect(done.returncode == code, f"`{title}` exited with {done.returncode}, not {code}:\n{said}")
        seconds, cpu_seconds, peak_bytes = map(float, report.read_text().split())
    print(f"{seconds:8.2f} s  {title}", file=sys.stderr)
    requests = [request for instance in instances for request in instance.requests]
    return Run(
        seconds,
        cpu_seconds,
        peak_bytes / 1e6,
        len(requests),
        sum(request.batch_items or 1 for request in requests),
        sum(len(instance.writes) for instance in instances),
        max((instance.peak_concurrency for instance in instances), default=0),
        sandbox_cpu,
        done.stdout,
    )


def median(run: Callable[[], Run], most: int) -> Run:
    """The middle run by time, or the slower of two. Slow work is repeated less, or not at all."""
    runs = [run()]
    while len(runs) < most and (len(runs) % 2 == 0 or sum(r.seconds for r in runs) < _ENOUGH_SECONDS):
        runs.append(run())
    return sorted(runs, key=lambda r: r.seconds)[len(runs) // 2]
