"""An immutable run of bytes, cut into chunks, that compiled code reads in place.

A chunk is fetched and its checksum verified the first time it is read; after that, reading
is a table look-up. LMDB keeps a large value on pages of its own and never moves them, so the
address holds in every commit that still sees the segment. A small value lives inside a
tree page, which any commit may move, so it is copied.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.storage.btree.tree import Tree, mark_of
from cython.cimports.bm25store.storage.stream import CHUNK_BYTES, Source
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Bytes, Numbers, Output, prefetch, uint64
from cython.cimports.cpython.buffer import (
    PyBUF_READ,
    PyBUF_SIMPLE,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.memoryview import PyMemoryView_FromMemory
from cython.cimports.libc.string import memcpy

from bm25store.storage import keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@cython.final
@cython.cclass
class Stream:
    """Read only inside a `Reading` of its file."""

    def __init__(self, file: Any, prefix: bytes, size: uint64) -> None:
        self._file, self._prefix = file, prefix
        self._owners = []
        self._addresses = Buffer()
        table: Output = self._addresses.zeroed((size // CHUNK_BYTES + 1) * cython.sizeof(Bytes))
        self.chunks.addresses = cython.cast(cython.pointer[Bytes], table)
        self.chunks.size = size
        self.chunks.stream = cython.cast(cython.p_void, self)

    @property
    def size(self) -> int:
        return self.chunks.size

    def _load(self, number: cython.size_t) -> cython.int:
        key = keys.chunk_key(self._prefix, number)
        reading = self._file.current()
        value, place = reading.chunk(key)
        expected: uint64 = min(self.chunks.size - number * CHUNK_BYTES, CHUNK_BYTES)
        if len(value) != expected + keys.SEAL_BYTES:
            raise keys.damaged(f"the value under key {key.hex()} has the wrong length")
        if not place:
            self._owners.append(value)
        elif reading.tree.map is not self._map:
            self._map = reading.tree.map
            self._owners.append(self._map)
        exported = cython.declare(cython.Py_buffer)
        PyObject_GetBuffer(value, cython.address(exported), PyBUF_SIMPLE)
        self.chunks.addresses[number] = cython.cast(Bytes, exported.buf)
        PyBuffer_Release(cython.address(exported))
        # A merge that was resumed from a backup has its first chunks in the same place.
        if self._witness is None or key > self._witness:
            self._witness_mark = mark_of(self.chunks.addresses[number], len(value), place)
            self._witness = key
        return 0

    def is_in(self, tree: Tree) -> cython.bint:
        """Whether what it has loaded still holds, as it may not if the file was overwritten."""
        return self._witness is None or tree.mark(self._witness) == self._witness_mark

    def read(self, offset: uint64, size: uint64) -> bytes:
        """A copy of some of the bytes."""
        _require_inside(cython.address(self.chunks), offset, size)
        copy: bytes = PyBytes_FromStringAndSize(cython.NULL, size)
        copy_out(
            cython.address(self.chunks), offset, size, cython.cast(Output, PyBytes_AS_STRING(copy))
        )
        return copy

    def rows(self, numbers: bytes, size: uint64) -> bytes:
        """A copy of some rows of `size` bytes, given an array of u32."""
        count: cython.size_t = len(numbers) // 4
        copy: bytes = PyBytes_FromStringAndSize(cython.NULL, count * size)
        out: Output = cython.cast(Output, PyBytes_AS_STRING(copy))
        index: cython.size_t
        for index in range(count):
            offset: uint64 = cython.cast(Numbers, PyBytes_AS_STRING(numbers))[index] * size
            copy_out(cython.address(self.chunks), offset, size, out + index * size)
        return copy

    def borrow(self, offset: uint64, size: uint64) -> memoryview:
        """Bytes within one chunk, in place. Read them only where this stream could be read."""
        _require_inside(cython.address(self.chunks), offset, size)
        assert offset % CHUNK_BYTES + size <= CHUNK_BYTES
        data: Bytes = (
            _chunk(cython.address(self.chunks), offset // CHUNK_BYTES) + offset % CHUNK_BYTES
        )
        return PyMemoryView_FromMemory(cython.cast(cython.p_char, data), size, PyBUF_READ)


def stream_over(contents: Buffer) -> Stream:
    """A stream of bytes that are in memory, and will not change."""
    stream: Stream = Stream(None, b"", contents.size)
    stream._owners.append(contents)
    number: cython.size_t
    for number in range(contents.size // CHUNK_BYTES + 1):
        stream.chunks.addresses[number] = contents.data + number * CHUNK_BYTES
    return stream


def expect(source: Source, offset: uint64, size: uint64) -> cython.void:
    """Have the processor fetch some bytes that will soon be read, if their chunk is loaded."""
    chunk: Bytes = source.addresses[min(offset, source.size) // CHUNK_BYTES]
    line: uint64
    for line in range((size + 63) // 64 if chunk else 0):
        prefetch(chunk + offset % CHUNK_BYTES + 64 * line)


def view(source: Source, offset: uint64, size: uint64, spill: Buffer) -> Bytes:
    """The address of some bytes: in place, or in `spill` if they cross chunks.

    Eight more bytes are readable after them.
    """
    _require_inside(source, offset, size)
    within: uint64 = offset % CHUNK_BYTES
    if size and within + size <= CHUNK_BYTES:
        return _chunk(source, offset // CHUNK_BYTES) + within
    spill.size = 0
    copy_out(source, offset, size, spill.extend(size))
    return spill.data


@cython.cfunc
@cython.inline
@cython.nogil
def _require_inside(source: Source, offset: uint64, size: uint64) -> cython.int:
    if size > source.size or offset > source.size - size:
        with cython.gil:
            raise keys.damaged("an offset points outside its stream")
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
def _chunk(source: Source, number: cython.size_t) -> Bytes:
    if not source.addresses[number]:
        with cython.gil:
            cython.cast(Stream, source.stream)._load(number)
    return source.addresses[number]


def copy_out(source: Source, offset: uint64, size: uint64, out: Output) -> cython.int:
    _require_inside(source, offset, size)
    while size:
        within: uint64 = offset % CHUNK_BYTES
        piece: uint64 = min(size, CHUNK_BYTES - within)
        memcpy(out, _chunk(source, offset // CHUNK_BYTES) + within, piece)
        out += piece
        offset += piece
        size -= piece
    return 0
