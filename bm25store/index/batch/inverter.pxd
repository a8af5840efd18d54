from bm25store.support.buffer cimport Buffer
from bm25store.index.batch.vocabulary cimport Vocabulary
from bm25store.support.native cimport Bytes, Numbers, Words, uint32

cdef enum:
    LOOKAHEAD = 32  # entries whose slots are fetched from memory together

cdef class Inverter:
    cdef Vocabulary vocabulary
    cdef Buffer _numbered, _stemmable, _targets, _scratch
    cdef uint32 _words

    cdef size_t memory(self) noexcept
    cdef Bytes _absorb_some(self, Bytes log, Bytes end) except NULL nogil
    cdef int _intern(self, bytes key) except -1
    cdef uint32 _count(self, Numbers counts) noexcept nogil
    cdef void _scatter(self, Numbers cursors, Words occurrences) noexcept nogil
