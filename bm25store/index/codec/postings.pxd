from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Bytes, Floats, Numbers, uint8, uint16, uint32, uint64
from bm25store.storage.stream cimport Source

cdef enum:
    # Documents are scored a window at a time. Five windows of lengths fill a chunk exactly.
    WINDOW = 3264
    WINDOW_WORDS = 51
    WINDOW_ROOM = 3272  # for arrays that are filled eight at a time
    BLOCK = 128  # postings in a sparse block
    MOST_FIELDS = 64
    TABLE = 16384  # the widest sparse block that is probed through a table

cdef enum:  # in a block's header
    DENSE = 0xFF
    WIDTH = 0x3F
    LESS_ONE = 0x40
    REAL = 0x80

cdef enum:  # what a list records beyond its documents
    NOTHING_MORE, COUNTS, POSITIONS, REALS

cdef enum:  # an occurrence is a u64: document, field, then a position or a real's bits
    FIELD_SHIFT = 32
    DOCUMENT_SHIFT = 38

cdef packed struct Skip:
    uint32 last          # document
    uint32 end           # of the block, from the start of the list
    uint32 positions     # where the block's start, from those of the list
    float inverse_tf     # 1 / the highest weighted tf
    float ratio          # the lowest weighted length / weighted tf
    uint16 count

ctypedef const Skip* Skips

cdef struct PostingList:
    Source postings
    Source positions
    uint32 count
    uint32 skips
    uint64 occurrences  # in all fields; one for each document if the list has no counts
    uint64 start
    uint64 size
    uint64 positions_start
    uint64 positions_size

ctypedef PostingList* Lists

cdef struct FieldCounts:
    Bytes data
    uint32 field
    uint32 coding

cdef class Cursor:
    cdef PostingList list
    cdef Skips skips
    cdef uint32 blocks, block
    cdef Skip _only_skip

    # The loaded block.
    cdef uint32 count, found
    cdef Bytes bits  # NULL in a sparse block
    cdef uint32 _loaded, _first, _gap_width, _position_width, _field_count
    cdef Bytes _gaps
    cdef FieldCounts[MOST_FIELDS] _fields
    cdef bint _has_documents
    cdef uint32 _ranked  # words
    cdef uint16[WINDOW_WORDS] _ranks
    cdef uint32 _counted
    cdef uint64 _occurrences_counted
    cdef Buffer _skip_spill, _block_spill, _position_spill, _documents

    cdef int open(self, Lists posting_list) except -1 nogil
    cdef bint seek(self, uint32 document) noexcept nogil
    cdef int load(self) except -1 nogil
    cdef uint32 window_start(self) noexcept nogil
    cdef Numbers documents(self) except NULL nogil
    cdef void frequencies(self, Floats weights, Floats out) noexcept nogil
    cdef int probe(self, Numbers candidates, uint32 count, Floats weights, Numbers found, Floats out) except -1 nogil
    cdef int find(self, uint32 document) except -1 nogil
    cdef float frequency(self, Floats weights) noexcept nogil
    cdef uint64 times(self, uint32 index) noexcept nogil
    cdef int occurrences(self, uint32 index, uint32 document, int layout, Buffer out) except -1 nogil
    cdef uint32 _probe_dense(self, Numbers candidates, uint32 count, Numbers found, Numbers indexes, bint ranked) noexcept nogil
    cdef int _probe_sparse(self, Numbers candidates, uint32 count, Numbers found, Numbers indexes) except -1 nogil
    cdef void _rank_words(self, uint32 offset) noexcept nogil
    cdef uint32 _rank(self, uint32 offset) noexcept nogil
    cdef void weigh(self, Numbers indexes, uint32 count, Floats weights, Floats out) noexcept nogil
    cdef uint64 _occurrences_before(self, uint32 index) noexcept nogil

cdef int layout_of(uint8 namespace) noexcept nogil
