"""A damaged file, read without a map, so that not even a bad sector can cause a crash."""

from __future__ import annotations

from bm25store.storage import keys
from bm25store.storage.btree.pages import Header, Pages
from bm25store.storage.btree.survey import values_in
from bm25store.storage.reading import Values


class DamagedFile(Values):
    """The values that one header still leads to. To a stream it is both file and reading."""

    def __init__(self, pages: Pages, header: Header) -> None:
        self._pages = pages
        header.last_page = pages.count
        survey = values_in(pages, header)
        self._places = {key: (offset, size) for key, offset, size in survey.values}
        self.marker, self.is_latest = b"", False
        if keys.FORMAT in self._places:  # the manifest is beside it
            self.marker = pages.read(*self._places[keys.FORMAT])
            self.is_latest = (
                header is pages.latest and survey.starts_soundly and not pages.header_fault()
            )

    def keys(self) -> list[bytes]:
        return list(self._places)

    def current(self) -> DamagedFile:
        return self

    def chunk(self, key: bytes) -> tuple[memoryview, int]:
        try:
            value = self._pages.read(*self._places[key])
        except (KeyError, OSError):  # a bad sector loses only what is on it
            value = None
        return keys.verified(key, value), 0
