"""Walks the dictionaries for words: those with a prefix, and those a few edits from a typo.

A word is indexed as a term if it is its own stem, and otherwise as a form too (tokens.py).
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis import scanner, tokens
from cython.cimports.bm25store.buffer import Buffer
from cython.cimports.bm25store.index.key_merge import KeyMerge
from cython.cimports.bm25store.index.masks import Mask
from cython.cimports.bm25store.index.postings import Cursor
from cython.cimports.bm25store.index.terms import TermCursor
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.native import Bytes, Floats, Numbers, Output, uint8, uint32
from cython.cimports.bm25store.search.best import Best
from cython.cimports.bm25store.search.blends import Blend
from cython.cimports.bm25store.search.scoring import Weights
from cython.cimports.bm25store.search.sets import remove_dead
from cython.cimports.libc.string import memcmp, memcpy

from bm25store.analysis.tokens import FORM_PREFIX, TERM_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap


def add_completions(blend: Blend, prefix: bytes) -> None:
    """Add, once, each occurrence of a word whose key or form has this key's text as a prefix."""
    _complete(blend.view, prefix, blend, None, blend.weights)


def with_completion(view: View, prefix: bytes, weights: Weights) -> BitMap:
    """The live documents that have such a word in a field with a weight."""
    mask: Mask = Mask(view.size)
    _complete(view, prefix, None, mask, weights)
    remove_dead(view, mask)
    return mask.bitmap()


@cython.cfunc
def _complete(
    view: View, prefix: bytes, blend: Blend | None, mask: Mask | None, weights: Weights
) -> cython.int:
    terms: TermCursor = TermCursor()
    cursor: Cursor = Cursor()
    scope: Floats = cython.NULL
    if weights.has_zero:
        scope = weights.values
    part: uint32
    start: bytes
    for start in (prefix, FORM_PREFIX + prefix[1:]) if prefix[:1] == TERM_PREFIX else (prefix,):
        for part in range(view.count):
            _seek(terms, view, part, start)
            while _starts_with(terms, start):
                # A form whose stem has the prefix too is counted there.
                is_form: cython.bint = terms.key[0] == tokens.FORMS
                counts: cython.bint = (
                    terms.key[terms.size - 1] < len(start) - 1 if is_form else _is_word(terms)
                )
                if counts and blend is not None:
                    blend.add_list(part, cython.address(terms.list), 1)
                elif counts:
                    cursor.open(cython.address(terms.list))
                    mask.add_list(cursor, view.parts[part].base, scope)
                terms.advance()
    return 0


def common_completions(view: View, prefix: bytes, count: uint32) -> list[bytes]:
    """The `count` commonest terms and forms whose text has the prefix, deleted documents too."""
    best: Best = Best(min(count, sum([info.keys for info in view.manifest.segments])))
    keys: list = []
    part: uint32
    start: bytes
    for start in (TERM_PREFIX + prefix, FORM_PREFIX + prefix):
        merged: KeyMerge = KeyMerge(view, 0, start)
        while merged.advance() and _starts_with(merged.cursor(merged.holding[0]), start):
            documents: uint32 = 0
            for part in merged.holding[: merged.holders]:
                documents += merged.cursor(part).list.count
            if documents > best.threshold and _is_word(merged.cursor(merged.holding[0])):
                best.offer(documents, len(keys))
                keys.append(merged.cursor(merged.holding[0]).current())
    return [keys[index] for index, _ in best.ranking()]


def near_words(view: View, word: bytes, edits: uint32) -> dict[bytes, int]:
    """The keys of the words, without digits, that are within `edits` of this one, with how many."""
    found: dict = {}
    walk: _EditWalk = _EditWalk(word, edits)
    cursor: TermCursor = TermCursor()
    part: uint32
    for namespace in (TERM_PREFIX, FORM_PREFIX):
        for part in range(view.count):
            _seek(cursor, view, part, namespace)
            walk.collect(cursor, namespace[0], found)
    return found


def text_of(key: bytes) -> bytes:
    return key[1:-2] if key[:1] == FORM_PREFIX else key[1:]


