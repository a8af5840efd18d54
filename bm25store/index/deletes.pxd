from bm25store.index.codec.bitsets cimport Bitset
from bm25store.index.codec.postings cimport Cursor, Lists
from bm25store.support.native cimport uint32, uint64

cdef class Deletes:
    cdef readonly object bitmap
    cdef Bitset bitset
    cdef dict _counted

    cdef uint64 among(self, Lists posting_list, Cursor cursor, bint occurrences) except? 0
    cdef uint32 _in_block(self, Cursor cursor) except? 0
    cdef uint64 _occurrences_in_block(self, Cursor cursor) except? 0
