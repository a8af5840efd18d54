from bm25store.index.codec.postings cimport Cursor
from bm25store.index.view cimport Parts
from bm25store.support.native cimport Floats, Numbers, uint32
from bm25store.search.ranking.formula cimport Curve, Formula, ScoredTerm
from bm25store.search.ranking.accumulator cimport Accumulator

cdef class TermScorer:
    cdef ScoredTerm term
    cdef Cursor cursor
    cdef bint strong
    cdef float density    # its postings for each document of the segment
    cdef float utmost     # what no posting can add more than
    cdef bint is_present  # perhaps, in the current stretch
    cdef float ceiling    # the same, in the current stretch
    cdef double beneath   # the ceilings of the terms that are added after it
    cdef uint32 next      # none of its remaining postings comes earlier
    cdef Curve _curve, _ceiling_curve
    cdef uint32 _bounded  # the last block that `ceiling` covers
    cdef uint32 _run_block, _first, _end  # the postings of a block that `_next_run` found
    cdef uint32 _weighed  # the block whose frequencies these are
    cdef float[136] _frequencies

    cdef void take(self, Formula formula, ScoredTerm term, bint strong) noexcept
    cdef void expect(self, uint32 index) noexcept nogil
    cdef int open(self, Parts part, uint32 index) except -1 nogil
    cdef bint bound(self, uint32 start, uint32 end) noexcept nogil
    cdef int scan(self, Accumulator accumulator, double needed, bint alone, bint last) except -1 nogil
    cdef int sift(self, Accumulator accumulator, double least) except -1 nogil
    cdef int list_into(self, Accumulator accumulator) except -1 nogil
    cdef int probe(self, Accumulator accumulator, Numbers documents, uint32 count) except -1 nogil
    cdef int holds(self, uint32 ordinal) except -1 nogil
    cdef int add_found(self, Accumulator accumulator, uint32 count) except -1 nogil
    cdef int enter_found(self, Accumulator accumulator, uint32 count, double needed, bint last) except -1 nogil
    cdef int _next_run(self, Accumulator accumulator, double needed) except -1 nogil
    cdef uint32 _weighty(self, Accumulator accumulator, uint32 count) noexcept nogil
