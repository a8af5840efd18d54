"""Documents and their vectors, apart from the index, so that merging need not touch them.

Within a pack a document is known by its *slot*. A pack passes from a merge's input to its output,
which may then have no use for some of the slots.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.stored_documents import Decompressor, Record, fetch
from cython.cimports.bm25store.storage.stream import Stream
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import uint32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.index.stream_set import StreamSet
    from bm25store.support.cache import Cache

BLOCKS = "documents"
STARTS = "document starts"
COMPRESSION_DICTIONARY = "zstd dictionary"
VECTORS = "vectors"

_DECOMPRESSOR_BYTES = 200 << 10
_PLAIN = Decompressor(b"")  # serves every small pack


@cython.final
@cython.cclass
class Pack:
    def __init__(self, streams: StreamSet, slots: uint32, cache: Cache) -> None:
        self.streams, self.slots, self._cache, self._cached = streams, slots, cache, cache.entries
        self.blocks, self.starts, self.vectors = streams[BLOCKS], streams[STARTS], streams[VECTORS]
        self._has_dictionary = COMPRESSION_DICTIONARY in streams.sizes
        self._row_bytes = self.vectors.chunks.size // slots

    def record(self, slot: uint32, spill: Buffer) -> Record:
        decompressor = self._cached.get(self.blocks) if self._has_dictionary else _PLAIN
        if decompressor is None:
            dictionary: Stream = self.streams[COMPRESSION_DICTIONARY]
            decompressor = Decompressor(dictionary.read(0, dictionary.chunks.size))
            size = 2 * dictionary.chunks.size + _DECOMPRESSOR_BYTES
            self._cache.put(self.blocks, decompressor, size)
        record: Record = fetch(self.starts, self.blocks, slot, self._cache, spill)
        record._decompressor = decompressor
        record.row = (
            self.vectors.read(slot * self._row_bytes, self._row_bytes) if self._row_bytes else b""
        )
        return record
