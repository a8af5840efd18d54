"""What a store should answer, worked out the slow and obvious way."""

import operator
import re
from collections import Counter
from datetime import UTC, date, datetime, time
from functools import cache
from itertools import pairwise, product
from math import isclose, log
from typing import NamedTuple

import Stemmer

from bm25store import BM25, BM25L, BM25Plus, Boolean, TfIdf
from bm25store.analysis.stop_words import CHINESE, ENGLISH

TOLERANCE = 1e-5


class Asked(NamedTuple):
    """A term of a query. A weak one only adds to the score of a match."""

    term: str
    weight: float = 1
    strong: bool = True


class Spaces:
    """Words are split at spaces, and all weigh the same."""

    def indexed(self, text):
        """A text's terms, and its length."""
        return text.split(), len(text.split())

    def asked(self, query):
        return [Asked(word) for word in query.split()]


class ChineseAndEnglish:
    """The standard analyzer of docs/text.md, for simplified Chinese and plain English words.

    `cut` is jieba's, and cuts only queries.
    """

    STOP_WORDS = frozenset((CHINESE + ENGLISH).split())

    def __init__(self, cut):
        self._cut, self._stem = cut, Stemmer.Stemmer("english").stemWord

    def indexed(self, text):
        """Every word, character and adjacent pair. A pair adds nothing to the length."""
        counted, pairs = [], []
        for run in _runs(text):
            if run.isascii():
                counted.append(self._stem(run))
            else:
                counted += run
                pairs += _pairs(run)
        return counted + pairs, len(counted)

    def asked(self, query):
        words, across = [], []
        for run in _runs(query):
            cut = [run] if run.isascii() or len(run) <= 2 else list(self._cut(run))
            words += cut
            across += [Asked(a[-1] + b[0], 0.25, strong=False) for a, b in pairwise(cut)]
        among_chinese = not all(word.isascii() for word in words)
        nothing_else = self.STOP_WORDS.issuperset(words)
        terms = []
        for word in words:
            for term, weight, strong in self._terms_of(word, among_chinese):
                if word in self.STOP_WORDS:
                    weight, strong = weight / 10, strong and nothing_else
                terms.append(Asked(term, weight, strong))
        return terms + across

    def _terms_of(self, word, among_chinese):
        if word.isascii():
            return [Asked(self._stem(word), 1.5 if among_chinese else 1)]
        if len(word) == 1:
            return [Asked(word, 1)]
        characters = [Asked(character, 0.7, strong=False) for character in word]
        return [Asked(pair, 0.5) for pair in _pairs(word)] + characters


def _runs(text):
    return re.findall("[a-z]+|[\u4e00-\u9fff]+", text.lower())


def _pairs(run):
    return [first + second for first, second in pairwise(run)]


SPACES = Spaces()


class Model:
    def __init__(self, documents=(), fields=None, analyzer=SPACES):
        self.analyzer = analyzer
        self.fields = fields or {"title": 3, "text": 1}
        self.documents = {}  # by id as a string, in the order written
        self.add(documents)

    def add(self, documents):
        for document in documents:
            self.documents.pop(str(document["id"]), None)
            self.documents[str(document["id"])] = document

    def delete(self, ids):
        return sum(self.documents.pop(str(id), None) is not None for id in ids)

    def select(self, where=None):
        return [doc for doc in self.documents.values() if where is None or passes(doc, where)]

    def scores(self, query, scorer=None, *, where=None, match="any"):
        """Each matching document's score by id, in the order written."""
        scorer = scorer or BM25()
        weights = self.fields | (getattr(scorer, "weights", None) or {})
        asked = self.analyzer.asked(query)
        bags = {doc["id"]: _bag(self.analyzer, _texts(doc, weights)) for doc in self.select()}
        df = {term: sum(term in bag for bag, _ in bags.values()) for term, _, _ in asked}
        average = sum(length for _, length in bags.values()) / max(len(bags), 1)
        deciding = [term for term, _, strong in asked if strong or match == "loose"]
        found = {}
        for doc in self.select(where):
            tf, length = bags[doc["id"]]
            if deciding and (all if match == "all" else any)(term in tf for term in deciding):
                score = sum(
                    weight * term_score(scorer, tf[term], df[term], len(bags), length, average)
                    for term, weight, _ in asked
                    if term in tf
                )
                found[doc["id"]] = 1 if isinstance(scorer, Boolean) else score
        return found


