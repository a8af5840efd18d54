from bm25store.support.native cimport Bytes, Floats, Numbers, uint32, uint64

cdef void unpack_gaps(Bytes data, uint32 width, uint32 count, uint32 before, Numbers out) noexcept nogil
cdef void add_weighted(Bytes data, uint32 width, uint32 count, float least, float weight, Floats out) noexcept nogil
cdef uint64 packed_sum(Bytes data, uint32 width, uint32 first, uint32 end) noexcept nogil
cdef uint32 set_bits(Bytes bits, uint32 words, uint32 base, Numbers out) noexcept nogil
cdef void list_dense(Bytes bits, uint32 size, uint32 base, Numbers out) noexcept nogil
cdef Numbers list_word(uint64 word, uint32 base, Numbers out) noexcept nogil
cdef uint32 narrow_at(Bytes data, uint64 index, uint32 width) noexcept nogil
cdef uint64 mixed(uint64 number) noexcept nogil
