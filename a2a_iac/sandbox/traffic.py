"""What a test can see of the calls to an instance, and the hooks through which it steps in."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .faults import Fault
from .schema import Row
from .wire import Call


@dataclass(frozen=True)
class LoggedRequest:
    method: str
    path: str
    had_cookies: bool
    batch_items: int


@dataclass(frozen=True)
class Write:
    method: str
    table: str
    sys_id: str  # the id that the row really has; if an insert failed, the one that was sent
    values: Row = field(repr=False)  # the body as sent, secrets included
    status: int
    landed: bool


class Traffic:
    def __init__(self) -> None:
        self.requests: list[LoggedRequest] = []
        self.writes: list[Write] = []
        self.peak_concurrency = 0
        self.fault: Callable[[Call], Fault | None] | None = None
        self.after_write: Callable[[Write], object] | None = None
        # Hooks run on the server's thread, where a failed assertion would go unnoticed.
        self.hook_errors: list[BaseException] = []

    def fault_for(self, call: Call) -> Fault | None:
        try:
            return self.fault(call) if self.fault else None
        except BaseException as error:
            self.hook_errors.append(error)
            return None

    def log_write(self, write: Write) -> None:
        self.writes.append(write)
        try:
            if write.landed and self.after_write:
                self.after_write(write)
        except BaseException as error:
            self.hook_errors.append(error)
