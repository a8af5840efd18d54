"""A query's text as units, which terms, phrases and synonyms are all made from."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis import scanner
from cython.cimports.bm25store.analysis.tokens import Token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.analysis.analyzers import Analyzer


@cython.final
@cython.no_gc
@cython.freelist(64)
@cython.cclass
class Unit:
    """A token that is inside no other, with those inside it or the pair that it starts."""

    if TYPE_CHECKING:
        inner: list[Unit]
        pair: Token | None


@cython.ccall
def units_of(tokens: list) -> list:
    units: list = []
    pair: Token = None
    index: cython.Py_ssize_t = 0
    while index < len(tokens):
        token: Token = tokens[index]
        index += 1
        if token.kind == scanner.PAIR:
            pair = token
            continue
        unit: Unit = Unit.__new__(Unit)
        unit.token, unit.pair, pair = token, pair, None
        if token.kind in (scanner.CAMEL, scanner.SUFFIXED, scanner.COMPOUND):
            first: cython.Py_ssize_t = index
            while index < len(tokens) and cython.cast(Token, tokens[index]).start < token.end:
                index += 1
            unit.inner = units_of(tokens[first:index])
        units.append(unit)
    return units


@cython.cclass
class Splitter:
    """Splits text into units, and a run of units into words."""

    if TYPE_CHECKING:
        analyzer: Analyzer

    def units(self, text: Any) -> list:
        return units_of(self.analyzer.tokens(text))

    def words_in(self, run: list) -> list:
        """Split a run's units: Han by jieba, and any other script where it begins and ends."""
        words: list = []
        first: cython.Py_ssize_t = 0
        end: cython.Py_ssize_t
        for end in range(1, len(run) + 1):
            kind: cython.int = cython.cast(Unit, run[first]).token.kind
            if end < len(run) and cython.cast(Unit, run[end]).token.kind == kind:
                continue
            if kind == scanner.HAN_CHARACTER and end - first > 2:
                # Only the analyzers that can `cut` give tokens of this kind.
                for word in self.analyzer.cut(joined(run[first:end]).decode()):  # type: ignore[attr-defined]
                    words.append(run[first : first + len(word)])
                    first += len(word)
            else:
                words.append(run[first:end])
            first = end
        return words


def joined(units: list) -> bytes:
    return b"".join([cython.cast(Unit, unit).token.form for unit in units])
