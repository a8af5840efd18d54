from bm25store.analysis.scanner cimport Sink, Span
from bm25store.analysis.tokens cimport Token
from bm25store.buffer cimport Buffer
from bm25store.index.postings_writer cimport PostingsWriter
from bm25store.index.terms cimport TermWriter
from bm25store.index.vocabulary cimport Vocabulary
from bm25store.native cimport Bytes, Numbers, Words, uint8, uint32, uint64

cdef enum:  # the low two bits of an entry in the log
    STAYS, ADVANCES, VALUED, CONTROL

cdef enum:  # the rest of a CONTROL entry; a smaller number starts that field
    NEXT_ITEM = 64, NEXT_DOCUMENT

cdef enum:
    QUEUE = 32
    QUEUE_BYTES = 4096

cdef struct Queued:  # a key whose entry in the log still lacks its number
    uint64 mixed
    uint32 entry
    uint32 start
    uint32 size
    bint stems

cdef class Inverter(Sink):
    cdef uint32 length
    cdef Vocabulary vocabulary
    cdef Buffer _log, _stemmable, _targets, _scratch
    cdef uint32 _words
    cdef size_t _document_start
    cdef Queued[QUEUE] _queue
    cdef uint8[QUEUE_BYTES] _queued_keys
    cdef uint32 _queued, _queued_bytes

    cdef int take(self, Span* span) except -1
    cdef int add_token(self, Token token) except -1
    cdef int add_key(self, bytes key) except -1
    cdef int add_real(self, bytes key, float value) except -1
    cdef int start_field(self, uint32 field) except -1
    cdef int start_item(self) except -1
    cdef int end_document(self) except -1
    cdef int undo_document(self) except -1
    cdef size_t memory(self) noexcept
    cdef Bytes _padded(self, bytes text) except NULL
    cdef int _intern(self, bytes key) except -1
    cdef int _enqueue(self, uint8 namespace, Bytes text, uint32 size, uint32 kind, bint stems) except -1
    cdef int _drain(self) except -1
    cdef uint32 _count(self, Numbers counts) noexcept nogil
    cdef void _scatter(self, Numbers cursors, Words occurrences) noexcept nogil
