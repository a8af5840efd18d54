"""Tokens as Python objects, and the dictionary keys that they are indexed under.

t term                  a stem, number, character, pair or emoji, with positions
t term 0x00 width       a camelCase word again, telling a phrase how many positions it covers
c compound              a whole compound
f form 0x00 shared      a word that differs from its stem, which shares its first bytes
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis import scanner, tokens
from cython.cimports.bm25store.analysis.scanner import Scanner, Sink, Span

WORD_KIND = scanner.WORD
CAMEL_KIND = scanner.CAMEL
SUFFIXED_KIND = scanner.SUFFIXED
COMPOUND_KIND = scanner.COMPOUND
HAN_KIND = scanner.HAN_CHARACTER
CHARACTER_KIND = scanner.CHARACTER
PAIR_KIND = scanner.PAIR

TERM_PREFIX = bytes([tokens.TERMS])
COMPOUND_PREFIX = bytes([tokens.COMPOUNDS])
FORM_PREFIX = bytes([tokens.FORMS])
SPARSE_PREFIX = bytes([tokens.SPARSE])
VALUE_PREFIX = bytes([tokens.VALUES])
# A prefix of a shortened token can be compared only this far.
LONGEST_PREFIX = scanner.KEPT_OF_LONG - 3


@cython.final
@cython.freelist(64)
@cython.cclass
class Token:
    """`form` is the folded text, in UTF-8; `start` and `end` index the original string."""

    def __repr__(self) -> str:
        return f"Token({self.key!r}, {self.start}:{self.end}, position={self.position})"

    @property
    def takes_position(self) -> bool:
        return self.kind in (scanner.WORD, scanner.HAN_CHARACTER, scanner.CHARACTER)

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
    return b"%b%b\0%c" % (FORM_PREFIX, form, shared)


def width_key(key: bytes, width: cython.Py_ssize_t) -> bytes:
    return b"%b\0%c" % (key, min(width, 127))


@cython.final
@cython.cclass
class _Collector(Sink):
    found: list
    _stem: object
    _wanted: object
    _keys: dict  # form -> key, or None if it is not wanted
    _position: cython.Py_ssize_t

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def take(self, span: cython.pointer[Span]) -> cython.int:
        form: bytes = cython.cast(cython.p_char, span.text)[: span.size]
        key = self._keys.get(form, self)
        if key is self:
            prefix = COMPOUND_PREFIX if span.kind == scanner.COMPOUND else TERM_PREFIX
            key = prefix + (self._stem(form) if span.stems else form)
            if self._wanted is not None and not self._wanted(form, key):
                key = None
            self._keys[form] = key
        if key is not None:
            self.found.append(
                _token(
                    span.kind,
                    span.stems,
                    form,
                    key,
                    span.start,
                    span.end,
                    self._position,
                    span.width,
                )
            )
        if span.kind in (scanner.WORD, scanner.HAN_CHARACTER, scanner.CHARACTER):
            self._position += 1
        return 0


def scan(text: str, stem: object, wanted: object = None) -> list[Token]:
    """The standard tokens of a text, or only those for which `wanted(form, key)` holds."""
    collector: _Collector = _Collector.__new__(_Collector)
    collector.found, collector._keys = [], {}
    collector._stem, collector._wanted = stem, wanted
    cython.cast(Scanner, Scanner.__new__(Scanner)).scan(text, collector)
    return collector.found
