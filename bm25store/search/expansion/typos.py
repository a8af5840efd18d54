"""Walks the dictionaries for the words that are a few edits from a typo, a swap counting as one."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis import scanner
from cython.cimports.bm25store.analysis.tokens import Token
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.search.expansion.prefixes import is_annotated, is_word, seek
from cython.cimports.bm25store.support.native import (
    Bytes,
    Numbers,
    Output,
    Words,
    trailing_zeros,
    uint8,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memcpy

from bm25store.analysis.tokens import FORM_PREFIX, TERM_PREFIX

_LONGEST_WORD = 62  # characters: each takes a bit
_ONE = cython.declare(uint64, 1)


def edits_allowed(token: Token, asked: int | None = None) -> int:
    """One from four letters and two from eight, unless `asked`. Never any in a number."""
    if asked == 0 or token.kind > scanner.CAMEL:
        return 0
    text: str = token.form.decode(errors="surrogatepass")
    if len(text) > _LONGEST_WORD or any(map(str.isdigit, text)) or not text[0].isalpha():
        return 0
    return asked or (len(text) >= 4) + (len(text) >= 8)


def near_words(view: View, word: bytes, edits: uint32) -> dict[bytes, int]:
    """The keys of the words, without digits, that are within `edits` of this one, with how many."""
    return _found_by(_EditWalk(word, edits, False), view)


def near_beginnings(view: View, begun: bytes, edits: uint32) -> list[bytes]:
    """The shortest beginnings of words that are within `edits` of this one, as terms' keys."""
    return sorted(_found_by(_EditWalk(begun, edits, True), view))


@cython.cfunc
def _found_by(walk: _EditWalk, view: View) -> dict:
    found: dict = {}
    cursor: TermCursor = TermCursor()
    part: uint32
    for namespace in (TERM_PREFIX, FORM_PREFIX):
        for part in range(view.count):
            seek(cursor, view, part, namespace)
            walk.collect(cursor, namespace[0], found)
    return found


