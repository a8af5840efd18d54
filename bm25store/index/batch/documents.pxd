from bm25store.support.buffer cimport Buffer
from bm25store.index.codec.stored_documents cimport DocumentWriter
from bm25store.support.native cimport uint32

cdef class BatchDocuments:
    cdef readonly size_t size  # of all their ids and msgpack
    cdef uint32 _count
    cdef DocumentWriter _waiting
    cdef list _ids  # of the waiting documents
    cdef Buffer _ends  # of each one's msgpack, as a u64
    cdef Buffer _blocks, _starts, _vectors
    cdef size_t _handed_bytes
    cdef bytes _dictionary
    cdef readonly object worker
    cdef object _until_compressed

    cdef int add(self, object document_id, bytes packed, bytes vector) except -1
    cdef size_t memory(self) noexcept
