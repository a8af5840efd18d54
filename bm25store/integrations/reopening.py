"""A store that a framework may close at any moment, and then go on using."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bm25store import Store


class Reopening:
    def __init__(self, open_store: Callable[[], Store]) -> None:
        self._open_store = open_store
        self._store: Store | None = open_store()
        self._turn = threading.RLock()
        self._uses = 0
        self._is_closing = False

    def current(self) -> Store:
        with self._turn:
            if self._store is None:
                self._store = self._open_store()
            return self._store

    @contextmanager
    def in_use(self) -> Iterator[Store]:
        """The store, which stays open until the block ends."""
        with self._turn:
            store = self.current()
            self._uses += 1
        try:
            yield store
        finally:
            with self._turn:
                self._uses -= 1
                if self._is_closing:
                    self.close()

    def close(self) -> None:
        """Closes the store now or, if other threads are using it, when the last is done."""
        with self._turn:
            self._is_closing = self._uses > 0
            if self._store is not None and not self._is_closing:
                store, self._store = self._store, None
                store.close()
