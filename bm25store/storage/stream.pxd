from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Bytes, Output, uint64
from bm25store.storage.btree.tree cimport Tree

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
    cdef object _file
    cdef bytes _prefix
    cdef list _owners  # of the memory that it has addresses in
    cdef object _map
    cdef bytes _witness  # the key of the furthest chunk that it has loaded
    cdef uint64 _witness_mark

    cdef int _load(self, size_t number) except -1
    cpdef bint is_in(self, Tree tree) except -1
    cpdef bytes read(self, uint64 offset, uint64 size)

cdef void expect(Source source, uint64 offset, uint64 size) noexcept nogil
cpdef Stream stream_over(Buffer contents)
cdef int copy_out(Source source, uint64 offset, uint64 size, Output out) except -1 nogil
cdef Bytes view(Source source, uint64 offset, uint64 size, Buffer spill) except NULL nogil
