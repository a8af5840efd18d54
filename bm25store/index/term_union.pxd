from bm25store.support.buffer cimport Buffer
from bm25store.index.codec.term_dictionary cimport TermCursor
from bm25store.index.view cimport View
from bm25store.support.native cimport Numbers, Words, uint32

cdef class TermUnion:
    cdef list cursors
    cdef Numbers holding
    cdef uint32 holders
    cdef Buffer _memory
    cdef Numbers _heap, _sizes
    cdef Words _heads  # of each part's key, which settle most comparisons
    cdef uint32 _size

    cdef TermCursor cursor(self, uint32 part)
    cdef int advance(self) except -1
    cdef bint _precedes(self, uint32 left, uint32 right) noexcept
    cdef int _compare(self, uint32 left, uint32 right) noexcept
    cdef void _push(self, uint32 part) noexcept
    cdef uint32 _pop(self) noexcept
