"""A query's text as weighted terms. Every term is indexed; here each is judged.

A *strong* term makes a document match. A *weak* one only adds to the score of a match.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis import scanner
from cython.cimports.bm25store.analysis.tokens import Token
from cython.cimports.bm25store.analysis.units import Splitter, Unit, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.analysis.analyzers import Analyzer
    from bm25store.analysis.synonyms import Group

# Chosen by nDCG on Chinese and English collections together.
_WORD_AMONG_CHINESE = 1.5
_PAIR_IN_WORD = 0.5
_CHARACTER_IN_WORD = 0.7
_PAIR_ACROSS_WORDS = 0.25
_STOP_WORD = 0.1


@cython.final
@cython.no_gc
@cython.freelist(64)
@cython.cclass
class QueryTerm:
    """A term to look for, and what it counts for."""

    if TYPE_CHECKING:
        parts: list[QueryTerm] | None
        synonyms: list[Group] | None


@cython.final
@cython.cclass
class QueryAnalyzer(Splitter):
    def __init__(self, analyzer: Analyzer, settings: Any) -> None:
        self.analyzer, self.settings = analyzer, settings
        if settings.stop_words is None:
            self._stop_words = frozenset(map(str.encode, analyzer.default_stop_words()))
        else:
            self._stop_words = frozenset([joined(self.units(word)) for word in settings.stop_words])
        if settings.synonyms:
            from bm25store.analysis.synonyms import Synonyms

            self._synonyms = Synonyms(settings.synonyms, self)

    def terms(self, text: Any, synonyms: cython.bint = True) -> list[QueryTerm]:
        return self.terms_of(self.units(text), synonyms)

    def terms_of(self, units: list, synonyms: cython.bint) -> list[QueryTerm]:
        """In the order of the text. If there are only stop words, they count as other words do."""
        weight: cython.double = 1
        unit: Unit
        for unit in units:
            if unit.token.kind == scanner.HAN_CHARACTER:
                weight = _WORD_AMONG_CHINESE
        terms: list = []
        plain: cython.Py_ssize_t = 0  # the first unit not yet turned into terms
        if synonyms and self._synonyms is not None:
            for first, end, groups in self._synonyms.find(units):
                self._add_units(units[plain:first], weight, terms)
                term: QueryTerm = _term(units[first].token, weight, True)
                term.end, term.synonyms = units[end - 1].token.end, groups
                terms.append(term)
                plain = end
        self._add_units(units[plain:] if plain else units, weight, terms)
        _weaken_stop_words(terms)
        return terms

    def is_stop_word(self, units: list) -> cython.bint:
        return len(self._stop_words) and joined(units) in self._stop_words

    def _add_units(self, units: list, weight: cython.double, terms: list) -> cython.int:
        index: cython.Py_ssize_t = 0
        while index < len(units):
            unit: Unit = units[index]
            index += 1
            if unit.token.kind in (scanner.HAN_CHARACTER, scanner.CHARACTER):
                first: cython.Py_ssize_t = index - 1
                while index < len(units) and cython.cast(Unit, units[index - 1]).pair is not None:
                    index += 1
                self._add_run(units[first:index], terms)
            else:
                self._add_word(unit, weight, terms)
        return 0

    def _add_word(self, unit: Unit, weight: cython.double, terms: list) -> cython.int:
        term: QueryTerm = _term(unit.token, weight, True)
        term.stop = unit.token.form in self._stop_words
        terms.append(term)
        if unit.inner is None:
            return 0
        parts: list = []
        part: QueryTerm
        for inner in unit.inner:
            self._add_word(inner, weight, parts)
        for part in parts:
            part.stop |= term.stop
        if unit.token.kind == scanner.CAMEL:
            term.parts = parts
            for part in parts:  # together they count for less than the word itself
                part.weight /= 2 * len(parts)
        else:
            term.required = False  # wherever it is, its parts are
            terms += parts
        return 0

    def _add_run(self, run: list, terms: list) -> cython.int:
        """A run of an unspaced script gives its characters and pairs, weighted by its words."""
        words: list = self.words_in(run)
        word: list
        unit: Unit
        for word in words:
            stop: cython.bint = self.is_stop_word(word)
            last: Unit = word[-1]
            # A lone kana among Chinese characters is a particle or an ending, not a word.
            whole: cython.bint = len(word) == 1 and (
                last.token.kind == scanner.HAN_CHARACTER or len(run) == 1
            )
            added: list = []
            for unit in word:
                added.append(_term(unit.token, 1 if whole else _CHARACTER_IN_WORD, whole))
                if unit is not last:
                    added.append(_term(unit.pair, _PAIR_IN_WORD, True))
            term: QueryTerm
            for term in added:
                term.stop, term.start, term.end = stop, word[0].token.start, last.token.end
            terms += added
            if word is not words[-1]:
                terms.append(_term(last.pair, _PAIR_ACROSS_WORDS, False))
        return 0


@cython.cfunc
def _term(token: Token, weight: cython.double, strong: cython.bint) -> QueryTerm:
    term: QueryTerm = QueryTerm.__new__(QueryTerm)
    term.token, term.weight, term.start, term.end = token, weight, token.start, token.end
    term.strong = term.required = strong
    return term


@cython.cfunc
def _weaken_stop_words(terms: list) -> cython.int:
    others: cython.bint = False
    term: QueryTerm
    part: QueryTerm
    for term in terms:
        others |= term.strong and not term.stop
    compound_end: cython.Py_ssize_t = 0
    for term in terms:
        if term.token.kind == scanner.COMPOUND and not term.stop:
            compound_end = term.end
        if term.stop:
            term.weight *= _STOP_WORD
            term.strong &= not others
            term.required &= not others or term.start < compound_end
        for part in term.parts or ():
            if part.stop:
                part.weight *= _STOP_WORD
    return 0
