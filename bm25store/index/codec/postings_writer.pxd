from bm25store.storage.stream cimport Source
from bm25store.support.buffer cimport Buffer
from bm25store.index.codec.postings cimport MOST_FIELDS, Cursor, Lists, PostingList, Skip
from bm25store.support.native cimport Floats, Numbers, Words, uint32, uint64

cdef class PostingsWriter:
    cdef readonly Buffer postings, positions
    cdef uint64 postings_base, positions_base
    cdef Source lengths
    cdef float[MOST_FIELDS] weights
    cdef PostingList list

    cdef int layout
    cdef uint32 _next_document
    cdef bint _needs_skips, _may_have_skips
    cdef Buffer _skips, _documents, _firsts, _numbers, _spill

    cdef void begin(self, int layout) noexcept nogil
    cdef int write(self, Words occurrences, size_t count, bint is_last) except -1 nogil
    cdef uint64 copy(self, Cursor cursor, uint32 shift) except? 0
    cdef float _lowest_ratio(self, Numbers documents, Floats frequencies, uint32 count) except? -1 nogil
    cdef Lists finish(self) except NULL nogil
    cdef int _block(self, Words occurrences, Numbers documents, Numbers firsts, uint32 count, bint dense) except -1 nogil
    cdef int _write_documents(self, Numbers documents, uint32 count, bint dense) except -1 nogil
    cdef int _write_counts(self, Words occurrences, Numbers firsts, uint32 count, uint32 field, bint only_field, Floats frequencies) except -1 nogil
    cdef int _write_positions(self, Words occurrences, uint32 first, uint32 end) except -1 nogil
