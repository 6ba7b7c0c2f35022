"""One signed-in instance."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from functools import partial
from operator import call
from threading import Lock
from typing import Any

from a2a_iac.network import open_client
from a2a_iac.servicenow.calls import Call, Record, Reply, flatten
from a2a_iac.servicenow.elevation import ElevatedSession
from a2a_iac.servicenow.lanes import Lanes
from a2a_iac.servicenow.queries import Answer, Query
from a2a_iac.servicenow.reading import read
from a2a_iac.servicenow.wire import TIMEOUT, SignIn, Wire
from a2a_iac.servicenow.writing import Delivery, Write, Writer

PREFERENCES = "sys_user_preference"


def unchecked() -> None:
    """The `check` of a call that nothing should hold back."""


class Client(ExitStack):
    def __init__(self, url: str, sign_in: SignIn, sandbox_port: int | None = None) -> None:
        super().__init__()
        self.url, self.sandbox_port = url, sandbox_port
        self.lanes = Lanes()
        # What is still under way at the end needs its connections, so those are closed last.
        self._connections = self.enter_context(ExitStack())
        self.callback(self.lanes.close)
        self.callback(self.end_elevation)
        self.wire = self._wire(sign_in, cookies=False)
        self._writer = Writer(self.wire)
        self._sessions: list[tuple[ElevatedSession, Wire, Future[Any]]] = []
        self._user: Record | None = None
        self._asking_user = Lock()

    def _wire(self, sign_in: SignIn, *, cookies: bool) -> Wire:
        http = open_client(TIMEOUT, sandbox_port=self.sandbox_port, cookies=cookies)
        return Wire(self.url, self._connections.enter_context(http), sign_in, self.lanes)

    def start_sign_in(self) -> None:
        """Get the token, if one is needed, in the background. The next request meets any failure."""
        self.lanes.submit(partial(self.wire.sign_in.headers, self.wire))

    @property
    def elevated(self) -> bool:
        return bool(self._writer.sessions)

    def start_elevating(self, username: str, password: str, sessions: int = 1) -> None:
        """Open elevated sessions in the background, until there are so many."""
        while len(self._sessions) < sessions:
            session = ElevatedSession(username, password)
            wire = self._wire(session, cookies=True)
            self._sessions.append((session, wire, self.lanes.errand(partial(session.headers, wire))))

    def finish_elevating(self) -> None:
        for _, _, elevation in self._sessions:
            elevation.result()
        self._writer.sessions = [wire for _, wire, _ in self._sessions]

    def end_elevation(self) -> None:
        """Sign out of the sessions."""
        sessions, self._sessions, self._writer.sessions = self._sessions, [], ()
        wait([elevation for _, _, elevation in sessions])
        self.lanes.each(call, [partial(session.sign_out, wire) for session, wire, _ in sessions])

    def read(self, queries: Sequence[Query], check: Callable[[], None] = unchecked) -> list[Answer]:
        return read(self.wire, queries, check)

    def write(
        self,
        writes: Sequence[Write],
        take: Callable[[int, Reply], None],
        check: Callable[[], None] = unchecked,
    ) -> None:
        self._writer.send(writes, check, take)

    def deliver(self, deliveries: Sequence[Delivery], check: Callable[[], None] = unchecked) -> None:
        self.write([each.write for each in deliveries], lambda n, reply: deliveries[n].take(reply), check)

    def write_one(self, write: Write) -> Reply:
        replies: list[Reply] = []
        self.write([write], lambda _, reply: replies.append(reply))
        return replies[0]

    def user(self) -> Record:
        """`user_name` and `user_sys_id`; empty where this undocumented call is not served."""
        with self._asking_user:
            if self._user is None:
                ask = Call("GET", "/api/now/ui/user/current_user", optional=True)
                if (reply := self.wire.send(ask)).state in ("unsent", "unknown"):
                    reply = self.wire.send(ask)
                self._user = flatten(reply.result) if isinstance(reply.result, dict) else {}
            return self._user
