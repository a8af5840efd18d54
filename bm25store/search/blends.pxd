from bm25store.buffer cimport Buffer
from bm25store.index.masks cimport Mask
from bm25store.index.postings cimport Cursor, Lists
from bm25store.index.view cimport View
from bm25store.native cimport Floats, uint32
from bm25store.search.scoring cimport Weights

cdef class Blend:
    cdef View view
    cdef Weights weights
    cdef Floats _frequencies
    cdef Cursor _cursor
    cdef Buffer _used  # a byte for each 64 documents

    cdef int add_list(self, uint32 part, Lists posting_list, float factor) except -1
