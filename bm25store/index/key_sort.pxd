from bm25store.index.vocabulary cimport Vocabulary
from bm25store.native cimport uint32, uint64

cdef struct Ranked:
    uint64 head
    uint32 number

cdef void sort_keys(Vocabulary vocabulary, Ranked* keys, Ranked* spare, uint32 count, uint32 depth) noexcept nogil
