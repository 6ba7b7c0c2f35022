"""A lease on the stack. The primary key picks the winner; the instance's clock ends the lease."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from threading import Lock
from typing import NamedTuple, TypeVar
from uuid import uuid4

from a2a_iac.engine.ids import lock_prefix, part_of
from a2a_iac.engine.ledger.entry import preference, visible
from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Record, Reply
from a2a_iac.servicenow.client import PREFERENCES, Client, unchecked
from a2a_iac.servicenow.queries import Answer, Query

T = TypeVar("T")
ALL_STACKS = "(all stacks)"
"""The name of the lock on the records that any stack could claim."""
LEASE_SECONDS = 180
# A request may take 75 seconds, and so none starts with less than 135 left.
RENEW_AFTER = 45
_POLL_SECONDS = 2
_RECENT_SECONDS = 5


class _Held(NamedTuple):
    generation: int
    token: str
    holder: str
    expires: float


class Sighting(NamedTuple):
    """Some locks as a read showed them. A recent one can spare `acquire` its first read, never its last."""

    rows: dict[str, list[_Held]]
    """By the lock's name."""
    at: float

    @classmethod
    def of(cls, names: Iterable[str], answer: Answer) -> "Sighting":
        """`answer` may hold other preferences too."""
        records = visible(answer)
        rows = {
            name: [_held(record) for record in records if record["sys_id"].startswith(lock_prefix(name))]
            for name in names
        }
        return cls(rows, time.monotonic())


def _held(record: Record) -> _Held:
    generation = int(part_of(record["sys_id"]))
    try:
        value = json.loads(record["value"])
        return _Held(generation, value["token"], value["holder"], float(value["expires"]))
    except (ValueError, KeyError, TypeError):
        # A row that was edited into nonsense holds nothing.
        return _Held(generation, "", "", 0)


def query(names: Iterable[str]) -> Query:
    return Query(PREFERENCES, "sys_id", tuple(map(lock_prefix, names)), ("value",), prefix=True)


def _look(client: Client, names: Sequence[str]) -> Sighting:
    return Sighting.of(names, client.read([query(names)])[0])


def acquire(
    leases: Sequence["Lease"], check: Callable[[], None], read: Callable[[], T], seen: Sighting | None = None
) -> T:
    """Take the locks, and give what `read` finds under them.

    Those that are free are claimed at once. A run waits for one only while it holds just those that are
    listed before it, so no two runs can wait for each other.
    """
    client, wanted = leases[0].client, list(leases)
    while True:
        if not (seen and wanted[0].is_free(seen)):
            with client.lanes.meanwhile(client.user):
                seen = wanted[0].wait_until_free(check, [lease.name for lease in wanted[1:]])
        check()
        claimed = [wanted[0], *takewhile(partial(Lease.is_free, seen=seen), wanted[1:])]
        causes = client.lanes.each(partial(Lease.claim, seen=seen), claimed)
        found, seen = [], None
        with client.lanes.meanwhile(partial(_look, client, [lease.name for lease in claimed])) as after:
            # To save a round, reading starts before the winner is known. It does not count if a claim's
            # reply was lost, since that row may have landed late. A refusal is met again below.
            if len(claimed) == len(wanted) and not any(causes):
                with suppress(Refusal):
                    found.append(read())
        won = [lease.confirm(after.result()) for lease in claimed]
        del wanted[: len(list(takewhile(bool, won)))]
        if not wanted:
            return found[0] if found else read()
        for lease, cause in zip(claimed, causes, strict=True):
            if lease in wanted:
                lease.withdraw(after.result(), cause)


