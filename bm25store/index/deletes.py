"""The documents of a segment that have been deleted since it was written."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitsets import bitset_of
from cython.cimports.bm25store.index.codec.postings import BLOCK, WINDOW_WORDS, Cursor, Lists
from cython.cimports.bm25store.support.native import (
    Loose64,
    Numbers,
    Words,
    count_ones,
    uint32,
    uint64,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap

_REMEMBERED_LISTS = 8192


@cython.final
@cython.cclass
class Deletes:
    """One version of a segment's deleted ordinals. Its bitmap must not change."""

    def __init__(self, bitmap: BitMap, documents: uint32) -> None:
        self.bitmap, self.bitset = bitmap, bitset_of(bitmap, documents)
        self._counted = {}

    def among(self, posting_list: Lists, cursor: Cursor, occurrences: cython.bint) -> uint64:
        """How many of a list's documents are deleted, or how many `occurrences` those have."""
        name = 2 * posting_list.start + occurrences if posting_list.count > BLOCK else None
        remembered = self._counted.get(name)
        if remembered is not None:
            return remembered
        dead: uint64 = 0
        cursor.open(posting_list)
        while cursor.block < cursor.blocks:
            dead += self._occurrences_in_block(cursor) if occurrences else self._in_block(cursor)
            cursor.block += 1
        if name is not None:
            if len(self._counted) >= _REMEMBERED_LISTS:
                self._counted.clear()
            self._counted[name] = dead
        return dead

    def _in_block(self, cursor: Cursor) -> uint32:
        words: Words = self.bitset.words
        dead: uint32 = 0
        index: uint32
        cursor.load()
        if cursor.bits:
            words += cursor.window_start() // 64
            for index in range(WINDOW_WORDS):
                dead += count_ones(words[index] & cython.cast(Loose64, cursor.bits)[index].value)
        else:
            documents: Numbers = cursor.documents()
            for index in range(cursor.count):
                dead += (words[documents[index] >> 6] >> (documents[index] & 63)) & 1
        return dead

    def _occurrences_in_block(self, cursor: Cursor) -> uint64:
        if not self._in_block(cursor):
            return 0
        documents: Numbers = cursor.documents()
        dead: uint64 = 0
        index: uint32
        for index in range(cursor.count):
            if (self.bitset.words[documents[index] >> 6] >> (documents[index] & 63)) & 1:
                dead += cursor.times(index)
        return dead
