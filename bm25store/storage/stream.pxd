from bm25store.buffer cimport Buffer
from bm25store.native cimport Bytes, uint64

cdef enum:
    CHUNK_BYTES = 65280

cdef struct Chunks:
    Bytes* addresses  # NULL until first read
    uint64 size
    void* stream

ctypedef Chunks* Source

cdef class Stream:
    cdef Chunks chunks
    cdef Buffer _addresses
    cdef object _database
    cdef bytes _prefix
    cdef list _copies

    cdef int _load(self, size_t number) except -1
    cpdef bytes read(self, uint64 offset, uint64 size)

cdef void expect(Source source, uint64 offset, uint64 size) noexcept nogil
cdef Stream stream_over(Buffer contents)
cdef Bytes view(Source source, uint64 offset, uint64 size, Buffer spill) except NULL nogil
