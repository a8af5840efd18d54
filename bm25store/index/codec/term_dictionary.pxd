from bm25store.support.buffer cimport Buffer
from bm25store.index.codec.postings cimport Lists, PostingList
from bm25store.support.native cimport Bytes, uint8, uint32, uint64
from bm25store.storage.stream cimport Source

cdef enum:
    LONGEST_KEY = 1280
    KEYS_IN_BLOCK = 32

cdef packed struct BlockStart:
    uint64 head    # the first key's first eight bytes, as a big-endian number
    uint32 offset
    uint32 number  # how many keys come before

cdef struct TermDictionary:
    Source terms
    Source starts
    Source postings
    Source positions

cdef class TermCursor:
    cdef uint8[LONGEST_KEY + 8] key
    cdef uint32 size
    cdef uint32 number
    cdef bint valid
    cdef PostingList list

    cdef TermDictionary _dictionary
    cdef uint32 _blocks, _block
    cdef uint32 _shared  # with the key before
    cdef Bytes _next
    cdef Bytes _end
    cdef Buffer _spill, _probe_spill

    cdef void open(self, TermDictionary* dictionary) noexcept nogil
    cdef int seek(self, Bytes key, uint32 size) except -1 nogil
    cdef int find(self, Bytes key, uint32 size) except -1 nogil
    cdef int seek_number(self, uint32 number) except -1 nogil
    cdef int advance(self) except -1 nogil
    cdef int compare(self, Bytes key, uint32 size) noexcept nogil
    cdef bytes current(self)
    cdef const BlockStart* _start(self, uint32 block) except NULL nogil
    cdef int _begins_after(self, uint32 block, uint64 head, Bytes key, uint32 size) except -1 nogil
    cdef int _enter(self, uint32 block) except -1 nogil

cdef class TermWriter:
    cdef readonly Buffer terms, starts
    cdef readonly uint32 count
    cdef uint64 _base
    cdef uint32 _in_block, _previous_size
    cdef uint8[LONGEST_KEY] _previous

    cdef int add(self, Bytes key, uint32 size, Lists posting_list) except -1 nogil

cdef uint64 head_of(Bytes key, uint32 size) noexcept nogil
cdef int compare_keys(Bytes left, uint32 left_size, Bytes right, uint32 right_size) noexcept nogil
