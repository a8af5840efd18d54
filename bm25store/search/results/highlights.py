"""What a query highlights. It holds nothing of the store, so a hit can outlive both."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis.query_terms import QueryAnalyzer
from cython.cimports.bm25store.analysis.tokens import Choice, Token, width_key

from bm25store.analysis.tokens import TERM_PREFIX
from bm25store.search.ranking.phrases import PhraseMatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.analysis.phrase_spellings import Spelling

    Scoped = tuple[bytes, str | None]
    Mark = tuple[int, int, bytes]  # start, end, and what was found there


def new_highlighter(analysis: QueryAnalyzer) -> Highlighter:
    highlighter: Highlighter = Highlighter.__new__(Highlighter)
    highlighter.analysis = analysis
    highlighter.keys, highlighter.words = [], []
    highlighter.prefixes, highlighter.phrases = [], []
    return highlighter


@cython.final
@cython.no_gc
@cython.freelist(8)
@cython.cclass
class Highlighter:
    if TYPE_CHECKING:
        keys: list[Scoped]
        words: list[Scoped]
        prefixes: list[Scoped]
        phrases: list[tuple[tuple[Spelling, int], str | None]]

    def find(self, text: Any, field: Any) -> list[Mark]:
        """In order, and not overlapping."""
        if self._finders is None:
            self._finders = {}
        finder: _Finder = self._finders.get(field)
        if finder is None:
            finder = self._finders[field] = _Finder(self, field)
        tokens: list = self.analysis.analyzer.tokens(text, finder)
        marks: list = []
        token: Token
        for token in finder.in_context(tokens) if finder.phrases else tokens:
            if token.end > token.start:
                marks.append((token.start, token.end, token.key))
        marks.sort()
        return _merged(marks)


@cython.final
@cython.cclass
class _Finder(Choice):
    """What applies to one field, made once for all of a query's hits."""

    phrases: list
    _keys: set
    _words: set
    _prefixes: tuple
    _in_phrases: set

    def __init__(self, highlighter: Highlighter, field: Any) -> None:
        self._keys = set(_applying(highlighter.keys, field))
        self._words = set(_applying(highlighter.words, field))
        self._prefixes = tuple(_applying(highlighter.prefixes, field))
        self.phrases = _applying(highlighter.phrases, field)
        self._in_phrases = {
            key.partition(b"\0")[0] for spelling, _ in self.phrases for key, _ in spelling
        }
        if not highlighter.analysis.analyzer.keeps_starts:
            self.allow(b"")
        for text in [key[1:] for key in (*self._keys, *self._prefixes, *self._in_phrases)]:
            self._allow_forms_of(text)
        for text in self._words:
            self._allow_forms_of(text)

    @cython.cfunc
    def _allow_forms_of(self, stem: bytes) -> cython.int:
        # English stemmers change a second letter only in the likes of dying, die.
        self.allow(stem[:1] if len(stem) <= 3 and stem[1:2] in (b"i", b"e") else stem)
        return 0

    @cython.ccall
    @cython.exceptval(-1, check=False)
    def accepts(self, form: bytes, key: bytes) -> cython.bint:
        if self.marks_alone(form, key):
            return True
        return len(self._in_phrases) and (
            key in self._in_phrases or TERM_PREFIX + form in self._in_phrases
        )

    @cython.cfunc
    def in_context(self, tokens: list) -> list:
        """Without the words of a phrase that are not in one."""
        alone = [token for token in tokens if self.marks_alone(token.form, token.key)]
        return alone + _in_phrases(tokens, self.phrases)

    @cython.cfunc
    def marks_alone(self, form: bytes, key: bytes) -> cython.bint:
        if key in self._keys or (self._words and (form in self._words or key[1:] in self._words)):
            return True
        return len(self._prefixes) and (
            key.startswith(self._prefixes) or (key[:1] + form).startswith(self._prefixes)
        )


@cython.cfunc
def _applying(scoped: list, field: Any) -> list:
    return [item for item, scope in scoped if scope is None or field == scope]


@cython.cfunc
def _in_phrases(tokens: list, phrases: list) -> list:
    places: dict = {}  # key -> position -> token
    token: Token
    for token in tokens:
        places.setdefault(token.key, {})[token.position] = token
        if token.width > 1:
            key = width_key(TERM_PREFIX + token.form, token.width)
            places.setdefault(key, {})[token.position] = token
    found: list = []
    for spelling, slop in phrases:
        if spelling[0][0] not in places:  # as for most of a large group of synonyms
            continue
        matcher = PhraseMatcher(spelling, slop)
        for positions in matcher.locate([list(places.get(key, ())) for key in matcher.keys]):
            found += [places[key][at] for (key, _), at in zip(spelling, positions, strict=True)]
    return found


@cython.cfunc
def _merged(marks: list) -> list:
    merged: list = []
    reach: cython.Py_ssize_t = -1
    mark: tuple
    for mark in marks:
        end: cython.Py_ssize_t = mark[1]
        if mark[0] >= reach:
            merged.append(mark)
        elif end > reach:
            merged[-1] = (merged[-1][0], end, merged[-1][2])
        reach = max(reach, end)
    return merged
