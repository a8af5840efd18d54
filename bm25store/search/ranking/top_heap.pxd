from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport uint32

cdef struct Scored:
    double score
    uint32 number

cdef class TopHeap:
    cdef double threshold
    cdef Scored* heap
    cdef uint32 count, limit
    cdef Buffer _memory

    cdef void offer(self, double score, uint32 number) noexcept nogil
    cdef void clear(self, double threshold) noexcept nogil
    cdef Scored* by_number(self) noexcept nogil
    cdef list ranking(self)
    cdef void _sink(self, Scored item) noexcept nogil
