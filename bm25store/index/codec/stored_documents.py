"""Stored documents, compressed a few at a time, with their ids in the clear.

One stream holds the u32 offset of each document's block; another holds the blocks:

    varint           the size of the rest of the block
    varint, varint   its first slot, and how many documents it has
    for each:        varint (the id's size * 2 + 1 if it is an integer), the id as text,
                     and a varint for the size of its msgpack
    a zstd frame     of the msgpack, joined, in which each id is nil
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.stored_documents import Entry
from cython.cimports.bm25store.schema.serialization import unpack, unpack_document
from cython.cimports.bm25store.storage.stream import Stream, expect, view
from cython.cimports.bm25store.support.buffer import Buffer, read_varint
from cython.cimports.bm25store.support.native import (
    Bytes,
    Loose32,
    Numbers,
    Words,
    uint32,
    uint64,
)
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8

from bm25store.index.codec import compression
from bm25store.schema.serialization import packer
from bm25store.schema.value_keys import root_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.support.cache import Cache

# A block ends once it holds this much. Larger ones compress better and are slower to fetch from.
_BLOCK_BYTES = cython.declare(cython.size_t, 1300)
# Records from this size up are shared, or each hit on a book would copy and decompress the book.
_SHARED_BYTES = cython.declare(uint64, 16 << 10)


@cython.final
@cython.cclass
class Decompressor:
    """Safe for threads, which zstandard's objects are not."""

    def __init__(self, dictionary: bytes) -> None:
        self._dictionary, self._idle = dictionary, []

    def decompress(self, frame: bytes) -> bytes:
        worker = self._idle.pop() if self._idle else compression.decompressor(self._dictionary)
        data: bytes = worker(frame)
        self._idle.append(worker)
        return data


@cython.final
@cython.no_gc
@cython.freelist(128)
@cython.cclass
class Record:
    """A copy of one stored document, which outlives its store and is decoded when asked.

    `row` is its row of the vector stream, or empty.
    """

    def id(self) -> Any:
        return _id_of(self._entry())

    def document(self) -> dict:
        frame: bytes = self._kept_frame or self._frame()
        if len(self._block) >= _SHARED_BYTES:
            self._kept_frame = frame
        return self._decode(frame)

    def updated(self, updates: list) -> Record:
        """With these changes of metadata (updates.py) laid over it. It may be shared, so a copy."""
        if not updates:
            return self
        record: Record = Record.__new__(Record)
        record._block, record._slot, record.row = self._block, self._slot, self.row
        record._decompressor, record._updates = self._decompressor, updates
        return record

    def _entry(self) -> Entry:
        block: Bytes = cython.cast(Bytes, cython.cast(cython.p_char, self._block))
        first: uint64 = 0
        count: uint64 = 0
        data: Bytes = read_varint(read_varint(block, cython.address(first)), cython.address(count))
        found: Entry = Entry(block, 0, False, 0, 0, 0)
        offset: uint64 = 0
        flagged: uint64 = 0
        size: uint64 = 0
        slot: uint64
        for slot in range(first, first + count):
            name: Bytes = read_varint(data, cython.address(flagged))
            data = read_varint(name + (flagged >> 1), cython.address(size))
            if slot == self._slot:
                found = Entry(name, flagged >> 1, flagged & 1, offset, size, 0)
            offset += size
        found.frame = data - block
        return found

    def _frame(self) -> bytes:
        return self._decompressor.decompress(self._block[self._entry().frame :])

    def _decode(self, frame: bytes) -> dict:
        entry: Entry = self._entry()
        document: dict = unpack_document(_packed(entry, frame), self.row)
        document["id"] = _id_of(entry)
        return self._with_updates(document)

    def _with_updates(self, document: dict) -> dict:
        for root, packed in self._updates or ():
            values: dict = unpack(packed)
            for name in [name for name in document if root_of(name) == root and name not in values]:
                del document[name]
            document.update(values)
        return document


@cython.cfunc
def _id_of(entry: Entry) -> Any:
    text = PyUnicode_DecodeUTF8(
        cython.cast(cython.p_char, entry.id), entry.id_size, b"surrogatepass"
    )
    return int(text) if entry.id_is_integer else text


@cython.cfunc
def _packed(entry: Entry, frame: bytes) -> bytes:
    return frame[entry.offset : entry.offset + entry.size]


@cython.final
@cython.cclass
class Neighbours:
    """Reads records in order, decompressing each block only once."""

    _block: bytes
    _frame: bytes

    @cython.cfunc
    def _frame_of(self, record: Record) -> bytes:
        if record._block != self._block:
            self._block, self._frame = record._block, record._frame()
        return self._frame

    def document(self, record: Record) -> dict:
        return record._decode(self._frame_of(record))

    def copy(self, record: Record, writer: DocumentWriter) -> None:
        entry: Entry = record._entry()
        packed: bytes = _packed(entry, self._frame_of(record))
        if record._updates:
            packed = packer()(record._with_updates(unpack(packed)))
        data: Bytes = cython.cast(Bytes, cython.cast(cython.p_char, packed))
        writer.add(entry.id, entry.id_size, entry.id_is_integer, data, len(packed))


