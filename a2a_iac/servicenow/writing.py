"""Send independent writes in batches that stay far below the instance's 30-second cut-off."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from math import ceil
from threading import Lock
from typing import NamedTuple
from urllib.parse import quote

from a2a_iac.findings import Refusal
from a2a_iac.servicenow.backoff import attempts, pause
from a2a_iac.servicenow.batch import send_together
from a2a_iac.servicenow.calls import Call, Reply
from a2a_iac.servicenow.elevation import ElevatedSession
from a2a_iac.servicenow.lanes import LANES
from a2a_iac.servicenow.wire import Wire

PROPERTIES = "sys_properties"
SCRIPT_WRITER = "snc_required_script_writer_permission"
"""Without this role, even an admin's write to a script column is dropped."""
_BATCH_SECONDS = 10
_MOST_IN_A_BATCH = 200
_CHARACTERS_IN_A_BATCH = 500_000
# Until a write has been timed, assume the figure in ServiceNow's own Batch example.
_ASSUMED_SECONDS = 2.6
_WRITES_WORTH_A_REQUEST = 8

_Turn = tuple[Wire, deque[int], int]
"""A wire, the numbers of the writes that wait for it, and a lane's share of them."""


@dataclass(frozen=True, slots=True)
class Write:
    method: str
    table: str
    sys_id: str
    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    echo: tuple[str, ...] = ()
    """The columns to read back; empty for all."""
    scope: str = "global"
    secret: bool = False
    elevated: bool = False

    @property
    def flushes_caches(self) -> bool:
        return self.table == PROPERTIES

    def call(self) -> Call:
        path = self.table if self.method == "POST" else f"{self.table}/{quote(self.sys_id, safe='')}"
        url = f"/api/now/table/{path}?sysparm_transaction_scope={quote(self.scope, safe='')}"
        if self.method == "DELETE":
            return Call("DELETE", url)
        url += "&sysparm_exclude_reference_link=true"
        if self.echo:
            fields = ",".join(dict.fromkeys(("sys_id", *self.echo, *self.values)))
            url += f"&sysparm_fields={quote(fields, safe=',')}"
        # Encrypted columns may need this flag. It changes how references are read, so secrets travel alone.
        if self.secret:
            url += "&sysparm_input_display_value=true"
        body = {**self.values, "sys_id": self.sys_id} if self.method == "POST" else self.values
        return Call(self.method, url, body, self.secret)


class Delivery(NamedTuple):
    """A write, and what is to take its reply."""

    write: Write
    take: Callable[[Reply], None]


