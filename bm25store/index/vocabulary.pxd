from bm25store.buffer cimport Buffer
from bm25store.native cimport Bytes, Numbers, uint8, uint32, uint64

cdef struct Slot:
    uint64 head    # the namespace and the first seven bytes
    uint32 check   # the size, and some of the hash
    uint32 number

cdef class Vocabulary:
    cdef uint32 count
    cdef Buffer _table, _keys, _ends
    cdef size_t _mask

    cdef int intern(self, uint8 namespace, Bytes text, uint32 size) except -1
    cdef Bytes key(self, uint32 number) noexcept nogil
    cdef uint32 size(self, uint32 number) noexcept nogil
    cdef size_t memory(self) noexcept
    cdef int _grow(self) except -1
