"""Work that releases the GIL, run beside the thread that reads the documents."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from concurrent.futures import Future
    from typing import TypeVar

    Result = TypeVar("Result")


def in_background(work: Callable[..., Result], *arguments: object) -> Future[Result]:
    """The thread ends with its work, so an abandoned write leaves nothing to shut down."""
    from concurrent.futures import ThreadPoolExecutor

    thread = ThreadPoolExecutor(1, thread_name_prefix="bm25store")
    future = thread.submit(work, *arguments)
    thread.shutdown(wait=False)
    return future
