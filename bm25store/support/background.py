"""Work that releases the GIL, run beside the thread that reads the documents."""

from __future__ import annotations

from os import getpid

from bm25store.errors import StoreClosedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from concurrent.futures import ThreadPoolExecutor
    from typing import Any


class Worker:
    """It does one job at a time, on a thread that ends when the worker is dropped.

    So an abandoned write leaves nothing to shut down.
    """

    _thread: ThreadPoolExecutor | None = None
    _outcome: Callable[[], Any] | None = None

    def start(self, work: Callable[..., object], *arguments: object) -> Callable[[], Any]:
        """Returns a function with which any thread can wait for this job."""
        self.wait()
        try:
            if self._thread is None:
                from concurrent.futures import ThreadPoolExecutor

                self._thread, self._process = ThreadPoolExecutor(1, "bm25store"), getpid()
            self._outcome = self._thread.submit(work, *arguments).result
        except RuntimeError:  # once the main thread has ended, executors take no more work
            self._thread, result = None, work(*arguments)
            self._outcome = lambda: result
        return self._outcome

    def wait(self) -> Any:
        """The last job's result, once; or its exception, every time."""
        if self._thread is not None and self._process != getpid():
            raise StoreClosedError("this write cannot go on after a fork; start it again")
        result = self._outcome() if self._outcome else None
        self._outcome = None
        return result
