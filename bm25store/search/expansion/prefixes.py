"""Walks the dictionaries for the words that have a prefix.

A word is indexed as a term if it is its own stem, and otherwise as a form too (tokens.py).
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis import tokens
from cython.cimports.bm25store.index.codec.bitsets import Bitset
from cython.cimports.bm25store.index.codec.postings import Cursor
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor
from cython.cimports.bm25store.index.term_union import TermUnion
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.search.expansion.merged_postings import MergedPostings
from cython.cimports.bm25store.search.matching.match_sets import remove_dead
from cython.cimports.bm25store.search.ranking.formula import Weights
from cython.cimports.bm25store.search.ranking.top_heap import TopHeap
from cython.cimports.bm25store.support.native import Bytes, Floats, uint32
from cython.cimports.libc.string import memcmp

from bm25store.analysis.tokens import FORM_PREFIX, TERM_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap


def add_completions(merged: MergedPostings, prefix: bytes) -> None:
    """Add, once, each occurrence of a word whose key or form has this key's text as a prefix."""
    _complete(merged.view, prefix, merged, None, merged.weights)


def with_completion(view: View, prefix: bytes, weights: Weights) -> BitMap:
    """The live documents that have such a word in a field with a weight."""
    bitset: Bitset = Bitset(view.size)
    _complete(view, prefix, None, bitset, weights)
    remove_dead(view, bitset)
    return bitset.bitmap()


@cython.cfunc
def _complete(
    view: View,
    prefix: bytes,
    merged: MergedPostings | None,
    bitset: Bitset | None,
    weights: Weights,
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
            seek(terms, view, part, start)
            while _starts_with(terms, start):
                # A form whose stem has the prefix too is counted there.
                is_form: cython.bint = terms.key[0] == tokens.FORMS
                counts: cython.bint = (
                    terms.key[terms.size - 1] < len(start) - 1 if is_form else is_word(terms)
                )
                if counts and merged is not None:
                    merged.add_list(part, cython.address(terms.list), 1)
                elif counts:
                    cursor.open(cython.address(terms.list))
                    bitset.add_list(cursor, view.parts[part].base, scope)
                terms.advance()
    return 0


def common_completions(view: View, prefix: bytes, count: uint32) -> list[bytes]:
    """The `count` commonest terms and forms whose text has the prefix, deleted documents too."""
    best: TopHeap = TopHeap(min(count, sum([info.keys for info in view.manifest.segments])))
    keys: list = []
    part: uint32
    start: bytes
    for start in (TERM_PREFIX + prefix, FORM_PREFIX + prefix):
        merged: TermUnion = TermUnion(view, 0, start)
        while merged.advance() and _starts_with(merged.cursor(merged.holding[0]), start):
            documents: uint32 = 0
            for part in merged.holding[: merged.holders]:
                documents += merged.cursor(part).list.count
            if documents > best.threshold and is_word(merged.cursor(merged.holding[0])):
                best.offer(documents, len(keys))
                keys.append(merged.cursor(merged.holding[0]).current())
    return [keys[index] for index, _ in best.ranking()]


def text_of(key: bytes) -> bytes:
    return key[1:-2] if key[:1] == FORM_PREFIX else key[1:]


def seek(cursor: TermCursor, view: View, part: uint32, key: bytes) -> cython.int:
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


def is_annotated(cursor: TermCursor) -> cython.bint:
    """Whether the key ends in a form's shared length or a camelCase word's width."""
    return cursor.size > 2 and cursor.key[cursor.size - 2] == 0


def is_word(cursor: TermCursor) -> cython.bint:
    return cursor.key[0] == tokens.FORMS or not is_annotated(cursor)
