"""A writer's changes on their way into the file.

LMDB keeps a whole write transaction in memory and ties it to one thread, so changes collect
here and go in through short transactions. Streams may go early, because nothing refers to
them yet. Blobs and removals change what readers see, and wait for `commit`.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.storage.stream import CHUNK_BYTES

from bm25store.storage import keys
from bm25store.support.background import Worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.storage.btree.tree import Tree
    from bm25store.storage.reading import Reading
    from bm25store.storage.write.writing import Writing

_FLUSH_BYTES = 16 << 20
_ID_PREFIX = cython.declare(cython.size_t, len(keys.id_prefix(0)))


def sealed_blob(prefix: bytes, data: bytes) -> dict[bytes, bytes]:
    """The values that `Reading.blob` reads back."""
    return _sealed_chunks(prefix, 0, data, len(data) // CHUNK_BYTES + 1)


@cython.cfunc
def _sealed_chunks(prefix: bytes, first: cython.size_t, data: Any, count: cython.size_t) -> dict:
    values: dict = {}
    index: cython.size_t
    for index in range(count):
        key = keys.chunk_key(prefix, first + index)
        piece = data if count == 1 else memoryview(data)[index * CHUNK_BYTES :][:CHUNK_BYTES]
        values[key] = keys.seal(key, piece)
    return values


class Staging:
    def __init__(self, turn: Writing) -> None:
        self.turn = turn
        self.first_unpublished = 0  # from this id on, no committed state has any
        self._chunks: dict[bytes, bytes] = {}
        self._keys: dict[bytes, list[bytes]] = {}  # of those chunks, by their id's prefix
        self._chunk_bytes = 0
        self._blobs: dict[bytes, bytes] = {}
        self._removed: list[bytes] = []
        self._unread: list[bytes] = []
        self._flusher = Worker()

    def reading(self) -> Reading:
        """Sees the file and the staged streams. `flush` and `commit` come outside it."""
        self.finish_flush()
        return self.turn.reading(self._chunks)

    def append(self, prefix: bytes, size: cython.size_t, data: Any) -> None:
        """Add to a stream that has `size` bytes so far."""
        if not data:
            return
        first: cython.size_t = size // CHUNK_BYTES
        partial: cython.size_t = size % CHUNK_BYTES
        if partial:
            with self.reading() as reading:
                data = reading.payload(keys.chunk_key(prefix, first))[:partial] + data
        self._stage(prefix, _sealed_chunks(prefix, first, data, (len(data) - 1) // CHUNK_BYTES + 1))
        self._chunk_bytes += len(data)

    def put_private_blob(self, prefix: bytes, data: bytes) -> None:
        """A new blob that no reader will look for, and that this writer may read back."""
        self._stage(prefix, sealed_blob(prefix, data))

    def _stage(self, prefix: bytes, chunks: dict[bytes, bytes]) -> None:
        self._chunks.update(chunks)
        self._keys.setdefault(prefix[:_ID_PREFIX], []).extend(chunks)

    def put_blob(self, prefix: bytes, data: bytes) -> None:
        self._removed.append(prefix)
        self._blobs.update(sealed_blob(prefix, data))

    def remove(self, prefix: bytes, *, is_unread: bool = False) -> None:
        """Drop an id's keys that have this prefix, when the commit comes.

        Those that nobody can read go with the next write, so that their room is reused.
        """
        for key in self._keys.get(prefix[:_ID_PREFIX], ()):
            if key.startswith(prefix):
                self._chunks.pop(key, None)
        self._keys.pop(prefix, None)
        is_unread |= keys.id_of(prefix) >= self.first_unpublished
        (self._unread if is_unread else self._removed).append(prefix)

    def flush_if_large(self) -> None:
        if self._chunk_bytes >= _FLUSH_BYTES:
            self.finish_flush()
            self.turn.write(*self._take())

    def start_flush(self) -> None:
        """Go on without waiting for the disk."""
        self.finish_flush()
        self.turn.start_write(*self._take(), self._flusher)

    def finish_flush(self) -> None:
        """If the flush failed, so does this, every time."""
        self._flusher.wait()

    def _take(self) -> tuple[dict[bytes, bytes], list[bytes]]:
        taken = self._chunks, self._unread
        self._chunks, self._keys, self._unread, self._chunk_bytes = {}, {}, [], 0
        return taken

    def commit(self) -> Tree:
        self.finish_flush()
        return self.turn.write(self._chunks | self._blobs, self._unread + self._removed)
