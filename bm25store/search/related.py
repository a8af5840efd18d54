"""Queries made from documents: keywords, similar documents, and feedback (RM3)."""

from __future__ import annotations

from collections import Counter

from bm25store.analysis.tokens import COMPOUND_KIND
from bm25store.index.rules import field_text
from bm25store.search.conditions import AllOf, Has
from bm25store.search.scorers import TfIdf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.search.plan import Plan
    from bm25store.search.searcher import Searcher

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


def keywords(searcher: Searcher, number: int) -> list[tuple[Word, str, float]]:
    """The document's words of highest TF-IDF, each as it is first written."""
    view = searcher.view
    shares, written = _word_shares(searcher, number)
    idf = TfIdf().idf
    scored = [
        (word, written[word], share * idf(_df(searcher, word), view.documents))
        for word, share in shares.items()
    ]
    return sorted(scored, key=lambda entry: -entry[2])


def similar_plan(searcher: Searcher, number: int) -> Plan:
    plan = searcher.blank_plan(searcher.formula.scorer)
    ranked = keywords(searcher, number)
    shared = (word for word, _, _ in ranked if _df(searcher, word) > 1)
    for word, _ in zip(shared, range(_SIMILAR_WORDS), strict=False):
        _add_word(plan, word, 1)
    return plan


def add_feedback(searcher: Searcher, plan: Plan) -> None:
    """Add the words most probable in the best hits."""
    relevance: Counter[Word] = Counter()
    best = searcher.rank(plan, _FEEDBACK_DOCUMENTS)
    for number, score in best:
        likelihood = score and (score / best[0][1]) ** _SHARPNESS
        for word, share in _word_shares(searcher, number)[0].items():
            relevance[word] += likelihood * share  # type: ignore[assignment]
    most = max(_COMMON * searcher.view.documents, _COMMON * _LARGE)
    telling = (
        pair for pair in relevance.most_common() if pair[1] and _df(searcher, pair[0]) <= most
    )
    chosen = [pair for pair, _ in zip(telling, range(_FEEDBACK_WORDS), strict=False)]
    own = sum(term.weight for term in plan.terms.values() if term.postings.documents)
    for word, probability in chosen:
        _add_word(plan, word, _FEEDBACK_WEIGHT * own * probability / sum(p for _, p in chosen))


def _add_word(plan: Plan, word: Word, weight: float) -> None:
    for key in word:
        plan.score(key, plan.view.postings(key), weight / len(word), None).strong = True
        plan.marks.keys.append((key, None))


def _word_shares(searcher: Searcher, number: int) -> tuple[dict[Word, float], dict[Word, str]]:
    """Each word's weighted tf over the document's length in words, stop words left out."""
    document = searcher.view.record(number).document()
    counts: dict[Word, float] = {}
    written: dict[Word, str] = {}
    length = 0.0
    for field, weight in searcher.view.settings.fields.items():
        text = field_text(document.get(field))
        words: dict[tuple[int, int], list[bytes]] = {}
        for term in searcher.analysis.terms(text, synonyms=False):
            if term.token.kind != COMPOUND_KIND and (term.strong or term.stop):
                keys = words.setdefault((term.start, term.end), [])
                keys += [term.token.key] * (not term.stop)
        length += weight * len(words)
        for (start, end), keys in words.items():
            if keys:
                counts[tuple(keys)] = counts.get(tuple(keys), 0) + weight
                written.setdefault(tuple(keys), text[start:end])
    return {word: count / length for word, count in counts.items()}, written


def _df(searcher: Searcher, word: Word) -> int:
    terms = list(map(searcher.view.postings, word))
    if len(terms) == 1:
        return max(int(terms[0].documents), 1)
    return max(
        len(AllOf([Has(postings, None) for postings in terms]).matching(searcher.view, None)), 1
    )
