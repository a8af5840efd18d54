from bm25store.support.buffer cimport Buffer
from bm25store.index.codec.postings cimport Cursor
from bm25store.support.native cimport Bytes, Floats, Numbers, Words, uint32, uint64

cdef class Bitset:
    cdef Words words
    cdef uint32 size
    cdef Buffer _memory

    cdef void add(self, Numbers documents, uint32 count, uint32 base) noexcept nogil
    cdef int add_list(self, Cursor cursor, uint32 base, Floats scope) except -1 nogil
    cpdef object bitmap(self)

cpdef Bitset bitset_of(object bitmap, uint32 size)
cdef uint32 keep(Numbers documents, uint32 count, Words words, bint present) noexcept nogil
cdef uint32 keep_nonzero(Numbers documents, Floats frequencies, uint32 count) noexcept nogil
cdef uint64 word_of(Bytes flags) noexcept nogil
