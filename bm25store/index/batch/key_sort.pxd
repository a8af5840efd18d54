from bm25store.index.batch.vocabulary cimport Vocabulary
from bm25store.support.native cimport uint32, uint64

cdef struct Ranked:
    uint64 head
    uint32 number

cdef void sort_keys(Vocabulary vocabulary, Ranked* keys, Ranked* spare, uint32 count, uint32 depth) noexcept nogil
