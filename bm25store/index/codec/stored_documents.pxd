from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Bytes, uint32, uint64
from bm25store.storage.stream cimport Stream

cdef struct Entry:
    Bytes id
    uint64 id_size
    bint id_is_integer
    uint64 offset  # in the decompressed frame
    uint64 size
    uint64 frame   # where the frame starts in the block

cdef class Decompressor:
    cdef bytes _dictionary
    cdef list _idle

    cdef bytes decompress(self, bytes frame)

cdef class Record:
    cdef readonly bytes row
    cdef bytes _block, _kept_frame
    cdef uint32 _slot
    cdef Decompressor _decompressor
    cdef list _updates

    cpdef object id(self)
    cpdef dict document(self)
    cdef Record updated(self, list updates)
    cdef Entry _entry(self) noexcept
    cdef bytes _frame(self)
    cdef dict _decode(self, bytes frame)
    cdef dict _with_updates(self, dict document)

cdef class DocumentWriter:
    cdef readonly uint32 count
    cdef Buffer _packed, _headers, _pieces, _blocks
    cdef size_t _block_start, _header_start
    cdef uint32 _in_block

    cdef int add(self, Bytes id, size_t id_size, bint id_is_integer, Bytes packed, size_t size) except -1
    cpdef size_t size(self) noexcept
    cdef int _end_block(self) except -1

cdef Record fetch(Stream starts, Stream blocks, uint32 slot, object cache, Buffer spill)
cdef int prefetch_record(Stream starts, Stream blocks, uint32 slot, bint deep, Buffer spill) except -1
