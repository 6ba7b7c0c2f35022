"""One signed-in instance."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import BoundedSemaphore

from a2a_iac.network import open_client
from a2a_iac.servicenow.calls import Call, Record, Reply, flatten
from a2a_iac.servicenow.elevation import ElevatedSession
from a2a_iac.servicenow.queries import Answer, Query
from a2a_iac.servicenow.reading import read
from a2a_iac.servicenow.wire import LANES, TIMEOUT, SignIn, Wire
from a2a_iac.servicenow.writing import Write, Writer

PREFERENCES = "sys_user_preference"
_WRITES_WORTH_TWO_SESSIONS = 50


def unchecked() -> None:
    """The `check` of a call that nothing should hold back."""


class Client(ExitStack):
    def __init__(self, url: str, sign_in: SignIn, sandbox_port: int | None = None) -> None:
        super().__init__()
        self.url, self.sandbox_port = url, sandbox_port
        self._lanes = BoundedSemaphore(LANES)
        self.wire = self._wire(sign_in, cookies=False)
        self._writer = Writer(self.wire)
        self._user: Record | None = None

    def _wire(self, sign_in: SignIn, *, cookies: bool) -> Wire:
        http = self.enter_context(open_client(TIMEOUT, sandbox_port=self.sandbox_port, cookies=cookies))
        return Wire(self.url, http, sign_in, self._lanes)

    @property
    def elevated(self) -> bool:
        return bool(self._writer.sessions)

    def elevate(self, username: str, password: str, writes: int = 0) -> None:
        """Open the sessions for about so many elevated writes."""
        count = 1 if writes < _WRITES_WORTH_TWO_SESSIONS else 2
        sessions = [ElevatedSession(username, password) for _ in range(count)]
        wires = [self._wire(session, cookies=True) for session in sessions]
        for session, wire in zip(sessions, wires, strict=True):
            self.callback(session.sign_out, wire)
        with ThreadPoolExecutor(LANES) as pool:
            list(pool.map(lambda wire: wire.sign_in.headers(wire), wires))
        self._writer.sessions = wires

    def end_elevation(self) -> None:
        """Sign out of the elevated sessions now, and not only when the client is closed."""
        wires, self._writer.sessions = self._writer.sessions, ()
        with ThreadPoolExecutor(LANES) as pool:
            for wire in wires:
                assert isinstance(wire.sign_in, ElevatedSession)
                pool.submit(wire.sign_in.sign_out, wire)

    def read(self, queries: Sequence[Query], check: Callable[[], None] = unchecked) -> list[Answer]:
        return read(self.wire, queries, check)

    def write(
        self,
        writes: Sequence[Write],
        take: Callable[[int, Reply], None],
        check: Callable[[], None] = unchecked,
    ) -> None:
        self._writer.send(writes, check, take)

    def write_one(self, write: Write) -> Reply:
        replies: list[Reply] = []
        self.write([write], lambda _, reply: replies.append(reply))
        return replies[0]

    def user(self) -> Record:
        """`user_name` and `user_sys_id`; empty where this undocumented call is not served."""
        if self._user is None:
            call = Call("GET", "/api/now/ui/user/current_user", optional=True)
            if (reply := self.wire.send(call)).state in ("unsent", "unknown"):
                reply = self.wire.send(call)
            self._user = flatten(reply.result) if isinstance(reply.result, dict) else {}
        return self._user
