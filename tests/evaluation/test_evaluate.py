import math

import pytest

import bm25store
from bm25store import Boolean, evaluate
from bm25store.errors import QueryError, UsageError


@pytest.fixture
def fruit(store):
    """Searching for "apple" ranks a, b, c."""
    store.add(
        [
            {"id": "a", "text": "apple apple apple", "year": 1},
            {"id": "b", "text": "apple apple pear", "year": 2},
            {"id": "c", "text": "apple pear pear", "year": 3},
            {"id": 4, "text": "plum", "year": 4},
        ]
    )
    return store


def test_measures_equal_their_formulas(fruit):
    result = evaluate(fruit, {"q": "apple"}, {"q": {"b": 1, "c": 3, "4": 2}}, k=2)
    assert dict(result) == pytest.approx(
        {
            "nDCG@2": (1 / math.log2(3)) / (3 + 2 / math.log2(3)),
            "Recall@2": 1 / 3,
            "Recall@100": 2 / 3,
            "MRR": 1 / 2,
            "MAP": (1 / 2 + 2 / 3) / 3,
        }
    )


def test_chosen_measures_set_the_depth(fruit):
    measures = ["Precision@2", "MRR@1", "MAP@2"]
    result = evaluate(fruit, {"q": "apple"}, {"q": ["b"]}, measures=measures)
    assert dict(result) == {"Precision@2": 0.5, "MRR@1": 0, "MAP@2": 0.5}
    assert list(result.run["q"]) == ["a", "b"]
    assert str(result).splitlines()[1] == "MRR@1        0.0000"


def test_a_query_without_hits_scores_zero_and_an_unjudged_one_is_skipped(fruit):
    queries = {"found": "apple", "lost": "mango", "unjudged": "pear"}
    result = evaluate(fruit, queries, {"found": ["a"], "lost": ["a"], "unasked": ["b"]})
    assert result.per_query["MRR"] == {"found": 1, "lost": 0}
    assert result["MRR"] == 0.5


def test_no_hits_at_all(fruit):
    assert set(evaluate(fruit, {"q": "mango"}, {"q": ["a"]}).values()) == {0}


@pytest.mark.parametrize(
    ("options", "order"), [({"scorer": Boolean()}, "abc"), ({"order_by": "-year"}, "cba")]
)
def test_hits_are_measured_in_the_order_that_search_gives(fruit, options, order):
    result = evaluate(fruit, dict.fromkeys(order, "apple"), {id: [id] for id in order}, **options)
    assert [result.per_query["MRR"][id] for id in order] == pytest.approx([1, 1 / 2, 1 / 3])


def test_integer_and_string_ids_name_the_same_things(fruit):
    assert evaluate(fruit, {1: "plum"}, {"1": {"4": 1}})["MRR"] == 1
    assert evaluate(fruit, {"1": "plum"}, {1: {4: 1}})["MRR"] == 1


def test_ids_that_c_strings_cannot_hold(store):
    store.add([{"id": "x\0a", "text": "fig fig"}, {"id": "x\0b", "text": "fig and more"}])
    assert evaluate(store, {"\ud800": "fig"}, {"\ud800": ["x\0b"]})["MRR"] == 0.5


def test_a_query_may_be_a_node_or_carry_its_own_options(fruit):
    queries = {
        "node": bm25store.parse("+apple +pear"),
        "filtered": {"query": "apple", "where": {"year": 3}},
    }
    assert evaluate(fruit, queries, {"node": ["b", "c"], "filtered": ["c"]})["MAP"] == 1


def test_a_reranker_sees_no_more_than_the_candidates_asked_for(fruit):
    def reverse(query, texts):
        return range(len(texts))

    result = evaluate(fruit, {"q": "apple"}, {"q": ["b"]}, rerank=reverse, candidates=2)
    assert list(result.run["q"]) == ["b", "a", "c"]


def test_precomputed_query_vectors(store):
    store.add([{"id": id, "text": "", "vector": v} for id, v in [("x", [1, 0]), ("y", [0, 1])]])
    assert evaluate(store, {"q": {"vector": [0.1, 1]}}, {"q": ["y"]})["MRR"] == 1


def test_negative_grades_are_not_relevant_and_absent_documents_are_counted(fruit):
    result = evaluate(fruit, {"q": "apple"}, {"q": {"a": -2, "b": 1, "gone": 1, "junk": 0}})
    assert (result["MRR"], result["Recall@10"], result.missing) == (0.5, 0.5, 1)


def test_writes_during_a_run_do_not_move_the_figures(fruit):
    steps = []

    def progress(done, total):
        steps.append((done, total))
        fruit.delete("a")

    result = evaluate(fruit, {1: "apple", 2: "apple"}, {1: ["a"], 2: ["a"]}, progress=progress)
    assert result["MRR"] == 1
    assert steps == [(1, 2), (2, 2)]


def test_a_snapshot_can_be_evaluated(fruit):
    with fruit.snapshot() as view:
        fruit.delete("a")
        assert evaluate(view, {"q": "apple"}, {"q": ["a"]})["MRR"] == 1


@pytest.mark.parametrize(
    ("queries", "qrels", "options", "message"),
    [
        (["apple"], {"q": ["a"]}, {}, "dict keyed by query id"),
        ({"q": "apple"}, "qrels.tsv", {}, "read_qrels"),
        ({"q": "apple"}, {"other": ["a"]}, {}, "same ids"),
        ({}, {}, {}, "no query has judgments"),
        ({"q": "apple"}, {"q": "a"}, {}, "list of the relevant ids"),
        ({"q": "apple"}, {"q": {"a": 0.5}}, {}, "grade 0.5"),
        ({"q": "apple"}, {"q": {"a": 10**12}}, {}, "integer up to"),
        ({"q": "apple"}, {"q": {"a": 0}}, {}, "no document relevant"),
        ({"q": "apple"}, {"q": ["doc-a"]}, {}, "such as 'doc-a'"),
        ({"q": "apple"}, {"q": ["a"]}, {"k": 0}, "k from 1"),
        ({"q": "apple"}, {"q": ["a"]}, {"measures": "Recall"}, "no measure 'Recall'"),
    ],
)
def test_bad_input_is_explained(fruit, queries, qrels, options, message):
    with pytest.raises(UsageError, match=message):
        evaluate(fruit, queries, qrels, **options)


def test_bad_search_options_are_not_swallowed(fruit):
    with pytest.raises(QueryError):
        evaluate(fruit, {"q": "apple"}, {"q": ["a"]}, where={"year": {"$near": 1}})