@cython.final
@cython.cclass
class _EditWalk:
    """Row n is for a key's first n characters, so keys that start alike share rows, and once a
    row is hopeless every key that starts that way is skipped.

    A row is four words. In the first three, bit i says that those characters are within 0, 1 or 2
    edits of the typo's first i. The last has bit i + 1 for each place i of the row's character.
    """

    _word: uint32[64]
    _length: uint32
    _edits: uint32
    _begun: cython.bint  # whether a key need only begin like the typo
    _ascii_places: uint64[128]
    _characters: uint32[68]  # that the rows are for
    _depth: uint32
    _rows: uint64[272]

    def __init__(self, word: bytes, edits: uint32, begun: cython.bint) -> None:
        text: Bytes = cython.cast(Bytes, cython.cast(cython.p_char, word))
        offset: uint32 = 0
        while offset < len(word):
            offset = _read_character(text, offset, self._word + self._length)
            if self._word[self._length] < 128:
                self._ascii_places[self._word[self._length]] |= _ONE << (self._length + 1)
            self._length += 1
        self._edits, self._begun = edits, begun
        self._rows[0], self._rows[1], self._rows[2] = 0b1, 0b11, 0b111

    @cython.cfunc
    def collect(self, cursor: TermCursor, namespace: uint8, found: dict) -> cython.int:
        target = cython.declare(uint8[144])
        self._depth = 0
        while cursor.valid and cursor.key[0] == namespace:
            size: uint32 = cursor.size - 2 * is_annotated(cursor)
            offset: uint32 = 1
            depth: uint32 = 0
            hopeful: cython.bint = True
            character: uint32 = 0
            before: uint32 = 0
            begins_so: cython.bint = False
            while hopeful and offset < size and not begins_so:
                before = offset
                offset = _read_character(cursor.key, offset, cython.address(character))
                if depth >= self._depth or self._characters[depth] != character:
                    self._depth = depth
                    hopeful = not ord("0") <= character <= ord("9") and self._add_row(character)
                depth += 1
                begins_so = self._begun and hopeful and self._distance(depth) <= self._edits
            if begins_so:
                found[TERM_PREFIX + cursor.current()[1:offset]] = self._distance(depth)
                memcpy(target, cursor.key, offset)
                target[offset] = 0xFF  # above all UTF-8, so past every key that begins so
                cursor.seek(target, offset + 1)
            elif hopeful:
                distance: uint32 = self._distance(depth)
                if distance <= self._edits and is_word(cursor):
                    found[cursor.current()] = distance
                cursor.advance()
            else:
                memcpy(target, cursor.key, before)
                size = before + _put_character(self._next_hope(character), target + before)
                cursor.seek(target, size)
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def _distance(self, depth: uint32) -> uint32:
        """Of a row from the whole typo; 3 if it is over 2."""
        row: Words = self._rows + 4 * depth
        length: uint32 = self._length
        return 3 - (row[0] >> length & 1) - (row[1] >> length & 1) - (row[2] >> length & 1)

    @cython.cfunc
    @cython.exceptval(check=False)
    def _next_hope(self, character: uint32) -> uint32:
        """The least character above a hopeless one that might do better in its place."""
        if ord("0") <= character <= ord("9"):
            return ord("9") + 1
        # No edit is left to spend here, so only a letter of the typo can follow: one that goes on
        # from a match, or that ends a swap.
        row: Words = self._rows + 4 * self._depth
        places: uint64 = row[self._edits]
        if self._depth:
            places |= (row - 4)[self._edits - 1] & (row[3] >> 2)
        places &= (_ONE << self._length) - 1
        best: uint32 = ~cython.cast(uint32, 0)  # above all UTF-8
        while places:
            letter: uint32 = self._word[trailing_zeros(places)]
            best = min(best, letter if letter > character else best)
            places &= places - 1
        return best

    @cython.cfunc
    @cython.exceptval(check=False)
    def _add_row(self, character: uint32) -> cython.bint:
        """Keep the row, and return True, if a key that goes on from it could be near enough."""
        above: Words = self._rows + 4 * self._depth
        row: Words = above + 4
        places: uint64 = self._places(character)
        swaps: uint64 = (places << 1) & above[3]
        earlier: Words = above - 4 if self._depth else above
        row[0], row[3] = (above[0] << 1) & places, places
        edits: cython.size_t
        for edits in range(1, 3):
            fewer: uint64 = above[edits - 1]
            row[edits] = (above[edits] << 1) & places
            row[edits] |= fewer | (fewer << 1) | (row[edits - 1] << 1)  # added, changed, left out
            row[edits] |= (earlier[edits - 1] << 2) & swaps
        hopeful: cython.bint = row[self._edits] & ((_ONE << (self._length + 1)) - 1) != 0
        self._characters[self._depth] = character
        self._depth += hopeful
        return hopeful

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _places(self, character: uint32) -> uint64:
        if character < 128:
            return self._ascii_places[character]
        places: uint64 = 0
        index: uint32
        for index in range(self._length):
            places |= cython.cast(uint64, self._word[index] == character) << (index + 1)
        return places


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _read_character(text: Bytes, offset: uint32, out: Numbers) -> uint32:
    """Take one UTF-8 sequence as a number, and return the offset after it."""
    first: uint8 = text[offset]
    out[0] = first
    if first < 0xC0:
        return offset + 1
    end: uint32 = offset + 2 + (first >= 0xE0) + (first >= 0xF0)
    index: uint32
    for index in range(offset + 1, end):
        out[0] = out[0] << 8 | text[index]
    return end


@cython.cfunc
@cython.exceptval(check=False)
def _put_character(character: uint32, out: Output) -> uint32:
    """The inverse of `_read_character`; returns the size."""
    size: uint32 = 1 + (character > 0xFF) + (character > 0xFFFF) + (character > 0xFFFFFF)
    index: uint32
    for index in range(size):
        out[index] = character >> (8 * (size - 1 - index))
    return size
