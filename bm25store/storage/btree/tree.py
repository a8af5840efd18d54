"""One commit's keys and values, looked up in the mapped file.

LMDB does the writing only. Its readers would need a lock file, and follow a damaged page out of
the map. Here every step is checked, and no lock is taken: LMDB leaves a commit's pages alone until
two more have come, so a look-up counts if that commit's header is still there afterwards.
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
from cython.cimports.bm25store.storage.btree.tree import Value
from cython.cimports.bm25store.support.native import Bytes, Loose32, uint32, uint64
from cython.cimports.cpython.buffer import PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.string import memcmp

from bm25store.storage.keys import damaged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.storage.btree.pages import Pages


@cython.final
@cython.cclass
class Tree:
    def __init__(self, pages: Pages, mapped: Any, watch: Any) -> None:
        """`watch` was begun before `pages` were read, and `mapped` has them all."""
        self.pages, self.map, self._watch = pages, mapped, watch
        self.commit, self._root = pages.latest.commit, pages.latest.root
        self._page_size, self._count = pages.page_size, pages.count
        self._headers = b"".join([header.data for header in pages.headers])
        exported = cython.declare(cython.Py_buffer)
        PyObject_GetBuffer(mapped, cython.address(exported), PyBUF_SIMPLE)
        self._address = cython.cast(Bytes, exported.buf)
        PyBuffer_Release(cython.address(exported))

    def is_current(self) -> cython.bint:
        """Whether the file is as it was. If it has been cut, nothing else here is safe to call."""
        return not self._watch.changed() and self.is_latest()

    def is_latest(self) -> cython.bint:
        return self._has_header(0) and self._has_header(1)

    def is_intact(self) -> cython.bint:
        """Whether all that has been read from it so far was really this commit's."""
        return self._has_header(self.commit)

    def _has_header(self, commit: uint64) -> cython.bint:
        size: cython.size_t = len(self._headers) // 2
        known: cython.p_char = self._headers
        return not memcmp(
            self._address + commit % 2 * self._page_size, known + commit % 2 * size, size
        )

    def find(self, key: bytes) -> Value:
        node = cython.declare(Node)
        leaf: Page = self._find_node(key, cython.address(node))
        if not leaf:
            return Value(cython.NULL, 0, 0)
        if not node.pages:
            return Value(cython.cast(Bytes, leaf) + node.value, node.size, 0)
        place: uint64 = node.child * self._page_size + BODY
        return Value(self._address + place, node.size, place)

    def get(self, key: bytes) -> bytes | None:
        value: Value = self.find(key)
        return cython.cast(cython.p_char, value.data)[: value.size] if value.data else None

    def mark(self, key: bytes) -> uint64:
        """A number that tells a sealed value from any other, and from itself in another place."""
        value: Value = self.find(key)
        return mark_of(value.data, value.size, value.place)

    def require_removable(self, keys: list) -> None:
        """Only freeing a large value makes LMDB read the head of its first page."""
        node = cython.declare(Node)
        for key in keys:
            if self._find_node(key, cython.address(node)) and node.pages:
                page: Page = cython.cast(Page, self._address + node.child * self._page_size)
                if not is_overflow(page, cython.address(node), self.commit):
                    raise damaged(f"the head of page {node.child} is wrong")

    def keys(self, prefix: bytes, first: bytes = b"") -> list[bytes]:
        """Those with the prefix, from `first` on."""
        found: list = []
        self._list(self._root, 1, max(prefix, first), prefix + b"\xff" * 16, found)
        return found

    def _find_node(self, key: bytes, node: Nodes) -> Page:
        page = cython.declare(Page)
        number: uint64 = self._root
        is_first: cython.bint = True
        depth: uint32 = 0
        while True:
            depth += 1
            count: uint32 = self._open(number, depth, cython.address(page))
            if is_first and page.commit != self.commit:  # see survey.py
                raise damaged(f"page {number} is of another commit")
            index: uint32 = self._last_not_above(page, count, key)
            self._node(page, index, node)
            if page.kind != BRANCH:
                if _order(node, key):
                    return cython.NULL
                return page
            number, is_first = node.child, is_first and not index

    def _last_not_above(self, page: Page, count: uint32, key: bytes) -> uint32:
        """Or the first node, whose key in a branch means nothing."""
        node = cython.declare(Node)
        low: uint32 = 0
        while count - low > 1:
            middle: uint32 = (low + count) // 2
            self._node(page, middle, cython.address(node))
            if _order(cython.address(node), key) > 0:
                count = middle
            else:
                low = middle
        return low

    def _list(
        self, number: uint64, depth: uint32, first: bytes, end: bytes, found: list
    ) -> cython.int:
        page = cython.declare(Page)
        node = cython.declare(Node)
        count: uint32 = self._open(number, depth, cython.address(page))
        index: uint32
        for index in range(
            self._last_not_above(page, count, first), self._last_not_above(page, count, end) + 1
        ):
            self._node(page, index, cython.address(node))
            if page.kind == BRANCH:
                self._list(node.child, depth + 1, first, end, found)
            elif _order(cython.address(node), first) >= 0 > _order(cython.address(node), end):
                found.append(cython.cast(cython.p_char, node.key)[: node.key_size])
        return 0

    def _open(self, number: uint64, depth: uint32, page: cython.pointer[Page]) -> uint32:
        """How many nodes it has."""
        if number < self._count and depth <= DEEPEST:
            page[0] = cython.cast(Page, self._address + number * self._page_size)
            count: uint32 = count_nodes(page[0], self._page_size, number)
            if count and page[0].commit <= self.commit:
                return count
        raise damaged(f"page {number} is not part of the tree")

    def _node(self, page: Page, index: uint32, node: Nodes) -> cython.int:
        if not read_node(page, self._page_size, self._count, index, node):
            raise damaged(f"page {page.number} points outside the file")
        return 0


def mark_of(data: Bytes, size: uint32, place: uint64) -> uint64:
    return place << 20 ^ cython.cast(Loose32, data + size - 4).value if size >= 4 else 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _order(node: Nodes, key: bytes) -> cython.int:
    return compare(
        node.key, node.key_size, cython.cast(Bytes, cython.cast(cython.p_char, key)), len(key)
    )
