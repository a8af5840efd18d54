from bm25store.support.buffer cimport Buffer
from bm25store.index.view cimport Parts
from bm25store.support.native cimport Floats, Numbers, Words, uint32, uint64
from bm25store.search.ranking.formula cimport Curve, Formula

cdef enum:
    STRETCH = 16320  # five windows: the documents whose lengths fill a chunk
    STRETCH_WORDS = 255
    STRETCH_ROOM = 16328
    # Up to this many postings are cleared one by one, and more all at once.
    FEW_POSTINGS = 4096

cdef class Accumulator:
    cdef Formula formula
    cdef Parts part
    cdef uint32 start, end
    cdef double* scores  # offset, so that an ordinal indexes it
    cdef uint32 count    # of candidates
    cdef uint32[2 * STRETCH_ROOM] candidates
    cdef uint32[STRETCH_ROOM] listed, found
    cdef float[STRETCH_ROOM] frequencies
    cdef bint _is_sorted
    cdef size_t _added
    cdef Floats _lengths
    cdef Buffer _spill, _own_lengths
    cdef double[STRETCH] _sums
    cdef float[STRETCH_ROOM] _shares
    cdef uint64[STRETCH_WORDS + 1] _bits
    cdef uint32[FEW_POSTINGS] _written

    cdef void begin(self, Parts part, uint32 start, uint32 end) noexcept nogil
    cdef int add(self, Curve* curve, Numbers documents, Floats frequencies, uint32 count) except -1 nogil
    cdef int enter(self, Curve* curve, Numbers documents, Floats frequencies, uint32 count, double needed, bint last) except -1 nogil
    cdef void prune(self, Numbers documents, uint32 count, double needed) noexcept nogil
    cdef void sort(self) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef int _score(self, Curve* curve, Numbers documents, Floats frequencies, size_t count) except -1 nogil
    cdef void note(self, Numbers documents, size_t count) noexcept nogil

cdef Accumulator borrow(Formula formula)
cdef int give_back(Accumulator accumulator) except -1
