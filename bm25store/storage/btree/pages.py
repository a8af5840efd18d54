"""A look at a file's headers and pages through plain reads, which no damage can make crash.

Pages 0 and 1 are LMDB's headers. Commit n writes header n % 2, and the later one is in force.
After a page's head (nodes.py), a header has:

    magic u32, format u32, 16 bytes, the free list's tree, the values' tree, last page, commit
    tree   page size u32 (in the first only), flags u16, depth u16, how many branch, leaf and
           overflow pages and values it has, and its root page. The rest are u64.
"""

from __future__ import annotations

import os
from _struct import Struct  # struct is slower to import

from bm25store.storage.platform import system

HEADER = Struct("=24xII16x" + "IHHQQQQQ" * 2 + "QQ")
NO_ROOT = (1 << 64) - 1
_TREES = 48  # where they start in a header
_HEAD = Struct("=QQ")
_MAGIC, _FORMAT = 0xBEEFC0DE, 3
_PAGE_SIZES = (4096, 8192, 16384, 32768, 65536)


class Header:
    def __init__(self, data: bytes) -> None:
        self.data = data
        fields: tuple[int, ...] = HEADER.unpack(data.ljust(HEADER.size, b"\0"))
        magic, version, self.page_size = fields[:3]
        # Each tree's depth, and its counts of branch, leaf and overflow pages and of values.
        self.free_shape, self.shape = fields[4:9], fields[12:17]
        self.free_root, self.root = fields[9], fields[17]
        self.free_flags, self.flags = fields[3], fields[10] | fields[11]
        self.last_page, self.commit = fields[18:]
        self.is_lmdb = (magic, version) == (_MAGIC, _FORMAT) and self.page_size in _PAGE_SIZES

    def renumbered(self, commit: int) -> Header:
        return Header(HEADER.pack(*HEADER.unpack(self.data)[:-1], commit))


class Pages:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        first = Header(self.read(0, HEADER.size))
        for size in (first.page_size,) if first.is_lmdb else _PAGE_SIZES:
            second = Header(self.read(size, HEADER.size))
            if second.is_lmdb:
                break
        self.headers = [header for header in (first, second) if header.is_lmdb]
        self.latest = max(self.headers or [first], key=lambda header: header.commit)
        self.page_size = size
        self.status = os.fstat(descriptor)  # afterwards, since a commit's pages come first
        self.file_size = self.status.st_size
        self.count = self.file_size // size

    def read(self, offset: int, size: int) -> bytes:
        return system.read(self.descriptor, offset, size)

    def header(self, slot: int) -> Header:
        return Header(self.read(slot * self.page_size, HEADER.size))

    def write_header(self, slot: int, header: Header) -> None:
        system.write(self.descriptor, slot * self.page_size + _TREES, header.data[_TREES:])

    def follows(self, before: Pages) -> bool:
        """Whether it still has the header that was the latest then."""
        return before.latest.data in [header.data for header in self.headers]

    def outdated(self) -> bool:
        """Whether the file has been written since, so that what was read may be of two states."""
        now = Pages(self.descriptor)
        return now.file_size != self.file_size or [header.data for header in now.headers] != [
            header.data for header in self.headers
        ]

    def header_fault(self) -> str | None:
        commits = [header.commit for header in self.headers]
        if len(commits) < 2 or commits[0] % 2 or abs(commits[0] - commits[1]) != 1:
            return "its two headers do not agree"
        if self.latest.flags or self.headers[1].page_size != self.page_size:
            return "its header is wrong"
        if self.commit_of(self.headers[1 - self.latest.commit % 2].root) == self.latest.commit + 1:
            return "the header of its last commit is wrong"
        return None

    def commit_of(self, number: int) -> int:
        """The commit that wrote a page, or 0 if there is no such page."""
        head = self.read(number * self.page_size, _HEAD.size) if number < self.count else b""
        own_number, commit = _HEAD.unpack(head.ljust(_HEAD.size, b"\0"))
        return int(commit) if own_number == number else 0
