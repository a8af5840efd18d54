from bm25store.index.codec.stored_documents cimport Record
from bm25store.storage.stream cimport Stream
from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport uint32, uint64

cdef class Pack:
    cdef readonly object streams
    cdef readonly Stream blocks, starts, vectors
    cdef readonly uint32 slots
    cdef uint64 _row_bytes
    cdef bint _has_dictionary
    cdef object _cache
    cdef dict _cached

    cdef Record record(self, uint32 slot, Buffer spill)
