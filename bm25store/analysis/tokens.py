"""Tokens as Python objects, and the dictionary keys that they are indexed under.

t term                  a stem, number, character, pair or emoji, with positions
t term 0x00 width       a camelCase word again, telling a phrase how many positions it covers
c compound              a whole compound
f form 0x00 shared      a word that differs from its stem, which shares its first bytes
"""

from __future__ import annotations

from _thread import _local

import cython
from cython.cimports.bm25store.analysis import scanner, tokens
from cython.cimports.bm25store.analysis.scanner import Scanner, Sink, Span
from cython.cimports.bm25store.support.native import Bytes, uint32, uint64
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.string import memcpy

from bm25store.analysis.stemming import stemmer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.analysis.stemming import Stem

CAMEL_KIND = scanner.CAMEL
COMPOUND_KIND = scanner.COMPOUND
HAN_KIND = scanner.HAN_CHARACTER
PAIR_KIND = scanner.PAIR
SUFFIXED_KIND = scanner.SUFFIXED

TERM_PREFIX = bytes([tokens.TERMS])
FORM_PREFIX = bytes([tokens.FORMS])
SPARSE_PREFIX = bytes([tokens.SPARSE])
# A prefix of a shortened token can be compared only this far.
LONGEST_PREFIX = scanner.KEPT_OF_LONG - 3

_REMEMBERED_WORDS = cython.declare(cython.Py_ssize_t, 30_000)
# Scanners are kept for the next text, unless a long one has made them large.
_idle_scanners = cython.declare(list, [])
_LONGEST_FOR_REUSE = cython.declare(cython.Py_ssize_t, 20_000)


@cython.final
@cython.freelist(64)
@cython.cclass
class Token:
    """`form` is the folded text, in UTF-8; `start` and `end` index the original string."""

    def __repr__(self) -> str:
        return f"Token({self.key!r}, {self.start}:{self.end}, position={self.position})"

    @property
    def takes_position(self) -> bool:
        return scanner.POSITIONED >> self.kind & 1 != 0

    def moved(self, position: int) -> Token:
        return _token(
            self.kind, self.stems, self.form, self.key, self.start, self.end, position, self.width
        )


def literal(form: bytes, start: int, end: int, position: int) -> Token:
    """A word exactly as an analyzer gave it."""
    form = scanner.shortened(form)
    return _token(scanner.WORD, False, form, TERM_PREFIX + form, start, end, position, 1)


@cython.cfunc
def _token(
    kind: cython.int,
    stems: cython.bint,
    form: bytes,
    key: bytes,
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    position: cython.Py_ssize_t,
    width: cython.Py_ssize_t,
) -> Token:
    token: Token = Token.__new__(Token)
    token.kind, token.stems, token.form, token.key = kind, stems, form, key
    token.start, token.end, token.position, token.width = start, end, position, width
    return token


def form_key(form: bytes, stem: bytes) -> bytes:
    shared: cython.Py_ssize_t = 0
    while shared < min(len(form), len(stem)) and form[shared] == stem[shared]:
        shared += 1
    return _annotated(FORM_PREFIX + form, shared)


def width_key(key: bytes, width: cython.Py_ssize_t) -> bytes:
    return _annotated(key, min(width, 127))


@cython.cfunc
def _annotated(key: bytes, number: cython.uchar) -> bytes:
    suffix = cython.declare(cython.char[2], [0, number])
    return key + suffix[:2]


@cython.cclass
class Choice:
    """Which tokens to keep. Most are ruled out by their start, before they are even stemmed."""

    def allow(self, start: bytes) -> cython.int:
        """Consider the tokens whose first two bytes, or as many as it has, are those of `start`."""
        if len(start) >= 2:
            self._seconds[start[0]] |= _bit_for(start[1])
            return 0
        first: cython.uint
        for first in range(256):
            if not start or first == start[0]:
                self._seconds[first] = ~cython.cast(uint64, 0)
        return 0

    def may_accept(self, text: Bytes, size: uint32) -> cython.bint:
        return self._seconds[text[0]] != 0 and (
            size < 2 or self._seconds[text[0]] & _bit_for(text[1]) != 0
        )

    def accepts(self, form: bytes, key: bytes) -> cython.bint:
        raise NotImplementedError


@cython.final
@cython.cclass
class Only(Choice):
    """The tokens of one form."""

    _form: bytes

    def __init__(self, form: bytes) -> None:
        self._form = form
        self.allow(form)

    @cython.ccall
    @cython.exceptval(-1, check=False)
    def accepts(self, form: bytes, key: bytes) -> cython.bint:
        return form == self._form


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _bit_for(byte: cython.uchar) -> uint64:
    return cython.cast(uint64, 1) << (byte & 63)


@cython.final
@cython.cclass
class Tokenizer:
    """Gives the standard tokens in one language. Threads may share it."""

    _language: Any
    _thread: Any
    _stemmed: dict  # the keys of recent words, by form

    def __init__(self, language: Any) -> None:
        self._language, self._thread, self._stemmed = language, _local(), {}

    def stemmer(self) -> Stem:
        """For this thread alone."""
        if not hasattr(self._thread, "stem"):
            self._thread.stem = stemmer(self._language)
        return self._thread.stem

    def tokens(self, text: Any, choice: Choice | None = None) -> list[Token]:
        """All of a text's tokens, or only the chosen."""
        collector: _Collector = _Collector.__new__(_Collector)
        collector.found, collector._tokenizer, collector._choice = [], self, choice
        exact: str = text if type(text) is str else str.__str__(text)
        reader: Scanner = _idle_scanners.pop() if _idle_scanners else Scanner()
        reader.scan(exact, collector)
        if len(exact) <= _LONGEST_FOR_REUSE:
            _idle_scanners.append(reader)
        return collector.found

    @cython.cfunc
    def key_of(self, form: bytes, span: cython.pointer[Span]) -> bytes:
        if not span.stems:
            return _prefixed(
                tokens.COMPOUNDS if span.kind == scanner.COMPOUND else tokens.TERMS, form
            )
        key: bytes = self._stemmed.get(form)
        if key is None:
            if len(self._stemmed) >= _REMEMBERED_WORDS:
                self._stemmed.clear()
            key = self._stemmed[form] = _prefixed(tokens.TERMS, self.stemmer()(form) or form)
        return key


@cython.cfunc
def _prefixed(namespace: cython.char, text: bytes) -> bytes:
    key: bytes = PyBytes_FromStringAndSize(cython.NULL, 1 + len(text))
    out: cython.p_char = key
    out[0] = namespace
    memcpy(out + 1, cython.cast(cython.p_char, text), len(text))
    return key


@cython.final
@cython.cclass
class _Collector(Sink):
    found: list
    _tokenizer: Tokenizer
    _choice: Choice
    _position: cython.Py_ssize_t

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def take(self, span: cython.pointer[Span]) -> cython.int:
        position: cython.Py_ssize_t = self._position
        self._position += scanner.POSITIONED >> span.kind & 1
        if self._choice is not None and not self._choice.may_accept(span.text, span.size):
            return 0
        form: bytes = cython.cast(cython.p_char, span.text)[: span.size]
        key: bytes = self._tokenizer.key_of(form, span)
        if self._choice is None or self._choice.accepts(form, key):
            self.found.append(
                _token(span.kind, span.stems, form, key, span.start, span.end, position, span.width)
            )
        return 0