class Lease:
    def __init__(self, client: Client, name: str, holder: str, timeout: float) -> None:
        """`name` is a stack's, and `timeout` is how long to wait for another holder."""
        self.client, self.name, self._holder, self._timeout = client, name, holder, timeout
        self._token = uuid4().hex
        self._generation = 0
        self._placed = False
        """The row of our generation is ours, and not that of someone who was quicker."""
        self._won = False
        self._older: list[int] = []
        self._expires = 0.0
        self._deadline: float | None = None
        self._failures = 0
        self._renewing = Lock()

    def is_free(self, seen: Sighting) -> bool:
        recent = time.monotonic() - seen.at < _RECENT_SECONDS
        return recent and self.name in seen.rows and not self._other_holder(seen.rows[self.name])

    def wait_until_free(self, check: Callable[[], None] = unchecked, others: Sequence[str] = ()) -> Sighting:
        """The sighting also shows the locks with the `others` names."""
        if self._deadline is None:
            self._deadline = time.monotonic() + self._timeout
        while True:
            seen = _look(self.client, [self.name, *others])
            other = self._other_holder(seen.rows[self.name])
            if other is None:
                return seen
            if time.monotonic() >= self._deadline:
                left = round(other.expires - self.client.wire.now())
                message = (
                    f'the stack "{self.name}" is locked by {other.holder}, for up to {left} more seconds.'
                )
                hint = "Wait for it, or pass --lock-timeout SECONDS. A killed run's lock ends by itself."
                raise Refusal(error("locked", message, hint))
            time.sleep(min(_POLL_SECONDS, max(0, self._deadline - time.monotonic())))
            check()

    def claim(self, seen: Sighting) -> str:
        """Insert the row of the next generation. Gives the cause if that may not have landed."""
        self._generation = max((row.generation for row in seen.rows[self.name]), default=0) + 1
        cause = self._write(self.client.wire.now() + LEASE_SECONDS, exists=False)
        self._placed = not cause
        return cause

    def confirm(self, seen: Sighting) -> bool:
        """Whether the claim has won, by a read that started after it."""
        rows = seen.rows[self.name]
        self._placed = any(row.token == self._token for row in rows)
        self._won = self._ours(rows, seen.at)
        self._older = [row.generation for row in rows if row.token != self._token] if self._won else []
        return self._won

    def withdraw(self, seen: Sighting, cause: str) -> None:
        """Give up a claim, to make it again later. Raises if claims keep failing with no rival in sight."""
        self._won = False
        if self._placed:
            self._write(0)
        elif not any(row.generation >= self._generation for row in seen.rows[self.name]):
            self._failures += 1
            if self._failures == ATTEMPTS:
                message = f"cannot take the lock: {cause or 'its row did not appear'}."
                hint = (
                    f"This account must be able to write {PREFERENCES}, which must keep the ids it is given."
                )
                raise Refusal(error("locked", message, hint))
            pause(self._failures - 1)

    def hold(self) -> None:
        """Renew the lease when that is due. Raises if it is lost."""
        with self._renewing:
            if not self._won or self._expires - self.client.wire.now() > LEASE_SECONDS - RENEW_AFTER:
                return
            for _ in range(ATTEMPTS):
                # Written first and read after, as a newcomer does, so at least one of the two sees the other.
                self._write(self.client.wire.now() + LEASE_SECONDS)
                seen = _look(self.client, [self.name])
                rows = seen.rows[self.name]
                if self._ours(rows, seen.at):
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

    def _ours(self, rows: list[_Held], read_at: float) -> bool:
        """`read_at` is on the monotonic clock. A lease that had aged by then is not counted."""
        newest = max(rows, key=lambda row: row.generation, default=None)
        if not newest or newest.token != self._token or self._other_holder(rows):
            return False
        self._expires = newest.expires
        then = self.client.wire.now() - (time.monotonic() - read_at)
        return self._expires - then > LEASE_SECONDS - RENEW_AFTER

    def _other_holder(self, rows: list[_Held]) -> _Held | None:
        return next((r for r in rows if r.token != self._token and r.expires > self.client.wire.now()), None)

    def _id(self, generation: int) -> str:
        return f"{lock_prefix(self.name)}{generation:010d}"

    def _write(self, expires: float, *, exists: bool = True, tidy: bool = False) -> str:
        """Gives the cause if the write may not have landed."""
        user, replies = self.client.user(), dict[int, Reply]()
        holder = f"{self._holder} ({user.get('user_name') or 'account unknown'})"
        text = json.dumps({"token": self._token, "holder": holder, "expires": round(expires)})
        ours = preference(self._id(self._generation), text, exists=exists, user=user.get("user_sys_id", ""))
        older = [preference(self._id(generation), None, exists=True) for generation in self._older if tidy]
        self.client.write([ours, *older], replies.__setitem__)
        return "" if replies[0].state == "done" else replies[0].message
