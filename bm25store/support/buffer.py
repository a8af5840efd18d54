"""Growable memory for compiled code, usable without the GIL and freed with its owner."""

import cython
from cython.cimports.bm25store.support.buffer import SLACK
from cython.cimports.bm25store.support.native import Bytes, Loose32, Output, Words, uint32, uint64
from cython.cimports.cpython.buffer import PyBuffer_FillInfo
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy, memset


@cython.final
@cython.freelist(64)
@cython.cclass
class Buffer:
    """Bytes that grow at the end. Growing may move them, so keep no pointer across it."""

    def __dealloc__(self) -> None:
        free(self.data)

    def reserve(self, extra: cython.size_t) -> Output:
        """Make room for `extra` more bytes, and return where they would start."""
        needed: cython.size_t = self.size + extra + SLACK
        if needed > self.capacity:
            needed = max(needed, self.capacity + self.capacity // 2, 64)
            moved: Output = cython.cast(Output, realloc(self.data, needed))
            if not moved:
                with cython.gil:
                    raise MemoryError
            self.data, self.capacity = moved, needed
        return self.data + self.size

    def extend(self, extra: cython.size_t) -> Output:
        """Add `extra` bytes for the caller to fill."""
        start: Output = self.reserve(extra)
        self.size += extra
        return start

    def zeroed(self, size: cython.size_t) -> Output:
        """Replace the contents with zeros."""
        self.size = 0
        return cython.cast(Output, memset(self.extend(size), 0, size))

    def append(self, data: cython.p_const_void, size: cython.size_t) -> cython.int:
        if size:
            memcpy(self.extend(size), data, size)
        return 0

    def append32(self, value: uint32) -> cython.int:
        cython.cast(Loose32, self.extend(4)).value = value
        return 0

    def append_varint(self, value: uint64) -> cython.int:
        """Seven bits a byte, lowest first; the top bit says that more follow."""
        out: Output = self.reserve(10)
        while value >= 0x80:
            out[0] = (value & 0x7F) | 0x80
            out += 1
            value >>= 7
        out[0] = value
        self.size = out + 1 - self.data
        return 0

    def __getbuffer__(self, view: cython.pointer[cython.Py_buffer], flags: cython.int) -> None:
        """A memoryview holds until the buffer next changes."""
        PyBuffer_FillInfo(view, self, self.reserve(0) - self.size, self.size, True, flags)

    def take(self) -> bytes:
        """Hand over the contents and start empty."""
        contents = cython.cast(cython.p_char, self.reserve(0) - self.size)[: self.size]
        free(self.data)
        self.data, self.size, self.capacity = cython.NULL, 0, 0
        return contents


def buffer_of(data: bytes) -> Buffer:
    buffer: Buffer = Buffer()
    buffer.append(cython.cast(cython.p_char, data), len(data))
    return buffer


def read_varint(data: Bytes, value: Words) -> Bytes:
    """Decode into `value`, and return the address after it."""
    result: uint64 = 0
    shift: uint32 = 0
    while data[0] & 0x80:
        result |= cython.cast(uint64, data[0] & 0x7F) << shift
        shift += 7
        data += 1
    value[0] = result | (cython.cast(uint64, data[0]) << shift)
    return data + 1