def fetch(starts: Stream, blocks: Stream, slot: uint32, cache: Cache, spill: Buffer) -> Record:
    """A record that has yet to be given its decompressor and its row."""
    offset: uint64 = cython.cast(
        Loose32, view(cython.address(starts.chunks), 4 * slot, 4, spill)
    ).value
    head: Bytes = view(
        cython.address(blocks.chunks), offset, min(5, blocks.chunks.size - offset), spill
    )
    size: uint64 = 0
    offset += read_varint(head, cython.address(size)) - head
    record: Record = cache.entries.get((blocks, slot)) if size >= _SHARED_BYTES else None
    if record is None:
        record = Record.__new__(Record)
        record._block, record._slot = blocks.read(offset, size), slot
        if size >= _SHARED_BYTES:
            cache.put((blocks, slot), record, size + record._entry().size)
    return record


def prefetch_record(
    starts: Stream, blocks: Stream, slot: uint32, deep: cython.bint, spill: Buffer
) -> cython.int:
    """Ask for where the block's offset is or, if `deep`, for the block."""
    if deep:
        start = cython.cast(Loose32, view(cython.address(starts.chunks), 4 * slot, 4, spill))
        expect(cython.address(blocks.chunks), start.value, _BLOCK_BYTES // 2)
    else:
        expect(cython.address(starts.chunks), 4 * slot, 4)
    return 0


@cython.final
@cython.cclass
class DocumentWriter:
    def __cinit__(self) -> None:
        self._packed, self._headers = Buffer(), Buffer()
        self._pieces = Buffer()  # for each block, the u64 offset and size of its msgpack
        self._blocks = Buffer()  # and the u32 count of its documents and end of its header

    def add(
        self,
        id: Bytes,
        id_size: cython.size_t,
        id_is_integer: cython.bint,
        packed: Bytes,
        size: cython.size_t,
    ) -> cython.int:
        if size > 4 * _BLOCK_BYTES:  # or fetching its small neighbours would be slow
            self._end_block()
        self._headers.append_varint(id_size << 1 | id_is_integer)
        self._headers.append(id, id_size)
        self._headers.append_varint(size)
        self._packed.append(packed, size)
        self.count += 1
        self._in_block += 1
        if self.size() - self._block_start - self._header_start >= _BLOCK_BYTES:
            self._end_block()
        return 0

    def size(self) -> cython.size_t:
        """Of the msgpack and the ids."""
        return self._packed.size + self._headers.size

    def _end_block(self) -> cython.int:
        if self._in_block:
            piece: Words = cython.cast(Words, self._pieces.extend(16))
            piece[0], piece[1] = self._block_start, self._packed.size - self._block_start
            self._blocks.append32(self._in_block)
            self._blocks.append32(self._headers.size)
            self._block_start, self._header_start = self._packed.size, self._headers.size
            self._in_block = 0
        return 0

    def samples(self, stride: cython.size_t) -> list[bytes]:
        """Every `stride`th block's msgpack."""
        self._end_block()
        pieces: Words = cython.cast(Words, self._pieces.data)
        packed: cython.p_char = cython.cast(cython.p_char, self._packed.data)
        return [
            packed[pieces[2 * block] : pieces[2 * block] + pieces[2 * block + 1]]
            for block in range(0, self._pieces.size // 16, stride)
        ]

    def finish(self, dictionary: bytes, level: int, first: uint32, base: uint64) -> tuple:
        """Buffers to add to the blocks, now of `base` bytes and `first` documents, and starts."""
        self._end_block()
        frames: list = compression.compress(
            memoryview(self._packed), self._pieces.take(), dictionary, level
        )
        self._packed = Buffer()
        blocks: Buffer = Buffer()
        starts: Buffer = Buffer()
        header: Buffer = Buffer()
        described: Numbers = cython.cast(Numbers, self._blocks.data)
        header_start: uint32 = 0
        frame: bytes
        _: uint32
        for frame in frames:
            count: uint32 = described[0]
            for _ in range(count):
                starts.append32(base + blocks.size)
            header.size = 0
            header.append_varint(first)
            header.append_varint(count)
            header.append(self._headers.data + header_start, described[1] - header_start)
            blocks.append_varint(header.size + len(frame))
            blocks.append(header.data, header.size)
            blocks.append(cython.cast(cython.p_char, frame), len(frame))
            first += count
            header_start = described[1]
            described += 2
        return blocks, starts
