from bm25store.index.postings cimport Cursor
from bm25store.index.view cimport Parts
from bm25store.native cimport Numbers, uint32
from bm25store.search.scoring cimport Curve, ScoredTerm
from bm25store.search.tally cimport Tally

cdef class Lane:
    cdef ScoredTerm term
    cdef Cursor cursor
    cdef bint strong
    cdef float density    # its postings for each document of the segment
    cdef float ceiling    # in the current stretch
    cdef double beneath   # the ceilings of the terms that are probed after it
    cdef Curve _curve, _ceiling_curve
    cdef uint32 next      # none of its remaining postings comes earlier
    cdef uint32 _bounded  # the last block that `ceiling` covers
    cdef uint32 _decoded, _at
    cdef float[136] _frequencies

    cdef int open(self, Parts part, uint32 index) except -1 nogil
    cdef bint bound(self, uint32 start, uint32 end) noexcept nogil
    cdef int scan(self, Tally tally, double needed, bint alone) except -1 nogil
    cdef int list_into(self, Tally tally) except -1 nogil
    cdef bint _is_hopeless(self, double needed) noexcept nogil
    cdef int probe(self, Tally tally, Numbers candidates, uint32 count, double needed) except -1 nogil
