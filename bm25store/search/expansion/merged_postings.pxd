from bm25store.support.buffer cimport Buffer
from bm25store.index.codec.bitsets cimport Bitset
from bm25store.index.codec.postings cimport Cursor, Lists
from bm25store.index.view cimport View
from bm25store.support.native cimport Floats, uint32
from bm25store.search.ranking.formula cimport Weights

cdef class MergedPostings:
    cdef View view
    cdef Weights weights
    cdef Floats _frequencies
    cdef Cursor _cursor
    cdef Buffer _used  # a byte for each 64 documents

    cdef int add_list(self, uint32 part, Lists posting_list, float factor) except -1