def items(value):
    return [] if value is None else value if isinstance(value, list) else [value]


def _texts(document, weights):
    return tuple((text, weights[field]) for field in weights for text in items(document.get(field)))


@cache
def _bag(analyzer, texts):
    tf, total = Counter(), 0
    for text, weight in texts:
        terms, length = analyzer.indexed(text)
        total += weight * length
        for term in terms:
            tf[term] += weight
    return tf, total


def term_score(scorer, tf, df, count, length, average):
    """Robertson and Zaragoza's BM25F with Lucene's idf; Lv and Zhai's BM25+ and BM25L."""
    if isinstance(scorer, TfIdf | Boolean):
        return tf / length * log(count / df)
    k1, norm = scorer.k1, 1 - scorer.b + scorer.b * length / average
    if isinstance(scorer, BM25L):
        shifted = tf / norm + scorer.delta
        return log((count + 1) / (df + 0.5)) * (k1 + 1) * shifted / (k1 + shifted)
    saturated = tf * (k1 + 1) / (tf + k1 * norm)
    if isinstance(scorer, BM25Plus):
        return log((count + 1) / df) * (saturated + scorer.delta)
    return log(1 + (count - df + 0.5) / (df + 0.5)) * saturated


def has_phrase(text, words, slop=0):
    """Whether the words stand at distinct positions that, less their offsets, spread <= slop."""
    places = [[at for at, found in enumerate(text.split()) if found == word] for word in words]
    for chosen in product(*places):
        shifts = [at - offset for offset, at in enumerate(chosen)]
        if len(set(chosen)) == len(chosen) and max(shifts) - min(shifts) <= slop:
            return True
    return False


def assert_top(hits, scores, k, offset=0):
    """The hits are a page of the best of `scores`, and ties go to the document written first."""
    best = sorted(scores.values(), reverse=True)[offset : offset + k]
    assert len({hit.id for hit in hits}) == len(hits) == len(best), (hits, best)
    for hit, due in zip(hits, best, strict=True):
        assert hit.id in scores, f"{hit.id!r} does not match"
        assert _close(hit.score, scores[hit.id]), (hit.id, hit.score, scores[hit.id])
        assert _close(hit.score, due), f"{hit.id!r} scores {hit.score} in the place of {due}"
    written = {id: order for order, id in enumerate(scores)}
    for first, second in pairwise(hits):
        assert (-first.score, written[first.id]) < (-second.score, written[second.id]), hits


def _close(found, due):
    return isclose(found, due, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


# Filters

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def passes(document, where):
    return all(_clause(document, key, condition) for key, condition in where.items())


def _clause(document, key, condition):
    if key == "$not":
        return not passes(document, condition)
    if key in ("$and", "$or"):
        return (all if key == "$and" else any)(passes(document, part) for part in condition)
    tests = condition if isinstance(condition, dict) else {"$eq": condition}
    return all(_holds(reach(document, key), name, operand) for name, operand in tests.items())


def _holds(reached, name, operand):
    values = [typed(item) for value in reached for item in _flat(value)]
    if name == "$exists":
        return bool(reached) == operand
    if name in ("$eq", "$ne"):
        return (typed(operand) in values) == (name == "$eq")
    if name in ("$in", "$nin"):
        return any(typed(item) in values for item in operand) == (name == "$in")
    if name == "$all":
        return bool(operand) and all(typed(item) in values for item in operand)
    kind, bound = typed(operand)
    compare = str.startswith if name == "$prefix" else _ORDERS[name]
    return any(compare(value, bound) for found, value in values if found == kind)


def reach(value, path):
    """The values that a dotted path leads to, through dicts and lists."""
    if isinstance(value, list):
        return [found for item in value for found in reach(item, path)]
    key, _, rest = path.partition(".")
    if not isinstance(value, dict) or key not in value:
        return []
    return reach(value[key], rest) if rest else [value[key]]


def _flat(value):
    return [one for item in value for one in _flat(item)] if isinstance(value, list) else [value]


def typed(value):
    """A value with its kind, so that 1 == 1.0, True != 1, and dates compare as UTC."""
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return "time", moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return "number" if type(value) in (int, float) else type(value).__name__, value
