"""A walk over all of LMDB's own pages, which proves that it may safely write to a file.

LMDB trusts its free list, and would hand out a live page that a flipped bit had put there. So
each page of the file must be exactly one of: a header, in a tree, under a value, or free.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.storage.btree.nodes import (
    BODY,
    BRANCH,
    DEEPEST,
    Node,
    Nodes,
    Page,
    compare,
    count_nodes,
    is_overflow,
    read_node,
)
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Bytes, Loose64, uint32, uint64

from bm25store.storage.btree.pages import NO_ROOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.storage.btree.pages import Header, Pages

_INTEGER_KEYS, _ONE_FILE = 0x08, 0x4000  # the flags that LMDB gives the free list's tree
# A sound file may end early, in pages that were freed before they were ever written.
_MOST_UNWRITTEN = 1 << 20


def faults_in(pages: Pages, header: Header) -> list[str]:
    survey: Survey = Survey(pages, header)
    survey.walk_values()
    survey.walk_free_list()
    return survey.faults


def values_in(pages: Pages, header: Header) -> Survey:
    """With every value that the header still leads to."""
    survey: Survey = Survey(pages, header)
    survey.values = []
    survey.walk_values()
    return survey


@cython.final
@cython.cclass
class Survey:
    """It goes on past a fault. `values` are a key, an offset and a size each, in order."""

    faults = cython.declare(list, visibility="readonly")
    values = cython.declare(list, visibility="readonly")
    tree_pages = cython.declare(list, visibility="readonly")
    starts_soundly = cython.declare(cython.bint, visibility="readonly")  # up to its first value

    _pages: Any
    _header: Any
    _page_size: uint32
    _written: uint64  # how many pages the file has
    _commit: uint64
    _claimed: Buffer  # a byte for each page
    # Of the tree being walked:
    _is_free_list: cython.bint
    _shape: uint64[5]  # as a header has it
    _last_key: bytes

    def __init__(self, pages: Pages, header: Header) -> None:
        self._pages, self._header, self._commit = pages, header, header.commit
        self._page_size, self._written = pages.page_size, pages.count
        self.faults, self.tree_pages, self._claimed = [], [], Buffer()
        self._claimed.zeroed(max(min(header.last_page + 1, pages.count + _MOST_UNWRITTEN), 2))
        self._claim(0, 2)

    @property
    def shape(self) -> list[int]:
        """Of the tree that it walked last."""
        return self._shape

    def walk_values(self) -> None:
        self._walk(self._header.root, self._header.shape)

    def walk_free_list(self) -> None:
        """It comes second, and accounts for every page that is left."""
        self._is_free_list = True
        self._walk(self._header.free_root, self._header.free_shape)
        if self._header.free_flags != _INTEGER_KEYS | _ONE_FILE:
            self.faults.append("the header of the free list is wrong")
        if self._claimed.size != self._header.last_page + 1 or b"\0" in self._claimed.take():
            self.faults.append("some pages are neither in use nor free")

    @cython.cfunc
    def _walk(self, root: Any, shape: tuple) -> cython.int:
        self._shape, self._last_key = [0, 0, 0, 0, 0], b""
        if root != NO_ROOT:
            self._visit(root, 1, b"")
        if list(shape) != self._shape:
            self.faults.append("a tree is not the size that the header says")
        return 0

    @cython.cfunc
    def _visit(self, number: uint64, depth: uint32, lowest: bytes) -> cython.int:
        """No key under this page may be below `lowest`."""
        data: bytes = self._read(number, self._page_size) if depth <= DEEPEST else None
        if data is None:
            return self._fault(number, "is missing")
        page: Page = cython.cast(Page, cython.cast(cython.p_char, data))
        count: uint32 = count_nodes(page, self._page_size, number)
        if not count or not self._claim(number, 1):
            return self._fault(number, "is not part of the tree")
        self.tree_pages.append(number)
        self._check_head(page, count, depth)
        node = cython.declare(Node)
        # The nodes fill the end of the page, so each but one starts where another ends.
        edges: uint32 = (BODY + page.first_node) ^ self._page_size
        index: uint32
        for index in range(count):
            if not read_node(page, self._page_size, self._written, index, cython.address(node)):
                self._fault(number, "points outside the file")
                continue
            edges ^= node.start ^ node.end
            key: bytes = self._sortable(cython.address(node))
            if page.kind == BRANCH and not index:
                key = lowest  # LMDB never looks at a branch's first key
            elif _order(key, lowest) < 0 or _order(key, self._last_key) <= 0:
                self._fault(number, "has its keys out of order")
            if page.kind == BRANCH:
                self._visit(node.child, depth + 1, key)
            else:
                self._take_value(number, key, data, cython.address(node))
        return self._fault(number, "has nodes that overlap") if edges else 0

    @cython.cfunc
    def _check_head(self, page: Page, count: uint32, depth: uint32) -> cython.int:
        # Every write touches the first key, so a stray pointer cannot pass off an old manifest.
        is_first: cython.bint = not self._is_free_list and not self._shape[4]
        if page.commit > self._commit or (is_first and page.commit != self._commit):
            self._fault(page.number, "is of another commit")
        if page.kind == BRANCH:
            self._shape[1] += 1
            return self._fault(page.number, "has too few nodes") if count < 2 else 0
        self._shape[2] += 1
        if self._shape[0] not in (0, depth):
            self._fault(page.number, "is at the wrong depth")
        self._shape[0] = depth
        return 0

    @cython.cfunc
    def _sortable(self, node: Nodes) -> bytes:
        key: bytes = cython.cast(cython.p_char, node.key)[: node.key_size]
        return key[::-1] if self._is_free_list else key  # there it is a commit's number

    @cython.cfunc
    def _take_value(self, number: uint64, key: bytes, page: bytes, node: Nodes) -> cython.int:
        if not self._shape[4] and not self._is_free_list:
            self.starts_soundly = not self.faults
        self._last_key = key
        self._shape[3] += node.pages
        self._shape[4] += 1
        if not self._claim(node.child, node.pages):
            self._fault(node.child, "is used twice")
        if self._is_free_list:
            if len(key) != 8 or not 0 < int.from_bytes(key) <= self._commit:
                self._fault(number, "frees pages in a commit that never was")
            record: bytes = self._large_record(node) if node.pages else page[node.value :]
            if record is None or not self._claim_free(record, node.size):
                self._fault(number, "has a wrong list of free pages")
        elif self.values is not None:
            start: uint64 = node.child if node.pages else number
            offset: uint64 = start * self._page_size + (BODY if node.pages else node.value)
            self.values.append((key, offset, node.size))
        return 0

    @cython.cfunc
    def _large_record(self, node: Nodes) -> bytes:
        data: bytes = self._read(node.child, BODY + node.size)
        if data is None:
            return None
        page: Page = cython.cast(Page, cython.cast(cython.p_char, data))
        return data[BODY:] if is_overflow(page, node, self._commit) else None

    @cython.cfunc
    def _claim_free(self, record: bytes, size: uint32) -> cython.bint:
        """A record is a count and as many page numbers, from the highest down."""
        numbers: Loose64 = cython.cast(Loose64, cython.cast(cython.p_char, record))
        if size < 8 or size % 8 or numbers[0].value != size // 8 - 1:
            return False
        index: uint32
        for index in range(1, size // 8):
            descends: cython.bint = index == 1 or numbers[index].value < numbers[index - 1].value
            if not descends or not self._claim(numbers[index].value, 1):
                return False
        return True

    @cython.cfunc
    @cython.exceptval(check=False)
    def _claim(self, first: uint64, count: uint64) -> cython.bint:
        """False if one of the pages has an owner already. Those past the last have none."""
        owners: uint32 = 0
        number: uint64
        for number in range(first, first + count):
            if number >= self._claimed.size:
                return False
            owners |= self._claimed.data[number]
            self._claimed.data[number] = 1
        return not owners

    @cython.cfunc
    def _read(self, number: uint64, size: cython.Py_ssize_t) -> bytes:
        if number >= self._written:
            return None
        data: bytes = self._pages.read(number * self._page_size, size)
        return data if len(data) == size else None

    @cython.cfunc
    def _fault(self, number: uint64, what: str) -> cython.int:
        self.faults.append(f"page {number} {what}")
        return 0


@cython.cfunc
def _order(left: bytes, right: bytes) -> cython.int:
    return compare(
        cython.cast(Bytes, cython.cast(cython.p_char, left)),
        len(left),
        cython.cast(Bytes, cython.cast(cython.p_char, right)),
        len(right),
    )
