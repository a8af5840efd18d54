"""One key's values across a view, encoded.

Most are in the segments' postings and columns. Two kinds are laid over those: metadata that has
been updated, and searchable text that is too long to have been indexed whole.
"""

from __future__ import annotations

from operator import itemgetter

import cython

from bm25store import limits
from bm25store.errors import QueryError
from bm25store.index.codec.stored_documents import Neighbours
from bm25store.query.filter_tree import require_key
from bm25store.schema import value_keys
from bm25store.schema.value_keys import LONG_LIST, LONG_TEXT, NONE, OTHER
from bm25store.search.metadata import columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

    from bm25store.index.view import View
    from bm25store.query.filter_tree import Range

    # Some live documents, and those of them that have each value.
    Overlay = tuple[BitMap, dict[bytes, BitMap]]


@cython.final
@cython.cclass
class KeyValues:
    _view: Any
    _key: Any
    _purpose: Any
    _prefix: bytes
    _is_field: cython.bint

    def __init__(self, view: View, key: object, purpose: str) -> None:
        """`purpose` completes "cannot ... this key"."""
        self._view, self._key, self._purpose = view, require_key(key, purpose), purpose
        self._prefix, self._is_field = value_keys.path_prefix(key), key in view.settings.fields

    def within(self, ranges: list[Range], *, reads_texts: bool = True) -> BitMap:
        """The live documents with a value in any [low, high); or some, unless it `reads_texts`."""
        found = columns.in_ranges(self._view, self._prefix, ranges)
        notes = _notes_that_matter(ranges) if self._is_field and reads_texts else []
        overlay = self._overlay(None, notes)
        if overlay is None:
            return found
        found -= overlay[0]
        single = {low for low, high in ranges if high == low + b"\0"}
        wide = [(low, high) for low, high in ranges if high != low + b"\0"]
        for value, holders in overlay[1].items():
            if value in single or any(low <= value < high for low, high in wide):
                found |= holders
        return found

    def noted(self, note: bytes) -> BitMap | None:
        """The live documents that have a note on this key, if any may."""
        if self._view.has_updates or self._view.postings(self._prefix + note).documents:
            return self.within([(note, note + b"\0")])
        return None

    def is_single_valued(self) -> bool:
        """False is safe."""
        is_overlaid = self._is_field or self._overlay(None, []) is not None
        return not is_overlaid and columns.is_single_valued(self._view, self._prefix)

    def counts(self, documents: BitMap, types: bytes) -> tuple[dict[bytes, int], dict[bytes, int]]:
        """As `columns.value_counts`."""
        overlay = self._overlay(documents, [LONG_TEXT, LONG_LIST])
        shown = documents if overlay is None else documents - overlay[0]
        totals, firsts = columns.value_counts(self._view, self._prefix, shown, types)
        for value, holders in () if overlay is None else overlay[1].items():
            if holders and value < OTHER:
                totals[value] = totals.get(value, 0) + len(holders)
                firsts[value] = min(firsts.get(value, holders.min()), holders.min())
        return totals, firsts

    def first(self, documents: BitMap, k: int, descending: bool) -> list[int]:
        """The first k by their lowest value, or highest. Those with none come last."""
        overlay = self._overlay(documents, [LONG_TEXT, LONG_LIST])
        shown = documents if overlay is None else documents - overlay[0]
        found: list = columns.first_by_value(self._view, self._prefix, shown, k, descending)
        if overlay is not None:
            found += _first_of(overlay, k, descending)
            found.sort(key=itemgetter(1))  # so that a tie goes to the earlier
        valued = [pair for pair in found if pair[0] is not None]
        valued.sort(key=itemgetter(0), reverse=descending)
        return [number for _, number in valued + [pair for pair in found if pair[0] is None]][:k]

    @cython.cfunc
    def _overlay(self, among: Any, notes: list) -> Any:
        """Of the documents `among` these, or of all. Texts are read if they have such `notes`."""
        if self._is_field:
            return self._long_texts(among, notes) if notes else None
        return self._updated(among) if self._view.has_updates else None

    def _updated(self, among: BitMap | None) -> Overlay | None:
        from pyroaring import BitMap

        among = self._view.live() if among is None else among
        hidden = BitMap()
        lists: dict = {}
        for segment, base in zip(self._view.segments, self._view.bases, strict=True):
            updates = segment.updates()
            if updates is not None and (ordinals := updates.hidden(self._prefix)):
                hidden |= ordinals.shift(base)
                for value, holders in updates.lists.get(self._prefix, {}).items():
                    lists.setdefault(value, BitMap()).update(holders.shift(base) & among)
        return (hidden & among, lists) if hidden else None

    def _long_texts(self, among: BitMap | None, notes: list) -> Overlay | None:
        unread = columns.in_ranges(self._view, self._prefix, [(n, n + b"\0") for n in notes])
        if among is not None:
            unread &= among
        if len(unread) > limits.LONG_TEXTS:
            raise QueryError(
                f"cannot {self._purpose} {self._key!r}: {len(unread):,} documents have more than "
                f"{limits.SHORT_TEXT_BYTES} bytes of text there, and the limit is "
                f"{limits.LONG_TEXTS:,}; search it, or copy what you need to a metadata key"
            )
        lists: dict = {}
        neighbours = Neighbours()
        for number in unread:
            document = neighbours.document(self._view.record(number))
            for text in value_keys.values_at(document, self._key):
                lists.setdefault(value_keys.encode(text), type(unread)()).add(number)
        return (unread, lists) if unread else None


@cython.cfunc
def _notes_that_matter(ranges: list) -> list:
    """A long text equals no short one, and has a note by which `$exists` sees it."""
    if ranges == value_keys.EVERY_VALUE:
        return []
    short: cython.Py_ssize_t = 1 + limits.SHORT_TEXT_BYTES
    if all(high == low + b"\0" and len(low) <= short for low, high in ranges):
        return [LONG_LIST]
    return [LONG_TEXT, LONG_LIST]


@cython.cfunc
def _first_of(overlay: tuple, k: Any, descending: cython.bint) -> list:
    remaining, lists = overlay[0].copy(), overlay[1]
    found: list = []
    for value in sorted(lists, reverse=descending):
        if NONE < value < OTHER:
            found += [(value, number) for number in (lists[value] & remaining)[:k]]
            remaining -= lists[value]
            if len(found) >= k:
                return found
    return found + [(None, number) for number in remaining[:k]]
