"""A batch's stored documents and vectors. Another thread compresses them while more arrive."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.stored_documents import (
    Decompressor,
    DocumentWriter,
    Record,
    fetch,
)
from cython.cimports.bm25store.schema.value_keys import utf8
from cython.cimports.bm25store.storage.stream import stream_over
from cython.cimports.bm25store.support.buffer import Buffer, buffer_of
from cython.cimports.bm25store.support.native import Bytes, Words, uint32, uint64

from bm25store.index import pack
from bm25store.index.codec import compression
from bm25store.schema import serialization
from bm25store.support.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.support.background import Worker

# Documents are compressed this many bytes at a time. The first lot trains the dictionary.
_LOT_BYTES = 4 << 20


@cython.final
@cython.cclass
class BatchDocuments:
    def __init__(self, worker: Worker) -> None:
        self._waiting, self._ids, self._ends, self.worker = DocumentWriter(), [], Buffer(), worker
        self._blocks, self._starts, self._vectors = Buffer(), Buffer(), Buffer()

    def add(self, document_id: Any, packed: bytes, vector: bytes) -> cython.int:
        is_integer: cython.bint = isinstance(document_id, int)
        name: bytes = b"%d" % document_id if is_integer else utf8(document_id)
        self._waiting.add(_bytes(name), len(name), is_integer, _bytes(packed), len(packed))
        self._ids.append(document_id)
        cython.cast(Words, self._ends.extend(8))[0] = self._waiting._packed.size
        self._vectors.append(_bytes(vector), len(vector))
        self.size += len(name) + len(packed)
        self._count += 1
        return 0

    def memory(self) -> cython.size_t:
        """The bytes that it holds."""
        return self._handed_bytes + self._waiting.size() + self._vectors.size

    def document(self, ordinal: uint32) -> dict:
        size: uint64 = self._vectors.size // self._count
        row: bytes = stream_over(self._vectors).read(ordinal * size, size)
        compressed: uint32 = self._count - self._waiting.count
        if ordinal >= compressed:
            ends: Words = cython.cast(Words, self._ends.data)
            index: uint32 = ordinal - compressed
            start: uint64 = ends[index - 1] if index else 0
            packed = cython.cast(cython.p_char, self._waiting._packed.data)[start : ends[index]]
            id = self._ids[index]  # perhaps of a subclass, which a stored one never is
            id = int(id) if isinstance(id, int) else str.__str__(id)
            return serialization.unpack_document(packed, row) | {"id": id}
        self.worker.wait()
        starts, blocks = stream_over(self._starts), stream_over(self._blocks)
        record: Record = fetch(starts, blocks, ordinal, Cache(0), Buffer())
        record._decompressor, record.row = Decompressor(self._dictionary), row
        return record.document()

    def start_compressing(self, least_bytes: cython.size_t = _LOT_BYTES) -> None:
        """Hand the waiting documents to the worker, if they have so many bytes."""
        if self._waiting.size() >= least_bytes:
            self.worker.wait()
            self._handed_bytes = self._blocks.size + self._waiting.size()
            self._until_compressed = self.worker.start(self._compress, self._waiting)
            self._waiting, self._ids, self._ends.size = DocumentWriter(), [], 0

    def _compress(self, lot: DocumentWriter) -> None:
        level = compression.BUILD_LEVEL
        if self._dictionary is None:
            stride = compression.sample_stride(lot.size(), compression.SAMPLE_BYTES)
            self._dictionary = compression.train(lot.samples(stride), level) if stride else b""
        blocks: Buffer
        starts: Buffer
        blocks, starts = lot.finish(
            self._dictionary, level, self._starts.size // 4, self._blocks.size
        )
        self._blocks.append(blocks.data, blocks.size)
        self._starts.append(starts.data, starts.size)

    def encode(self) -> dict[str, Buffer]:
        """The streams of a pack. No document may follow."""
        if self._until_compressed is not None:  # by now the worker may be another batch's
            self._until_compressed()
        if self._waiting.count:
            self._compress(self._waiting)
        encoded = {
            pack.BLOCKS: self._blocks,
            pack.STARTS: self._starts,
            pack.COMPRESSION_DICTIONARY: buffer_of(self._dictionary),
            pack.VECTORS: self._vectors,
        }
        self._blocks = self._starts = self._vectors = None  # so each is freed once it is written
        return encoded


@cython.cfunc
@cython.inline
def _bytes(data: bytes) -> Bytes:
    return cython.cast(Bytes, cython.cast(cython.p_char, data))
