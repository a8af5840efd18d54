"""Walks the dictionaries for the words that have a prefix.

A word is indexed as a term if it is its own stem, and otherwise as a form too (tokens.py).
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis import tokens
from cython.cimports.bm25store.index.key_merge import KeyMerge
from cython.cimports.bm25store.index.masks import Mask
from cython.cimports.bm25store.index.postings import Cursor
from cython.cimports.bm25store.index.terms import TermCursor
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.native import Bytes, Floats, uint32
from cython.cimports.bm25store.search.best import Best
from cython.cimports.bm25store.search.blends import Blend
from cython.cimports.bm25store.search.scoring import Weights
from cython.cimports.bm25store.search.sets import remove_dead
from cython.cimports.libc.string import memcmp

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
            seek(terms, view, part, start)
            while _starts_with(terms, start):
                # A form whose stem has the prefix too is counted there.
                is_form: cython.bint = terms.key[0] == tokens.FORMS
                counts: cython.bint = (
                    terms.key[terms.size - 1] < len(start) - 1 if is_form else is_word(terms)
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
