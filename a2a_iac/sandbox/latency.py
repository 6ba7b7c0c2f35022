"""The instance's speed: a delay for each request, then a turn on one of four workers for each call.

Times are booked on a timeline, each from the booked end of the one before. A timer that fires late, or
the sandbox's own computing, is therefore absorbed and does not add up over a batch.
"""

import asyncio
import time

WORKERS = 4


class Workers:
    def __init__(self) -> None:
        self._free_at = [0.0] * WORKERS

    def book(self, earliest: float, seconds: float) -> float:
        """When work that could start at `earliest` will be done."""
        if not seconds:
            return earliest
        # Of the idle workers take the one freed last, which leaves the others to requests running behind.
        free_at = max((at for at in self._free_at if at <= earliest), default=min(self._free_at))
        end = max(free_at, earliest) + seconds
        self._free_at[self._free_at.index(free_at)] = end
        return end


async def sleep_until(moment: float) -> None:
    """Yields even if the moment has passed, so that concurrent batches interleave."""
    await asyncio.sleep(max(moment - time.monotonic(), 0))
