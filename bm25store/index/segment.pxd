from bm25store.buffer cimport Buffer
from bm25store.index.documents cimport Record
from bm25store.index.masks cimport Mask
from bm25store.index.postings cimport Cursor, Lists
from bm25store.index.terms cimport Dictionary
from bm25store.native cimport uint32
from bm25store.storage.stream cimport Stream

cdef class Segment:
    cdef readonly object id, cache
    cdef readonly uint32 documents
    cdef readonly tuple streams
    cdef Dictionary dictionary
    cdef Stream lengths, field_lengths, _blocks, _starts, _vectors
    cdef dict _cached

    cdef Record record(self, uint32 ordinal, Buffer spill)

cdef class Deletes:
    cdef readonly object bitmap
    cdef Mask mask
    cdef dict _dead_postings

    cdef uint32 among(self, Lists posting_list, Cursor cursor) except? 0