class Writer:
    def __init__(self, plain: Wire) -> None:
        self._plain = plain
        self.sessions: Sequence[Wire] = ()
        """A session runs one transaction at a time, so each elevated one has a lane to itself."""
        self._seconds: float | None = None
        self._most = _MOST_IN_A_BATCH

    def send(
        self, writes: Sequence[Write], check: Callable[[], None], take: Callable[[int, Reply], None]
    ) -> None:
        """Give each write's reply to `take`, one at a time. A refusal from `check` stops new requests."""
        lock = Lock()

        def drain(lane: list[_Turn]) -> None:
            try:
                for wire, queue, share in lane:
                    # A lane that is through its share helps with what the others have left.
                    while numbers := pop(queue, self._size(wire, share or ceil(len(queue) / LANES))):
                        share = max(0, share - len(numbers))
                        self._deliver(wire, {n: writes[n] for n in numbers}, check, locked_take)
            except Refusal:
                with lock:
                    for _, queue, _ in chain(*lanes):
                        queue.clear()
                raise

        def pop(queue: deque[int], size: int) -> list[int]:
            numbers, characters = list[int](), 0
            with lock:
                while queue and len(numbers) < size and characters < _CHARACTERS_IN_A_BATCH:
                    numbers.append(queue.popleft())
                    characters += sum(map(len, writes[numbers[-1]].values.values()))
            return numbers

        def locked_take(number: int, reply: Reply) -> None:
            with lock:
                take(number, reply)

        lanes = self._lanes(writes)
        self._plain.lanes.each(drain, lanes)
        # While caches are flushed, whatever runs beside the write is slow, and a batch may be cut short.
        for number, write in enumerate(writes):
            if write.flushes_caches:
                self._deliver(self._plain, {number: write}, check, take)

    def _lanes(self, writes: Sequence[Write]) -> list[list[_Turn]]:
        """Share the writes out so that the lanes end together, with as few requests as that takes."""
        plain = deque(n for n, write in enumerate(writes) if not (write.elevated or write.flushes_caches))
        elevated = [n for n, write in enumerate(writes) if write.elevated]
        assert self.sessions or not elevated
        even_share = ceil((len(plain) + len(elevated)) / LANES) or 1
        sessions = self.sessions[: ceil(len(elevated) / even_share)]
        queues = [deque(elevated[n :: len(sessions)]) for n in range(len(sessions))]
        # Each lane's delay before it can take plain writes, counted in writes: for its session, or an errand.
        delays = [len(queue) + _WRITES_WORTH_A_REQUEST for queue in queues]
        delays += [0] * (self._plain.lanes.free() - len(delays))
        delays += [_WRITES_WORTH_A_REQUEST] * (LANES - len(delays))
        end = next(n for n in count(1) if sum(max(0, n - delay) for delay in delays) >= len(plain))
        lanes: list[list[_Turn]] = []
        for wire, queue, delay in zip(sessions, queues, delays, strict=False):
            lanes.append([(wire, queue, len(queue)), (self._plain, plain, max(0, end - delay))])
        others = [[(self._plain, plain, end - delay)] for delay in delays[len(lanes) :] if end > delay]
        return lanes + others[: len(plain)]

    def _size(self, wire: Wire, share: int) -> int:
        """What is left of a lane's share goes in equal batches."""
        if not (wire.batching and share):
            return 1
        most = max(1, min(self._most, int(_BATCH_SECONDS / (self._seconds or _ASSUMED_SECONDS))))
        return ceil(share / ceil(share / most))

    def _learn(self, replies: list[Reply], seconds: float) -> None:
        if done := sum(reply.state == "done" for reply in replies):
            self._seconds = max(seconds / done, (self._seconds or 0) * 0.8)
        cut_short = any(reply.state == "unknown" for reply in replies)
        self._most = len(replies) // 2 if cut_short else min(_MOST_IN_A_BATCH, self._most * 2 + 1)

    def _deliver(
        self,
        wire: Wire,
        writes: dict[int, Write],
        check: Callable[[], None],
        take: Callable[[int, Reply], None],
    ) -> None:
        """Send again only what is known not to have run."""
        for attempt in count():
            batched = wire.batching
            again: dict[int, Reply] = {}
            # Whether an item's own scope counts inside a batch is not established.
            together = [n for n, write in writes.items() if batched and write.scope == "global"]
            for group in filter(None, [together, *([n] for n in writes if n not in together)]):
                check()
                start = time.monotonic()
                replies = send_together(wire, [writes[n].call() for n in group])
                self._learn(replies, time.monotonic() - start)
                denied = any(reply.status in (401, 403) for reply in replies)
                lost_rights = denied and _regain(wire, len(group) > 1)
                for n, reply in zip(group, replies, strict=True):
                    if attempt < attempts(reply) - 1 and (
                        reply.state == "unsent" or (lost_rights and reply.status == 403)
                    ):
                        again[n] = reply
                    else:
                        take(n, reply)
            if not again:
                return
            writes = {n: writes[n] for n in again}
            pause(attempt, max(reply.retry_after for reply in again.values()), check)


def _regain(wire: Wire, batched: bool) -> bool:
    """After a denial in the elevated session: whether something was mended, so that a retry may work."""
    if not isinstance(wire.sign_in, ElevatedSession):
        return False
    if wire.sign_in.lapsed(wire):
        return wire.sign_in.renew({})
    # It is not established that elevation reaches the items of a batch.
    wire.batching = wire.batching and not batched
    return batched
