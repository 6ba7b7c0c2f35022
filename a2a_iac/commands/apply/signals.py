"""Turn a signal into a stop between requests, so that the lock is released."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from a2a_iac.findings import Refusal, error

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")


@contextmanager
def interruptible() -> Iterator[Callable[[], None]]:
    """Gives a function that raises once a signal has come."""
    stop = threading.Event()

    def check() -> None:
        if stop.is_set():
            raise Refusal(
                error("interrupted", "apply was interrupted.", "Run it again; it goes on from here.")
            )

    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (each for each in signal.Signals if each.name in _NAMES):
            # Under nohup, SIGHUP is ignored on purpose.
            if not (number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
                previous[number] = signal.signal(number, lambda *_: stop.set())
    try:
        yield check
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
