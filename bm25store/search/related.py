"""Queries made from documents: keywords, similar documents, and feedback (RM3)."""

from __future__ import annotations

from operator import itemgetter

import cython
from cython.cimports.bm25store.analysis import scanner
from cython.cimports.bm25store.analysis.query_terms import QueryAnalyzer, QueryTerm
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.search.planning.plan import Plan
from cython.cimports.bm25store.search.searcher import Searcher

from bm25store.analysis.pieces import counted_pieces
from bm25store.schema.validation import field_text
from bm25store.search.matching.match_sets import intersection
from bm25store.search.ranking.scorers import TfIdf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Word = tuple[bytes, ...]  # its keys: a stem, or a Chinese word's pairs

_SIMILAR_WORDS = 25
_FEEDBACK_DOCUMENTS = 10
_FEEDBACK_WORDS = 20
# What the added words weigh together, for each unit that the query's own do.
_FEEDBACK_WEIGHT = 0.7
# RM3 weighs a hit by the query's likelihood, which falls far faster than a BM25 score does.
_SHARPNESS = 6
# A word in more than this share of a large store says nothing of a topic.
_COMMON = 0.5
_LARGE = 40


@cython.final
@cython.no_gc
@cython.cclass
class _Use:
    """A word in one document. Its `share` is its weighted tf over the length in words."""

    written: str  # as it first is
    share: cython.double


def keywords(searcher: Searcher, number: int) -> list[tuple[Word, str, float]]:
    """The document's words of highest TF-IDF, each as it is first written."""
    view: View = searcher.view
    idf = TfIdf().idf
    scored: list = []
    use: _Use
    for word, use in _uses(searcher, number).items():
        scored.append((word, use.written, use.share * idf(_df(view, word), view.documents)))
    return sorted(scored, key=itemgetter(2), reverse=True)


def similar_plan(searcher: Searcher, number: int) -> Plan:
    plan: Plan = searcher.blank_plan(searcher.formula.scorer)
    room = _SIMILAR_WORDS
    for word, _, _ in keywords(searcher, number):
        if room and _df(searcher.view, word) > 1:
            _add_word(plan, word, 1)
            room -= 1
    return plan


def add_feedback(searcher: Searcher, plan: Plan) -> None:
    """Add the words most probable in the best hits."""
    relevance: dict = {}
    best = searcher.rank(plan, _FEEDBACK_DOCUMENTS)
    use: _Use
    for number, score in best:
        likelihood: cython.double = score and (score / best[0][1]) ** _SHARPNESS
        for word, use in _uses(searcher, number).items():
            relevance[word] = relevance.get(word, 0) + likelihood * use.share
    most = _COMMON * max(searcher.view.documents, _LARGE)
    chosen: dict = {}
    for word, probability in sorted(relevance.items(), key=itemgetter(1), reverse=True):
        if len(chosen) < _FEEDBACK_WORDS and probability and _df(searcher.view, word) <= most:
            chosen[word] = probability
    own = sum([term.weight for term in plan.terms.values() if term.postings.documents])
    total = sum(chosen.values())
    for word, probability in chosen.items():
        _add_word(plan, word, _FEEDBACK_WEIGHT * own * probability / total)


@cython.cfunc
def _add_word(plan: Plan, word: tuple, weight: cython.double) -> cython.int:
    for key in word:
        plan.score(key, plan.view.postings(key), weight / len(word), None).strong = True
        plan.highlighter.keys.append((key, None))
    return 0


@cython.cfunc
def _uses(searcher: Searcher, number: cython.uint) -> dict:
    """By word, with stop words left out."""
    document: dict = searcher.view.record(number).document()
    uses: dict = {}
    length: cython.double = 0
    weight: cython.double
    use: _Use
    for field, weight in searcher.view.settings.fields.items():
        text: str = field_text(document.get(field))
        for pieces in counted_pieces(text, searcher.analysis.analyzer) if text else ():
            length += _add_uses(uses, searcher.analysis, pieces, weight)
    for use in uses.values():
        use.share /= length
    return uses


@cython.cfunc
def _add_uses(
    uses: dict, analysis: QueryAnalyzer, pieces: Any, weight: cython.double
) -> cython.double:
    """Add the words of some counted pieces of text, and return their weighted number."""
    text: str = " ".join(pieces)
    remaining = iter(pieces.items())
    piece_end: cython.Py_ssize_t = -1
    times: cython.double = 0
    length: cython.double = 0
    start: cython.Py_ssize_t
    end: cython.Py_ssize_t
    for (start, end), word in _words(analysis.terms(text, False)).items():
        while start > piece_end:
            piece, times = next(remaining)
            piece_end += len(piece) + 1
        length += weight * times
        if word:
            use: _Use = uses.get(word)
            if use is None:
                use = uses[word] = _Use.__new__(_Use)
                use.written = text[start:end]
            use.share += weight * times
    return length


@cython.cfunc
def _words(terms: list) -> dict:
    """Each word's keys, by its start and end. A stop word has none."""
    words: dict = {}
    term: QueryTerm
    for term in terms:
        if term.token.kind != scanner.COMPOUND and (term.strong or term.stop):
            span: tuple = (term.start, term.end)
            words[span] = words.get(span, ()) + (() if term.stop else (term.token.key,))
    return words


@cython.cfunc
def _df(view: View, word: tuple) -> cython.Py_ssize_t:
    if len(word) == 1:
        return max(view.postings(word[0]).documents, 1)
    return max(len(intersection(view, [view.postings(key) for key in word], None)), 1)
