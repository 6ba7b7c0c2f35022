"""The requests that may be under way at once, and the threads that send them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from threading import BoundedSemaphore, local
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# An instance serves all its integrations from four threads a node.
LANES = 4
# More than the lanes, since a thread may wait for another. They are started only as they are needed.
_THREADS = 32


class Lanes:
    def __init__(self) -> None:
        self.turn = BoundedSemaphore(LANES)
        """Held for the length of each request."""
        self._pool = ThreadPoolExecutor(_THREADS)
        self._errands: list[Future[Any]] = []
        self._thread = local()

    def close(self) -> None:
        self._pool.shutdown()

    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        """Run a task in the background that all other requests have to wait for anyway."""
        return self._pool.submit(task)

    def errand(self, task: Callable[[], Result]) -> Future[Result]:
        """Run a task of a few requests in the background. Other work leaves it a lane until it ends."""

        def run() -> Result:
            self._thread.on_errand = True
            try:
                return task()
            finally:
                self._thread.on_errand = False

        future = self._pool.submit(run)
        self._errands = [*(each for each in self._errands if not each.done()), future]
        return future

    @contextmanager
    def meanwhile(self, task: Callable[[], Result]) -> Iterator[Future[Result]]:
        """An errand that has ended when the block does. If only the errand fails, that is raised."""
        future = self.errand(task)
        try:
            yield future
        finally:
            wait([future])
        future.result()

    def free(self) -> int:
        """How many requests the calling thread can send at once, without any of them waiting."""
        if getattr(self._thread, "on_errand", False):
            return 1
        return max(1, LANES - sum(not errand.done() for errand in self._errands))

    def each(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Run a task on the items, one in each lane. A failure is raised once the others have ended."""
        if len(items) == 1:
            return [task(items[0])]
        waiting, results = deque(enumerate(items)), dict[int, Result]()

        def work() -> None:
            while True:
                try:
                    number, item = waiting.popleft()
                except IndexError:
                    return
                results[number] = task(item)

        workers = [self._pool.submit(work) for _ in items[:LANES]]
        try:
            wait(workers)
        finally:
            # After Ctrl-C, what has not started is dropped.
            waiting.clear()
        for worker in workers:
            worker.result()
        return [results[number] for number in range(len(items))]
