"""A lease on the stack. The primary key picks the winner; the instance's clock ends the lease."""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import TypeVar
from uuid import uuid4

from a2a_iac.engine.ids import lock_prefix, part_of
from a2a_iac.engine.ledger.entry import preference, visible
from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Reply
from a2a_iac.servicenow.client import PREFERENCES, Client, unchecked
from a2a_iac.servicenow.queries import Answer, Query

T = TypeVar("T")
LEASE_SECONDS = 180
# A request may take 75 seconds, and so none starts with less than 135 left.
RENEW_AFTER = 45
_POLL_SECONDS = 2
_RECENT_SECONDS = 5


@dataclass(frozen=True)
class _Held:
    generation: int
    token: str
    holder: str
    expires: float


@dataclass(frozen=True)
class Sighting:
    """A stack's lock as a recent read showed it. It can spare `acquire` its first read, never its last."""

    stack: str
    rows: list[_Held]
    at: float

    @classmethod
    def of(cls, stack: str, answer: Answer) -> "Sighting":
        """`answer` may hold other preferences too."""
        rows = []
        for record in visible(answer):
            if not record["sys_id"].startswith(lock_prefix(stack)):
                continue
            held = _Held(int(part_of(record["sys_id"])), "", "", 0)
            # A row that was edited into nonsense holds nothing.
            with suppress(ValueError, KeyError, TypeError):
                value = json.loads(record["value"])
                held = _Held(held.generation, value["token"], value["holder"], float(value["expires"]))
            rows.append(held)
        return cls(stack, rows, time.monotonic())


class Lease:
    def __init__(self, client: Client, stack: str, holder: str) -> None:
        self._client, self._stack, self._holder = client, stack, holder
        self._token = uuid4().hex
        self._generation = 0
        self._placed = False
        """The row of our generation is ours, and not that of someone who was quicker."""
        self._older: list[int] = []
        self._expires = 0.0
        self._renewing = Lock()

    def wait_until_free(self, deadline: float, check: Callable[[], None] = unchecked) -> list[_Held]:
        """`deadline` is on the monotonic clock."""
        while other := self._other_holder(rows := self._read()):
            if time.monotonic() >= deadline:
                left = round(other.expires - self._client.wire.now())
                message = (
                    f'the stack "{self._stack}" is locked by {other.holder}, for up to {left} more seconds.'
                )
                hint = "Wait for it, or pass --lock-timeout SECONDS. A killed run's lock ends by itself."
                raise Refusal(error("locked", message, hint))
            time.sleep(min(_POLL_SECONDS, max(0, deadline - time.monotonic())))
            check()
        return rows

    def acquire(
        self, timeout: float, check: Callable[[], None], read: Callable[[], T], seen: Sighting | None = None
    ) -> T:
        """Gives what `read` finds under the lock. To save a round, it starts before the winner is known."""
        deadline, failures = time.monotonic() + timeout, 0
        while True:
            with ThreadPoolExecutor(1) as pool:
                user = pool.submit(self._client.user)
                rows = seen.rows if seen and self._shows_free(seen) else self.wait_until_free(deadline, check)
                seen = None
                user.result()
                check()
                self._generation = max((row.generation for row in rows), default=0) + 1
                cause = self._write(self._client.wire.now() + LEASE_SECONDS, exists=False)
                self._placed = not cause
                found = pool.submit(read)
                rows = self._read()
                self._placed = any(row.token == self._token for row in rows)
                won = self._ours(rows)
            # A row that is in place only after its reply was lost may not have covered the reading.
            if won:
                self._older = [row.generation for row in rows if row.token != self._token]
                return read() if cause else found.result()
            if self._placed:
                self._write(0)
            elif not any(row.generation >= self._generation for row in rows):
                failures += 1
                if failures == ATTEMPTS:
                    hint = (
                        f"This account must be able to write {PREFERENCES}, "
                        "which must keep the ids it is given."
                    )
                    raise Refusal(
                        error("locked", f"cannot take the lock: {cause or 'its row did not appear'}.", hint)
                    )
                pause(failures - 1)

    def hold(self) -> None:
        """Renew the lease when that is due. Raises if it is lost."""
        with self._renewing:
            if self._expires - self._client.wire.now() > LEASE_SECONDS - RENEW_AFTER:
                return
            for _ in range(ATTEMPTS):
                # Written first and read after, as a newcomer does, so at least one of the two sees the other.
                self._write(self._client.wire.now() + LEASE_SECONDS)
                rows = self._read()
                if self._ours(rows):
                    return
                if any(row.generation > self._generation for row in rows):
                    break
            self._expires = 0
            raise Refusal(error("locked", "the lock ran out and could not be renewed.", "Run apply again."))

    def release(self) -> None:
        """Expire our row, which stays so that generations only rise, and clear away the older ones."""
        with suppress(Refusal):
            for _ in range(ATTEMPTS):
                if not self._placed or not self._write(0, tidy=True):
                    return

    def _shows_free(self, seen: Sighting) -> bool:
        recent = time.monotonic() - seen.at < _RECENT_SECONDS
        return recent and seen.stack == self._stack and not self._other_holder(seen.rows)

    def _ours(self, rows: list[_Held]) -> bool:
        newest = max(rows, key=lambda row: row.generation, default=None)
        if not newest or newest.token != self._token or self._other_holder(rows):
            return False
        self._expires = newest.expires
        return self._expires - self._client.wire.now() > LEASE_SECONDS - RENEW_AFTER

    def _other_holder(self, rows: list[_Held]) -> _Held | None:
        return next((r for r in rows if r.token != self._token and r.expires > self._client.wire.now()), None)

    def _id(self, generation: int) -> str:
        return f"{lock_prefix(self._stack)}{generation:010d}"

    def _write(self, expires: float, *, exists: bool = True, tidy: bool = False) -> str:
        """Gives the cause if the write may not have landed."""
        user, replies = self._client.user(), dict[int, Reply]()
        holder = f"{self._holder} ({user.get('user_name') or 'account unknown'})"
        text = json.dumps({"token": self._token, "holder": holder, "expires": round(expires)})
        ours = preference(self._id(self._generation), text, exists=exists, user=user.get("user_sys_id", ""))
        older = [preference(self._id(generation), None, exists=True) for generation in self._older if tidy]
        self._client.write([ours, *older], replies.__setitem__)
        return "" if replies[0].state == "done" else replies[0].message

    def look(self) -> Sighting:
        query = Query(PREFERENCES, "sys_id", (lock_prefix(self._stack),), ("value",), prefix=True)
        return Sighting.of(self._stack, self._client.read([query])[0])

    def _read(self) -> list[_Held]:
        return self.look().rows
