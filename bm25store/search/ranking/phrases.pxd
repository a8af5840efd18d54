from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Numbers, Words, int64, uint32, uint64
from bm25store.search.ranking.formula cimport Weights

cdef struct Slot:
    Words next      # its remaining occurrences
    Words end
    uint64 offset   # from the start of the phrase
    uint32 term     # which of the phrase's distinct terms
    int twin        # the nearest earlier slot with the same term, or -1

ctypedef Slot* Slots

cdef class PhraseMatcher:
    cdef readonly list keys
    cdef Slots slots
    cdef void** occurrences
    cdef uint32 _count
    cdef int64 _slop
    cdef Buffer _memory
    cdef list _buffers

    cdef void rewind(self) noexcept nogil
    cdef bint find(self) noexcept nogil

cdef class PhraseTest:
    cdef readonly list needed
    cdef Weights _weights
    cdef PhraseMatcher _matcher
    cdef PhraseTest _alternative
    cdef uint32 _count
    cdef bint _is_present
    cdef void** _terms
    cdef void** _cursors
    cdef Buffer _memory
    cdef list _owned

    cdef int open(self, uint32 part) except -1 nogil
    cdef int holds(self, uint32 ordinal) except -1 nogil
    cdef int keep(self, Numbers ordinals, uint32 count) except -1 nogil
    cdef float frequency(self, uint32 ordinal, bint whole) except -1 nogil
