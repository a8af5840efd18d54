from bm25store.support.native cimport Bytes, uint32, uint64
from bm25store.storage.btree.nodes cimport Nodes, Page

cdef struct Value:
    Bytes data  # NULL if there is none
    uint32 size
    uint64 place  # in the file, if it has pages of its own and so stays there; or 0

cdef class Tree:
    cdef readonly object pages, map
    cdef readonly uint64 commit
    cdef object _watch
    cdef bytes _headers
    cdef Bytes _address
    cdef uint32 _page_size
    cdef uint64 _root, _count

    cpdef bint is_current(self) except -1
    cpdef bint is_latest(self) noexcept
    cdef bint is_intact(self) noexcept
    cdef bint _has_header(self, uint64 commit) noexcept
    cdef Value find(self, bytes key) except *
    cpdef uint64 mark(self, bytes key) except? 0
    cdef Page _find_node(self, bytes key, Nodes node) except? NULL
    cdef uint32 _last_not_above(self, Page page, uint32 count, bytes key) except? 0
    cdef int _list(self, uint64 number, uint32 depth, bytes first, bytes end, list found) except -1
    cdef uint32 _open(self, uint64 number, uint32 depth, Page* page) except 0
    cdef int _node(self, Page page, uint32 index, Nodes node) except -1

cdef uint64 mark_of(Bytes data, uint32 size, uint64 place) noexcept
