"""Waiting for folders to change."""

import os
import time
from collections.abc import Callable, Iterator, Sequence

from bm25store.extras import needs_extra
from bm25store.ingest.folders.walking import is_hidden, with_separator

with needs_extra("files"):
    import watchfiles

# Network drives, and a folder that was deleted and made again, send no events.
_LONGEST_WAIT_SECONDS = 60
# With no events at all, a pause is this many times as long as the run before it.
_PAUSE_PER_RUN = 10
_SHORTEST_WAIT_SECONDS = 2


def changes(folders: Sequence[str], is_own: Callable[[str], bool]) -> Iterator[None]:
    """Yields once the watch has begun, and then whenever a folder may have changed."""
    try:
        yield from _reported([os.path.realpath(folder) for folder in folders], is_own)
    except (UnicodeEncodeError, RuntimeError):  # How watchfiles ends at a name that is not UTF-8.
        yield from _timed()


def _timed() -> Iterator[None]:
    while True:
        began = time.monotonic()
        yield
        pause = _PAUSE_PER_RUN * (time.monotonic() - began)
        time.sleep(min(max(pause, _SHORTEST_WAIT_SECONDS), _LONGEST_WAIT_SECONDS))


def _reported(roots: list[str], is_own: Callable[[str], bool]) -> Iterator[None]:
    def matters(change: object, path: str) -> bool:
        visible = path.removesuffix(".gitignore")
        inside = (visible[len(root) :] for root in roots if path.startswith(with_separator(root)))
        return not is_own(path) and any(
            not any(map(is_hidden, rest.split(os.sep))) for rest in inside
        )

    due = 0.0
    for events in watchfiles.watch(
        *roots,
        watch_filter=matters,
        rust_timeout=500,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        if events or time.monotonic() >= due:
            yield
            due = time.monotonic() + _LONGEST_WAIT_SECONDS
