"""A thread that always works on the newest item."""

from collections.abc import Callable
from threading import Condition, Thread
from typing import Generic, TypeVar

T = TypeVar("T")


class Worker(Generic[T]):
    """Runs `work`, which must not raise, on each item offered. One that waits is replaced by a newer one."""

    def __init__(self, name: str, work: Callable[[T], None]) -> None:
        self.skipped = 0
        self._work, self._changed = work, Condition()
        self._waiting: T | None = None
        self._stopped = False
        self._thread = Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def offer(self, item: T) -> None:
        with self._changed:
            self.skipped += self._waiting is not None
            self._waiting = item
            self._changed.notify()

    def stop(self, timeout: float) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()
        self._thread.join(timeout)

    def _run(self) -> None:
        while (item := self._take()) is not None:
            self._work(item)

    def _take(self) -> T | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._waiting is not None)
            item, self._waiting = self._waiting, None
            return None if self._stopped else item
