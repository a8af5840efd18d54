from bm25store.support.native cimport Bytes, uint16, uint32, uint64

cdef enum:
    BODY = 24  # where a page's head ends
    DEEPEST = 32
    BRANCH = 1
    LEAF = 2
    OVERFLOW = 4

cdef struct Head:
    uint64 number
    uint64 commit
    uint16 unused
    uint16 kind
    uint16 pointers_size  # on an overflow page, these two are the count of its pages
    uint16 first_node

ctypedef const Head* Page

cdef struct Node:
    Bytes key
    uint32 key_size
    uint32 start  # in the page, as `value` and `end` are
    uint32 value
    uint32 end
    uint64 child  # of a branch; or the first of a large value's pages
    uint64 pages  # how many those are; 0 if the value is in the leaf
    uint32 size

ctypedef Node* Nodes

cdef uint32 count_nodes(Page page, uint32 page_size, uint64 number) noexcept
cdef bint read_node(Page page, uint32 page_size, uint64 pages, uint32 index, Nodes node) noexcept
cdef bint is_overflow(Page page, Nodes node, uint64 commit) noexcept
cdef int compare(Bytes left, size_t left_size, Bytes right, size_t right_size) noexcept
