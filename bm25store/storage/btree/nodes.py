"""The pages of LMDB's trees, read with every bound checked: it keeps no checksum of them.

Its format 1.0, on a 64-bit machine and in that machine's byte order:

    page   number u64, commit u64, 2 bytes, kind u16, pointers' size u16, first node u16, body
    body   a u16 pointer to each node, counted from the body's start; a gap; the nodes
    node   size u32, flags u16, key size u16, key. In a branch, size and flags are a child's page
           number. In a leaf the value follows, at an even offset; or for a large value the u64
           overflow page in whose body it starts, 8 bytes, and the u64 count of its pages.
"""

import cython
from cython.cimports.bm25store.storage.btree.nodes import BODY, BRANCH, LEAF, OVERFLOW, Nodes, Page
from cython.cimports.bm25store.support.native import Bytes, Loose32, Loose64, uint16, uint32, uint64
from cython.cimports.libc.string import memcmp

_NODE_HEAD = cython.declare(uint32, 8)
_EXTENT = cython.declare(uint32, 24)
_LARGE = cython.declare(uint32, 1)


def count_nodes(page: Page, page_size: uint32, number: uint64) -> uint32:
    """0 if this is not that page of a tree."""
    if page.number != number or page.kind not in (BRANCH, LEAF) or page.pointers_size % 2:
        return 0
    return page.pointers_size // 2 if page.pointers_size <= page_size - BODY else 0


def read_node(
    page: Page, page_size: uint32, pages: uint64, index: uint32, node: Nodes
) -> cython.bint:
    """False if it leaves its page, or leads outside the file's first `pages`."""
    data: Bytes = cython.cast(Bytes, page)
    node.start = BODY + cython.cast(cython.pointer[uint16], data + BODY)[index]
    if node.start % 2 or node.start + _NODE_HEAD > page_size:
        return False
    node.size = cython.cast(Loose32, data + node.start).value
    rest: uint32 = cython.cast(Loose32, data + node.start + 4).value
    flags: uint64 = rest & 0xFFFF
    node.key, node.key_size = data + node.start + _NODE_HEAD, rest >> 16
    node.end = node.value = node.start + _NODE_HEAD + node.key_size + node.key_size % 2
    node.child, node.pages = node.size | flags << 32, 0
    if page.kind == BRANCH:
        return node.end <= page_size and node.child < pages
    if flags != _LARGE:
        node.end += node.size + node.size % 2
        return not flags and node.size < page_size and node.end <= page_size
    node.end += _EXTENT
    if node.end > page_size:
        return False
    node.child = cython.cast(Loose64, data + node.value).value
    node.pages = cython.cast(Loose64, data + node.value + 16).value
    if node.child >= pages or node.pages > pages - node.child:
        return False
    return BODY + cython.cast(uint64, node.size) <= node.pages * page_size


def is_overflow(page: Page, node: Nodes, commit: uint64) -> cython.bint:
    """Whether a large value's first page agrees with its node. LMDB frees what that page says."""
    pages: uint32 = cython.cast(Loose32, cython.address(page.pointers_size)).value
    return (
        page.number == node.child
        and page.kind == OVERFLOW
        and page.commit <= commit
        and pages == node.pages
    )


def compare(
    left: Bytes, left_size: cython.size_t, right: Bytes, right_size: cython.size_t
) -> cython.int:
    order: cython.int = memcmp(left, right, min(left_size, right_size))
    return order if order else (left_size > right_size) - (left_size < right_size)
