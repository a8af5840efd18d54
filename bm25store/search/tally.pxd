from bm25store.buffer cimport Buffer
from bm25store.index.view cimport Parts
from bm25store.native cimport Floats, Numbers, Words, uint32, uint64
from bm25store.search.scoring cimport Curve, Formula

cdef enum:
    STRETCH = 16320  # five windows: the documents whose lengths fill a chunk
    STRETCH_WORDS = 255
    STRETCH_ROOM = 16328
    # Up to this many postings are cleared one by one, and more all at once.
    FEW_POSTINGS = 2048

cdef class Tally:
    cdef Formula formula
    cdef Parts part
    cdef uint32 start, end
    cdef double* scores  # offset, so that an ordinal indexes it
    cdef size_t added
    cdef bint has_hopeful
    cdef bint last_chance  # no later term can make a document hopeful
    cdef uint32[STRETCH_ROOM] candidates, found
    cdef float[STRETCH_ROOM] frequencies

    cdef Floats _lengths
    cdef Buffer _spill, _own_lengths
    cdef double[STRETCH] _sums
    cdef uint64[STRETCH_WORDS] _hopeful
    cdef uint32[STRETCH_ROOM] _passing
    cdef double[STRETCH_ROOM] _passing_scores
    cdef uint32[FEW_POSTINGS] _written

    cdef void begin(self, Parts part, uint32 start, uint32 end) noexcept nogil
    cdef int add(self, Curve* curve, Numbers documents, Floats frequencies, double needed) except -1 nogil
    cdef uint32 take_hopeful(self, Words eligible) noexcept nogil
    cdef uint32 prune(self, Numbers documents, uint32 count, double needed) noexcept nogil
    cdef void clear(self) noexcept nogil

cdef Tally borrow(Formula formula)
cdef int give_back(Tally tally) except -1
