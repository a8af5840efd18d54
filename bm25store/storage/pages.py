"""LMDB's own pages, read without LMDB: it keeps no checksum of them, and damage can crash it.

Its format 1.0, on a 64-bit machine and in that machine's byte order:

    page     number u64, commit u64, 2 bytes, kind u16, pointers' size u16, 2 bytes, body
    header   pages 0 and 1, written by turns; the one with the later commit is in force
    tree     the body starts with a u16 pointer to each node, counted from the body's start
    node     size u32, flags u16, key size u16, key. In a branch, size and flags are a child's
             page number. In a leaf the value follows, at an even offset; or for a large value
             the u64 page in whose body it starts, 8 bytes, and the u64 count of its pages.
"""

from __future__ import annotations

import os
from _struct import Struct, error  # type: ignore[attr-defined]  # struct is slower to import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

BODY = 24
HEADER = Struct("=24xII16xI44x4xH26xQQQQ")
_PAGE = Struct("=QQ2xHH")
_NODE = Struct("=IHH")
_EXTENT = Struct("=Q8xQ")
_MAGIC, _FORMAT = 0xBEEFC0DE, 3
_PAGE_SIZES = (4096, 8192, 16384, 32768, 65536)
_BRANCH, _LEAF = 1, 2
_LARGE = 1
_DEEPEST = 32


class Header:
    def __init__(self, data: bytes) -> None:
        self.data = data
        fields: tuple[int, ...] = HEADER.unpack(data.ljust(HEADER.size, b"\0"))
        magic, version, self.page_size, self.flags = fields[:4]
        self.values, self.root, self.last_page, self.commit = fields[4:]
        self.is_lmdb = (magic, version) == (_MAGIC, _FORMAT) and self.page_size in _PAGE_SIZES


class Pages:
    """A look at a file. Whatever is found wrong on the way is added to `faults`."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.faults: list[str] = []
        self.visited: set[int] = set()
        first = Header(self.read(0, HEADER.size))
        for size in (first.page_size,) if first.is_lmdb else _PAGE_SIZES:
            second = Header(self.read(size, HEADER.size))
            if second.is_lmdb:
                break
        self.headers = [header for header in (first, second) if header.is_lmdb]
        self.latest = max(self.headers or [first], key=lambda header: header.commit)
        self.page_size = size
        self.file_size = os.fstat(descriptor).st_size

    def read(self, offset: int, size: int) -> bytes:
        os.lseek(self.descriptor, offset, os.SEEK_SET)
        return os.read(self.descriptor, size)

    def outdated(self) -> bool:
        """Whether a commit has come since, so that what was read may have been overwritten."""
        now = Pages(self.descriptor)
        return [header.data for header in now.headers] != [header.data for header in self.headers]

    def check_headers(self) -> None:
        commits = [header.commit for header in self.headers]
        if len(commits) < 2 or commits[0] % 2 or abs(commits[0] - commits[1]) != 1:
            self.faults.append("its two headers do not agree")
        elif self.latest.flags or self.latest.page_size != self.page_size:
            self.faults.append("its header is wrong")

    def values(self, header: Header) -> Iterator[tuple[bytes, int, int]]:
        """Each value that lies inside the file, in order: its key, its offset and its size."""
        self.visited = set()
        pages = min(header.last_page + 1, self.file_size // self.page_size)
        return self._values_under(header.root, pages, header.commit, _DEEPEST)

    def commit_of(self, number: int) -> int:
        """The commit that wrote a page, or 0 if there is no such page."""
        if number >= self.file_size // self.page_size:
            return 0
        return int(_PAGE.unpack(self.read(number * self.page_size, _PAGE.size))[1])

    def _values_under(
        self, number: int, pages: int, commit: int | None, depth: int
    ) -> Iterator[tuple[bytes, int, int]]:
        if number >= pages or number in self.visited or not depth:
            self.faults.append(f"page {number} is missing")
            return
        self.visited.add(number)
        page_size = self.page_size
        page = self.read(number * page_size, page_size)
        own_number, own_commit, kind, pointers_size = _PAGE.unpack_from(page)
        if own_number != number or kind not in (_BRANCH, _LEAF) or pointers_size < 2:
            self.faults.append(f"page {number} is not part of the tree")
            return
        # Every write touches the first key, so a stray pointer cannot pass off an old manifest.
        if commit not in (None, own_commit):
            self.faults.append(f"page {number} is not the latest")
        body = page[BODY:]
        for node in memoryview(body).cast("H")[: pointers_size // 2]:
            try:
                size, flags, key_size = _NODE.unpack_from(body, node)
                key_end = node + _NODE.size + key_size
                start = key_end + key_size % 2
                if kind == _BRANCH:
                    inside = key_end <= len(body)
                elif flags == _LARGE:
                    first, count = _EXTENT.unpack_from(body, start)
                    inside = count == (BODY - 1 + size) // page_size + 1 and first + count <= pages
                    offset = first * page_size + BODY
                else:
                    inside = not flags and start + size <= len(body)
                    offset = number * page_size + BODY + start
            except error:
                inside = False
            if not inside:
                self.faults.append(f"page {number} points outside the file")
            elif kind == _LEAF:
                yield body[node + _NODE.size : key_end], offset, size
            else:
                yield from self._values_under(size | flags << 32, pages, commit, depth - 1)
            commit = None
