from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Bytes, uint32, uint64

cdef struct Slot:
    uint64 head    # the key's first eight bytes
    uint32 check   # its size, and some of its hash
    uint32 number

cdef class Vocabulary:
    cdef uint32 count
    cdef Buffer _table, _keys, _ends
    cdef size_t _mask

    cdef uint64 expect(self, Bytes key, uint32 size) noexcept nogil
    cdef int intern(self, Bytes key, uint32 size, uint64 mixed) except -1 nogil
    cdef Bytes key(self, uint32 number) noexcept nogil
    cdef uint32 size(self, uint32 number) noexcept nogil
    cdef size_t memory(self) noexcept
    cdef int _grow(self) except -1
