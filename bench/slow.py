"""An instance as slow as the one in ServiceNow's own Batch example."""

import asyncio
import json
import time
from dataclasses import dataclass, field, replace

from a2a_iac.sandbox import Call, Write
from bench.instance import MODEL, expect_active
from bench.manifests import Shape
from bench.markdown import print_method, print_runs, print_table
from bench.measure import expect
from bench.product import product

_SLOW = replace(MODEL, write_ms=2600)
_LEASE_SECONDS = 180


@dataclass
class _Watch:
    """What the instance sees of an apply. Nothing here relies on a2a-iac's own account."""

    batch_seconds: list[float] = field(default_factory=list)
    expiries: list[float] = field(default_factory=list)
    locks: dict[str, float] = field(default_factory=dict)
    """By row, when it expires. A run that writes a setting holds a second lock, for all stacks."""
    lease_left: list[float] = field(default_factory=list)
    """At each write after the one that took the lease, its renewals and its release included."""
    first_write: float = 0
    last_write: float = 0

    def call(self, call: Call) -> None:
        # The hook runs in the task that serves the request, so that task's end is the batch's.
        if call.is_batch and (task := asyncio.current_task()):
            start = time.monotonic()
            task.add_done_callback(lambda _: self.batch_seconds.append(time.monotonic() - start))

    def write(self, write: Write) -> None:
        self.last_write = time.time()
        self.first_write = self.first_write or self.last_write
        expiry = _expiry(write)
        if expiry is None:
            self.lease_left.append(min(self.locks.values(), default=0) - self.last_write)
            return
        if write.sys_id in self.locks:
            self.lease_left.append(self.locks[write.sys_id] - self.last_write)
        self.locks[write.sys_id] = expiry
        self.expiries.append(expiry)


def _expiry(write: Write) -> float | None:
    """None unless this is a write to the lock."""
    value = write.values.get("value", "")
    is_lock = write.table == "sys_user_preference" and '"holder"' in value
    return float(json.loads(value)["expires"]) if is_lock else None


def slow(agents: int) -> None:
    """A first apply at 2.6 s a write: no batch may reach the cut-off, and no lease may lapse."""
    watch = _Watch()
    with product(Shape(agents), behaviour=_SLOW) as tool:
        tool.instance.fault, tool.instance.after_write = watch.call, watch.write
        run = tool.apply()
        expect_active(tool.instance, agents)
        tool.empty_plan()
    expect(bool(watch.expiries), "no write looked like the lock's")
    longest, cutoff = max(watch.batch_seconds), _SLOW.batch_cutoff_seconds
    least, held = min(watch.lease_left), watch.last_write - watch.first_write
    renewals = sum(map(bool, watch.expiries)) - len(watch.locks)
    outlasted = "met" if held > _LEASE_SECONDS else "too short to tell: add agents"
    print_method(_SLOW)
    print_runs("Slow writes", ("Work", "Agents"), [(("First apply", agents), run)])
    print_table(
        "Batches and the lease",
        ("What", "Measured", "Must be", "Result"),
        [
            ("Longest batch", f"{longest:.1f} s", f"under {cutoff:g} s", _result(longest < cutoff)),
            ("Least lease left at a write", f"{least:.0f} s", "over 0 s", _result(least > 0)),
            ("Lease held", f"{held:.0f} s, renewals: {renewals}", f"over {_LEASE_SECONDS} s", outlasted),
        ],
    )
    expect(longest < cutoff, "a batch reached the cut-off")
    expect(least > 0, "a write landed while no lease was held")


def _result(met: bool) -> str:
    return "met" if met else "MISSED"
