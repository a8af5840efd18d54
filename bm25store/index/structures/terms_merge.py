"""Joining the inputs' posting lists, key by key. It can stop anywhere, even within a list."""

from __future__ import annotations

from bisect import bisect_left

import cython
from cython.cimports.bm25store.analysis import tokens
from cython.cimports.bm25store.index.codec.postings import (
    DOCUMENT_SHIFT,
    NOTHING_MORE,
    WINDOW,
    Cursor,
    layout_of,
)
from cython.cimports.bm25store.index.codec.postings_writer import PostingsWriter
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor, TermWriter
from cython.cimports.bm25store.index.segment import Segment
from cython.cimports.bm25store.index.term_union import TermUnion
from cython.cimports.bm25store.index.view import Parts, View, add_live, is_live
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Numbers,
    Words,
    count_ones,
    uint32,
    uint64,
)

from bm25store.index.segment import POSITIONS, POSTINGS, TERMS
from bm25store.schema import value_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

_WORK_OF_A_KEY = cython.declare(uint64, 24)
_WORK_OF_AN_UPDATED_KEY = cython.declare(uint64, 1000)
_BYTES_COPIED_IN_A_UNIT = cython.declare(uint64, 8)
# A list is written in pieces of at least this many occurrences, and can stop only between them.
PIECE = 1 << 17


