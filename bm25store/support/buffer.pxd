from bm25store.support.native cimport Bytes, Output, uint32, uint64

cdef enum:
    SLACK = 8  # readable bytes after any data, so that its last byte can be loaded as a word

cdef class Buffer:
    cdef Output data
    cdef readonly size_t size
    cdef size_t capacity

    cdef Output reserve(self, size_t extra) except NULL nogil
    cdef Output extend(self, size_t extra) except NULL nogil
    cdef Output zeroed(self, size_t size) except NULL nogil
    cdef int append(self, const void* data, size_t size) except -1 nogil
    cdef int append32(self, uint32 value) except -1 nogil
    cdef int append_varint(self, uint64 value) except -1 nogil
    cpdef bytes take(self)

cpdef Buffer buffer_of(bytes data)
cdef Bytes read_varint(Bytes data, uint64* value) noexcept nogil
