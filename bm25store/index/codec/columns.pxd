from bm25store.index.codec.term_dictionary cimport TermCursor
from bm25store.storage.stream cimport Stream
from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Bytes, uint16, uint32, uint64

cdef enum:
    ROWS = 1024  # documents in a block
    ROW_WORDS = 16
    ROWS_ROOM = 1032  # for arrays that are filled eight at a time

cdef packed struct BlockHead:
    uint32 low     # no rank in the block is lower
    uint32 high
    uint32 extras  # how many
    uint64 offset  # of its ranks, and then its extras

cdef packed struct Extra:
    uint16 row
    uint32 rank

cdef struct Block:
    uint32 low
    uint32 high
    uint32 width
    uint32 rows
    uint32 extra_count
    Bytes ranks
    const Extra* extras

cdef class Column:
    cdef readonly uint32 first, values, documents, blocks
    cdef readonly bint has_none, has_extras
    cdef bytes _heads
    cdef Stream _rows

    cdef BlockHead head(self, uint32 index) noexcept
    cdef int block(self, uint32 index, Block* block, Buffer spill) except -1

cdef uint32 keys_between(TermCursor terms, bytes low, bytes high) except? 0
