from bm25store.analysis.scanner cimport Sink, Span
from bm25store.analysis.tokens cimport Token
from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Bytes, uint8, uint32

cdef enum:  # the low two bits of an entry
    STAYS, ADVANCES, VALUED, CONTROL

cdef enum:
    STEMS = 4
    SIZE_SHIFT = 3

cdef enum:  # the rest of a CONTROL entry; a smaller number starts that field
    NEXT_ITEM = 64, NEXT_DOCUMENT

cdef class TokenLog(Sink):
    cdef Buffer entries
    cdef uint32 length
    cdef size_t _document_start

    cdef int take(self, Span* span) except -1
    cdef int add_token(self, Token token) except -1
    cdef int add_key(self, bytes key) except -1
    cdef int add_real(self, bytes key, float value) except -1
    cdef int start_field(self, uint32 field) except -1
    cdef int start_item(self) except -1
    cdef int end_document(self) except -1
    cdef void undo_document(self) noexcept
    cdef Buffer swap(self, Buffer empty)
