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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.analysis.stemming import Stem

CAMEL_KIND = scanner.CAMEL
COMPOUND_KIND = scanner.COMPOUND
HAN_KIND = scanner.HAN_CHARACTER
PAIR_KIND = scanner.PAIR

TERM_PREFIX = bytes([tokens.TERMS])
COMPOUND_PREFIX = bytes([tokens.COMPOUNDS])
FORM_PREFIX = bytes([tokens.FORMS])
SPARSE_PREFIX = bytes([tokens.SPARSE])
# A prefix of a shortened token can be compared only this far.
LONGEST_PREFIX = scanner.KEPT_OF_LONG - 3


@cython.final
@cython.freelist(64)
@cython.cclass
class Token:
    """`form` is the folded text, in UTF-8; `start` and `end` index the original string."""

    if TYPE_CHECKING:
        kind: int
        stems: bool
        form: bytes
        key: bytes
        start: int
        end: int
        position: int
        width: int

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
    return _annotated(FORM_PREFIX + form, shared)


def width_key(key: bytes, width: cython.Py_ssize_t) -> bytes:
    return _annotated(key, min(width, 127))


@cython.cfunc
def _annotated(key: bytes, number: cython.uchar) -> bytes:
    suffix = cython.declare(cython.char[2], [0, number])
    return key + suffix[:2]


@cython.final
@cython.cclass
class Choice:
    """Which tokens to keep: those whose form and key `accepts` takes. It remembers its verdicts.

    If `initials` is given, it accepts only keys whose text starts with one of those bytes.
    """

    accepts = cython.declare(object, visibility="readonly")
    _keys: dict  # form -> key, or None if it is not accepted
    _initials: cython.bint[256]

    def __init__(self, accepts: Any, initials: Any) -> None:
        self.accepts, self._keys = accepts, {}
        for initial in range(256) if initials is None else initials:
            self._initials[initial] = True


@cython.final
@cython.cclass
class _Collector(Sink):
    found: list
    _stem: Any
    _choice: Choice
    _position: cython.Py_ssize_t

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def take(self, span: cython.pointer[Span]) -> cython.int:
        position: cython.Py_ssize_t = self._position
        self._position += span.kind in (scanner.WORD, scanner.HAN_CHARACTER, scanner.CHARACTER)
        if self._choice is not None and not self._choice._initials[span.text[0]]:
            return 0
        form: bytes = cython.cast(cython.p_char, span.text)[: span.size]
        key = self if self._choice is None else self._choice._keys.get(form, self)
        if key is self:
            prefix = COMPOUND_PREFIX if span.kind == scanner.COMPOUND else TERM_PREFIX
            key = prefix + ((self._stem(form) or form) if span.stems else form)
            if self._choice is not None:
                key = self._choice._keys[form] = key if self._choice.accepts(form, key) else None
        if key is not None:
            self.found.append(
                _token(span.kind, span.stems, form, key, span.start, span.end, position, span.width)
            )
        return 0


def scan(text: Any, stem: Stem, choice: Choice | None = None) -> list[Token]:
    """The standard tokens of a text, or only the chosen."""
    collector: _Collector = _Collector.__new__(_Collector)
    collector.found, collector._stem, collector._choice = [], stem, choice
    exact: str = text if type(text) is str else str.__str__(text)
    cython.cast(Scanner, Scanner.__new__(Scanner)).scan(exact, collector)
    return collector.found
