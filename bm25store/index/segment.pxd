from bm25store.support.buffer cimport Buffer
from bm25store.index.codec.stored_documents cimport Record
from bm25store.index.codec.bitsets cimport Bitset
from bm25store.index.codec.postings cimport Cursor, Lists
from bm25store.index.codec.term_dictionary cimport TermDictionary
from bm25store.support.native cimport uint32
from bm25store.storage.stream cimport Stream

cdef class Segment:
    cdef readonly object id, cache
    cdef readonly uint32 documents
    cdef readonly tuple streams
    cdef TermDictionary dictionary
    cdef Stream lengths, field_lengths, _blocks, _starts, _vectors
    cdef dict _cached

    cdef Record record(self, uint32 ordinal, Buffer spill)

cdef class Deletes:
    cdef readonly object bitmap
    cdef Bitset bitset
    cdef dict _dead_postings

    cdef uint32 among(self, Lists posting_list, Cursor cursor) except? 0
