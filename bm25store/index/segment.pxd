from bm25store.index.codec.stored_documents cimport Record
from bm25store.index.codec.term_dictionary cimport TermCursor, TermDictionary
from bm25store.index.pack cimport Pack
from bm25store.storage.stream cimport Stream
from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Numbers, uint32

cdef class Segment:
    cdef readonly object info, streams, cache
    cdef readonly uint32 documents
    cdef readonly Stream lengths, field_lengths, slots
    cdef TermDictionary dictionary
    cdef list _packs
    cdef Buffer _firsts  # each pack's first ordinal
    cdef readonly bint has_updates
    cdef object _updates

    cdef TermCursor terms(self)
    cpdef Pack pack(self, uint32 index)
    cdef Pack locate(self, uint32 ordinal, Numbers slot, Buffer spill)
    cdef Record record(self, uint32 ordinal, Buffer spill)
    cdef int prefetch_record(self, uint32 ordinal, bint deep, Buffer spill) except -1
