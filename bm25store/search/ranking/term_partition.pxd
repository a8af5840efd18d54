from bm25store.support.buffer cimport Buffer
from bm25store.index.view cimport Parts
from bm25store.support.native cimport uint32
from bm25store.search.ranking.term_scorer cimport TermScorer
from bm25store.search.ranking.formula cimport Formula

cdef class TermPartition:
    # Of term scorers, as addresses, since code that runs without the GIL cannot read a list.
    cdef void** scorers
    cdef void** essential
    cdef void** optional
    cdef uint32 count, essentials, optionals
    cdef uint32 first  # the term scorers before this sit out
    cdef uint32 required
    cdef double postings  # of all the terms
    cdef double rest     # the ceilings of the optional terms
    cdef bint weak_leads  # some essential term is weak
    cdef bint has_zero    # some term adds nothing
    cdef list _owned
    cdef Buffer _memory

    cdef int fill(self, Formula formula, list terms, bint any_term) except -1
    cdef int release(self) except -1
    cdef void expect(self, uint32 index) noexcept nogil
    cdef int open(self, Parts part, uint32 index) except -1 nogil
    cdef bint may_beat(self, uint32 end, double threshold) noexcept nogil
    cdef bint divide(self, uint32 start, uint32 end, double threshold) noexcept nogil
    cdef double _divide(self, double room, bint weak_too) noexcept nogil
    cdef void make_optional(self, TermScorer scorer) noexcept nogil
    cdef int has_strong(self, uint32 ordinal) except -1 nogil
    cdef void bench_common(self, double wanted) noexcept nogil
