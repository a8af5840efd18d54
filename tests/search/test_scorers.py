"""Every scorer against its formula, with pruning at work, and `explain` against the hits."""

from math import log
from random import Random

import pytest
from fixtures import synthetic
from model import assert_top

from bm25store import BM25, BM25L, BM25Plus, Boolean, QueryError, TfIdf, UsageError, parse

SCORERS = [
    BM25(),
    BM25(0, 0),
    BM25(3, 1),
    BM25(0.9, 0.4, weights={"title": 20}),
    BM25(2, 1, weights={"title": 0.1, "text": 2.5}),
    BM25Plus(1.2, 0.75, 1),
    BM25Plus(0.3, 1, 0),
    BM25L(1.2, 0.75, 0.5),
    BM25L(3, 0.2, 4),
    TfIdf(),
    Boolean(),
]


def test_worked_example(open_store):
    store = open_store(analyzer="whitespace")
    texts = [
        "苹果 公司 发布 新款 手机",
        "苹果 是 一种 水果",
        "手机 市场 竞争 激烈",
        "公司 招聘 算法 工程师",
    ]
    store.add({"id": id, "text": text} for id, text in enumerate(texts))
    hits = store.search("苹果 手机")
    assert [(hit.id, round(hit.score, 3)) for hit in hits] == [(0, 1.293), (1, 0.710), (2, 0.710)]


@pytest.mark.parametrize("scorer", SCORERS, ids=repr)
def test_top_k_equals_the_formula_across_windows_and_chunks(corpus, scorer):
    store, model = corpus
    rng = Random(repr(scorer))
    for where in (None, synthetic.where(rng)):
        query = synthetic.query(rng)
        scores = model.scores(query, scorer, where=where)
        for k, offset in [(1, 0), (10, 0), (10, 95), (1000, 0)]:
            hits = store.search(query, k, offset=offset, scorer=scorer, where=where)
            assert_top(hits, scores, k, offset)


@pytest.mark.parametrize("scorer", SCORERS, ids=repr)
def test_explain_equals_the_hits_score(history, scorer):
    store, model = history
    rng = Random(repr(scorer))
    for match in ["any", "all"] * 3:
        query = synthetic.query(rng)
        hits = store.search(query, scorer=scorer, match=match)
        assert_top(hits, model.scores(query, scorer, match=match), 10)
        for hit in hits:
            explanation = store.explain(query, hit.id, scorer=scorer, match=match)
            assert (explanation.matched, explanation.score) == (True, hit.score)


@pytest.mark.parametrize("scorer", SCORERS, ids=repr)
def test_pruning_returns_the_head_of_the_full_ranking(corpus, scorer):
    store, _ = corpus
    rng = Random(repr(scorer))
    for _ in range(4):
        query = synthetic.query(rng)
        ranking = [(hit.id, hit.score) for hit in store.search(query, 20_000, scorer=scorer)]
        pages = [
            hit
            for at in range(0, 21, 7)
            for hit in store.search(query, 7, offset=at, scorer=scorer)
        ]
        assert [(hit.id, hit.score) for hit in pages] == ranking[:21]
        filtered = store.search(query, scorer=scorer, where={"n": {"$lt": 30}})
        assert {(hit.id, hit.score) for hit in filtered} <= set(ranking)


def test_explanation_shows_each_part_of_the_formula(store):
    store.add(
        [
            {"id": "a", "title": "kayak", "text": "kayak paddle river"},
            {"id": "b", "text": "paddle steamer"},
            {"id": "c", "text": "train"},
        ]
    )
    explanation = store.explain("kayak paddle", "a")
    assert (explanation.length, explanation.average_length, explanation.documents) == (6, 3, 3)
    terms = {term.term: term for term in explanation.terms}
    kayak = terms["kayak"]
    assert (kayak.weight, kayak.tf, kayak.df, kayak.length_factor) == (1, 4, 1, 1.75)
    assert kayak.idf == pytest.approx(log(1 + 2.5 / 1.5))
    assert kayak.score == pytest.approx(kayak.idf * 4 * 2.2 / (4 + 1.2 * 1.75))
    assert kayak.share == pytest.approx(kayak.score / explanation.score)
    assert sum(term.share for term in terms.values()) == pytest.approx(1)
    assert "kayak" in str(explanation)


def test_explain_says_why_there_is_no_match(store):
    store.add([{"id": 1, "text": "the red kayak", "n": 1}, {"id": 2, "text": "canoe"}])
    misses = [
        store.explain("canoe", 1),
        store.explain("kayak canoe", 1, match="all"),
        store.explain(parse("kayak -red"), 1),
        store.explain(parse('"kayak red"'), 1),
        store.explain("the canoe", 1),
        store.explain("kayak", 1, where={"n": 2}),
        store.explain("kayak", 3),
    ]
    for miss in misses:
        assert (miss.matched, miss.score) == (False, 0)
        assert miss.reason in str(miss)


def test_a_saved_scorer_is_the_default(store):
    store.add([{"id": 1, "text": "kayak"}, {"id": 2, "text": "canoe"}])
    store.configure(scorer=TfIdf())
    assert (
        store.search("kayak")[0].score == store.explain("kayak", 1).score == pytest.approx(log(2))
    )
    assert store.search("kayak", scorer=Boolean())[0].score == 1


def test_a_field_of_weight_zero_adds_nothing(store):
    store.add([{"id": 1, "title": "kayak", "text": "canoe"}, {"id": 2, "text": "kayak"}])
    for k1 in (0, 1.2):
        hits = store.search("kayak", scorer=BM25(k1, weights={"title": 0}))
        assert hits[0].id == 2
        assert all(hit.score > 0 for hit in hits)


@pytest.mark.parametrize(
    "make",
    [
        lambda: BM25(k1=-0.1),
        lambda: BM25(k1=float("inf")),
        lambda: BM25(k1="1.2"),
        lambda: BM25(b=1.01),
        lambda: BM25(b=float("nan")),
        lambda: BM25(weights={"title": -1}),
        lambda: BM25(weights=["title"]),
        lambda: BM25Plus(delta=-1),
        lambda: BM25L(b=-1),
    ],
)
def test_parameters_out_of_range(make):
    with pytest.raises(UsageError):
        make()


def test_a_weight_for_an_unknown_field_lists_the_fields(store):
    with pytest.raises(QueryError, match=r"body.*title"):
        store.search("kayak", scorer=BM25(weights={"body": 2}))
