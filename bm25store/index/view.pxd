from bm25store.support.buffer cimport Buffer
from bm25store.index.codec.stored_documents cimport Record
from bm25store.index.codec.postings cimport Cursor, Lists
from bm25store.index.codec.term_dictionary cimport TermDictionary
from bm25store.support.native cimport Words, uint32, uint64
from bm25store.storage.stream cimport Source

cdef struct Part:
    TermDictionary* dictionary
    Source lengths
    Source field_lengths
    Words dead  # NULL if nothing is deleted
    uint32 base
    uint32 documents

ctypedef Part* Parts

cdef class Postings:
    cdef Lists lists  # one for each part
    cdef readonly uint32 documents
    cdef Buffer _memory
    cdef object storage

cdef class View:
    cdef readonly object manifest, settings
    cdef readonly list segments, deletes, bases, totals
    cdef readonly uint32 size, documents
    cdef readonly bint has_updates
    cdef Parts parts
    cdef uint32 count
    cdef Buffer _memory
    cdef object _live
    cdef dict _remembered

    cpdef Postings postings(self, bytes key)
    cpdef Postings look_up(self, bytes key)
    cdef int _remember(self, object name, object found) except -1
    cdef Postings new_postings(self)
    cdef uint32 part_of(self, uint32 number) noexcept nogil
    cdef int prefetch_records(self, list ranking, Buffer spill) except -1
    cdef Record record_with(self, uint32 number, Buffer spill)

cdef bint is_live(Parts part, uint32 ordinal) noexcept nogil
cdef int add_live(Parts part, Lists posting_list, Cursor cursor, Buffer numbers, size_t enough) except -1 nogil