@cython.final
@cython.cclass
class _EditWalk:
    """Edit distance down a sorted dictionary, a swap counting as one.

    Row n of the table is for a key's first n characters, so keys that start alike share rows,
    and once a row is hopeless every key that starts that way is skipped.
    """

    _word: uint32[132]
    _length: uint32
    _edits: uint32
    _characters: uint32[132]  # that the rows are for
    _depth: uint32
    _memory: Buffer
    _rows: Output

    def __init__(self, word: bytes, edits: uint32) -> None:
        text: Bytes = cython.cast(Bytes, cython.cast(cython.p_char, word))
        offset: uint32 = 0
        while offset < len(word):
            offset = _read_character(text, offset, self._word + self._length)
            self._length += 1
        self._edits, self._memory = edits, Buffer()
        self._rows = self._memory.extend((scanner.LONGEST_TOKEN + 2) * (self._length + 1))
        for offset in range(self._length + 1):
            self._rows[offset] = offset

    @cython.cfunc
    def collect(self, cursor: TermCursor, namespace: uint8, found: dict) -> cython.int:
        target = cython.declare(uint8[144])
        self._depth = 0
        while cursor.valid and cursor.key[0] == namespace:
            size: uint32 = cursor.size - 2 * _is_annotated(cursor)
            offset: uint32 = 1
            depth: uint32 = 0
            hopeful: cython.bint = True
            character: uint32 = 0
            before: uint32 = 0
            while hopeful and offset < size:
                before = offset
                offset = _read_character(cursor.key, offset, cython.address(character))
                if depth >= self._depth or self._characters[depth] != character:
                    self._depth = depth
                    hopeful = not ord("0") <= character <= ord("9") and self._add_row(character)
                depth += 1
            if hopeful:
                distance: uint32 = self._rows[depth * (self._length + 1) + self._length]
                if distance <= self._edits and _is_word(cursor):
                    found[cursor.current()] = distance
                cursor.advance()
            else:
                memcpy(target, cursor.key, before)
                cursor.seek(
                    target, before + _put_character(self._next_hope(character), target + before)
                )
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def _next_hope(self, character: uint32) -> uint32:
        """The least character above a hopeless one that might do better in its place."""
        if ord("0") <= character <= ord("9"):
            return ord("9") + 1
        # No edit is left to spend here, so only one of the word's own letters can follow.
        best: uint32 = ~cython.cast(uint32, 0)  # above all UTF-8
        index: uint32
        for index in range(
            self._depth - min(self._depth, self._edits),
            min(self._depth + self._edits + 1, self._length),
        ):
            if character < self._word[index] < best:
                best = self._word[index]
        return best

    @cython.cfunc
    @cython.exceptval(check=False)
    def _add_row(self, character: uint32) -> cython.bint:
        """Keep the row, and return True, if a key that goes on from it could be near enough."""
        depth: uint32 = self._depth
        width: uint32 = self._length + 1
        above: Output = self._rows + depth * width
        row: Output = above + width
        row[0] = depth + 1
        lowest: uint32 = row[0]
        column: uint32
        for column in range(1, width):
            cost: uint32 = min(
                above[column - 1] + (self._word[column - 1] != character),
                above[column] + 1,
                row[column - 1] + 1,
            )
            swappable: cython.bint = depth and column > 1 and self._word[column - 2] == character
            if swappable and self._word[column - 1] == self._characters[depth - 1]:
                cost = min(cost, (above - width)[column - 2] + 1)
            row[column] = cost
            lowest = min(lowest, cost)
        self._characters[depth] = character
        self._depth += lowest <= self._edits
        return lowest <= self._edits


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _read_character(text: Bytes, offset: uint32, out: Numbers) -> uint32:
    """Take one UTF-8 sequence as a number, and return the offset after it."""
    first: uint8 = text[offset]
    end: uint32 = offset + 1 + (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0)
    out[0] = 0
    while offset < end:
        out[0] = out[0] << 8 | text[offset]
        offset += 1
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


@cython.cfunc
def _seek(cursor: TermCursor, view: View, part: uint32, key: bytes) -> cython.int:
    cursor.open(view.parts[part].dictionary)
    return cursor.seek(cython.cast(Bytes, cython.cast(cython.p_char, key)), len(key))


@cython.cfunc
@cython.inline
def _starts_with(cursor: TermCursor, prefix: bytes) -> cython.bint:
    size: cython.size_t = len(prefix)
    return (
        cursor.valid
        and cursor.size >= size
        and not memcmp(cursor.key, cython.cast(cython.p_char, prefix), size)
    )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_annotated(cursor: TermCursor) -> cython.bint:
    """Whether the key ends in a form's shared length or a camelCase word's width."""
    return cursor.size > 2 and cursor.key[cursor.size - 2] == 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_word(cursor: TermCursor) -> cython.bint:
    return cursor.key[0] == tokens.FORMS or not _is_annotated(cursor)
