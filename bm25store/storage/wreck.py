"""A damaged file, read without LMDB or a map, so that nothing in it can cause a crash."""

from __future__ import annotations

from bm25store.storage import keys
from bm25store.storage.pages import Header, Pages
from bm25store.storage.reading import Values


class Wreck(Values):
    """The values that one header still leads to. To a stream it is both database and reading."""

    def __init__(self, pages: Pages, header: Header) -> None:
        self._pages = pages
        header.last_page = pages.file_size // pages.page_size
        self._places = {}
        self.marker, self.is_latest = b"", False
        for key, offset, size in pages.values(header):
            self._places[key] = (offset, size)
            if key == keys.FORMAT:  # the manifest is beside it
                self.marker = pages.read(offset, size)
                self.is_latest = header is pages.latest and not pages.faults

    def current(self) -> Wreck:
        return self

    def chunk(self, key: bytes) -> tuple[memoryview, bool]:
        try:
            value = self._pages.read(*self._places[key])
        except (KeyError, OSError):  # a bad sector loses only what is on it
            value = None
        return keys.verified(key, value), False