@cython.final
@cython.cclass
class ListJoiner:
    """Fills `terms` and `postings`, which continue the output's streams."""

    terms = cython.declare(TermWriter, visibility="readonly")
    postings = cython.declare(PostingsWriter, visibility="readonly")
    work = cython.declare(uint64, visibility="readonly")
    _budget: uint64
    _piece_bytes: uint64
    _inputs: View
    _output: Segment  # whose lengths `postings` reads
    _kept_before: Buffer  # for each 64 numbers, how many live documents come before them
    _union: TermUnion
    _cursor: Cursor
    _occurrences: Buffer

    def __init__(self, inputs: View, output: Segment) -> None:
        sizes = output.info.streams
        self.terms = TermWriter(sizes.get(TERMS, 0), output.info.keys)
        self.postings = PostingsWriter(
            inputs.settings.fields.values(), sizes.get(POSTINGS, 0), sizes.get(POSITIONS, 0)
        )
        self.postings.lengths = cython.address(output.lengths.chunks)
        self._inputs, self._output, self._piece_bytes = inputs, output, 8 * PIECE
        self._cursor, self._occurrences, self._kept_before = Cursor(), Buffer(), Buffer()
        kept: uint32 = 0
        index: uint32
        word: uint32
        for index in range(inputs.count):
            part: Parts = inputs.parts + index
            for word in range((part.documents + 63) // 64):
                self._kept_before.append32(kept)
                kept += min(64, part.documents - 64 * word)
                kept -= count_ones(part.dead[word]) if part.dead else 0

    def join(self, progress: Any, budget: uint64) -> Any:
        """Go on from what the last call returned; None if that is the end.

        It is the next key and, within its list, the next document and the writer's state.
        """
        start, number, state = progress or (b"", 0, None)
        self._budget, self._union = max(budget, 1), TermUnion(self._inputs, 0, start)
        updates: list = [segment.updates() for segment in self._inputs.segments]
        is_updated: cython.bint = any(updates)
        added: list = _keys_added(updates, start)
        while self._union.advance():
            first: TermCursor = self._union.cursor(self._union.holding[0])
            while added and added[-1] < first.current() and self.work < self._budget:
                self._join_updated(added.pop(), updates, 0)
            if self.work >= self._budget:
                return [min(first.current(), added[-1]) if added else first.current(), 0, None]
            if is_updated and first.key[0] == tokens.VALUES and _is_hidden(first, updates):
                key: bytes = added.pop() if added[-1:] == [first.current()] else first.current()
                self._join_updated(key, updates, self._union.holders)
                continue
            self.postings.begin(layout_of(first.key[0]))
            if state is not None:
                self.postings.resume(state)
            stop: uint32 = self._join(number)
            if stop:
                return [first.current(), stop, self.postings.state()]
            self._finish(first.key, first.size)
            number, state = 0, None
        while added and self.work < self._budget:
            self._join_updated(added.pop(), updates, 0)
        return [added[-1], 0, None] if added else None

    @cython.cfunc
    def _join(self, start: uint32) -> uint32:
        """The current key's lists from a number on. Returns the number to go on from, or 0."""
        index: uint32
        for index in self._union.holding[: self._union.holders]:
            part: Parts = self._inputs.parts + index
            if start >= part.base + part.documents:
                continue
            self._cursor.open(cython.address(self._union.cursor(index).list))
            self.work += _WORK_OF_A_KEY
            shift: uint32 = self._renumbered(part, 0)
            keeps_its_blocks: cython.bint = (
                shift % WINDOW == 0 if self._cursor.list.skips else self._union.holders == 1
            )
            if keeps_its_blocks and part.dead == cython.NULL and start <= part.base:
                self._write(False)
                self.work += self.postings.copy(self._cursor, shift) // _BYTES_COPIED_IN_A_UNIT
                continue
            stop: uint32 = self._gather(part, max(start, part.base) - part.base)
            if stop:
                return stop
        self._write(True)
        return 0

    @cython.cfunc
    def _gather(self, part: Parts, start: uint32) -> uint32:
        cursor: Cursor = self._cursor
        index: uint32
        cursor.seek(start)
        while cursor.block < cursor.blocks:
            documents: Numbers = cursor.documents()
            for index in range(cursor.count):
                if documents[index] >= start and is_live(part, documents[index]):
                    ordinal: uint32 = self._renumbered(part, documents[index])
                    cursor.occurrences(index, ordinal, self.postings.layout, self._occurrences)
                    if self._occurrences.size >= self._piece_bytes:
                        self._write(False)
                        if self.work >= self._budget:
                            return part.base + documents[index] + 1
            cursor.block += 1
        return 0

    @cython.cfunc
    def _join_updated(self, key: bytes, updates: list, holders: uint32) -> cython.int:
        """A metadata key's lists, which the first `holders` have, as the updates have left them."""
        from pyroaring import BitMap

        prefix, rest = value_keys.split(key)
        holding: list = [self._union.holding[place] for place in range(holders)]
        self.postings.begin(NOTHING_MORE)
        index: uint32
        ordinal: uint32
        for index, changes in enumerate(updates):
            part: Parts = self._inputs.parts + index
            ordinals = self._listed(index) if index in holding else BitMap()
            if changes is not None:
                ordinals -= changes.hidden(key) or BitMap()
                ordinals |= changes.lists.get(prefix, {}).get(rest, BitMap())
            for ordinal in ordinals:
                if is_live(part, ordinal):
                    new: uint64 = self._renumbered(part, ordinal)
                    cython.cast(Words, self._occurrences.extend(8))[0] = new << DOCUMENT_SHIFT
        self.work += _WORK_OF_AN_UPDATED_KEY + self._occurrences.size
        self._write(True)
        return self._finish(cython.cast(Bytes, cython.cast(cython.p_char, key)), len(key))

    @cython.cfunc
    def _listed(self, index: uint32) -> BitMap:
        from pyroaring import BitMap

        part: Parts = self._inputs.parts + index
        numbers: Buffer = Buffer()
        posting_list = cython.address(self._union.cursor(index).list)
        add_live(part, posting_list, self._cursor, numbers, part.documents)
        return BitMap(memoryview(numbers).cast("I")).shift(-cython.cast(cython.int, part.base))

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _renumbered(self, part: Parts, ordinal: uint32) -> uint32:
        """A live document's ordinal in the output."""
        kept: uint32 = cython.cast(Numbers, self._kept_before.data)[(part.base + ordinal) >> 6]
        dead: uint64 = part.dead[ordinal >> 6] if part.dead else 0
        return kept + (ordinal & 63) - count_ones(dead << (63 - (ordinal & 63)))

    @cython.cfunc
    def _write(self, is_last: cython.bint) -> cython.int:
        count: uint64 = self._occurrences.size // 8
        self.work += count
        self._occurrences.size = 0
        return count and self.postings.write(
            cython.cast(Words, self._occurrences.data), count, is_last
        )

    @cython.cfunc
    def _finish(self, key: Bytes, size: uint32) -> cython.int:
        return self.postings.list.count and self.terms.add(key, size, self.postings.finish())


@cython.cfunc
def _keys_added(updates: list, start: bytes) -> list:
    """The keys from `start` on that the updates have lists for, the last first."""
    keys = sorted(
        {
            prefix + rest
            for changes in filter(None, updates)
            for prefix, lists in changes.lists.items()
            for rest in lists
        }
    )
    return keys[bisect_left(keys, start) :][::-1]


@cython.cfunc
def _is_hidden(terms: TermCursor, updates: list) -> cython.bint:
    key: bytes = terms.current()
    return any(changes.hidden(key) is not None for changes in filter(None, updates))
