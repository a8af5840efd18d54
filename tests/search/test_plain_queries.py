"""Plain text as a query, the edges of the options, and text that tries to break things."""

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from bm25store import QueryError, parse

FRAGMENTS = [
    *'"()+-*~^:\\ \0\ud800\u0301“”（）上海あ😀',
    *(
        "AND",
        "OR",
        "NOT",
        " ",
        " ",
        "title:",
        "kayak",
        "the",
        "~2",
        "^2",
        "^0",
        "1e999",
        "C++",
        "aB",
    ),
]
awkward = st.lists(st.sampled_from(FRAGMENTS) | st.characters(exclude_categories=())).map("".join)
seeded = settings(
    max_examples=150,
    derandomize=True,
    database=None,
    phases=[Phase.explicit, Phase.generate],
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def test_an_empty_store_answers_every_call(store):
    assert store.search("kayak 上海", prefix=True, fuzzy=True) == store.search(None) == []
    assert store.search(None, order_by="n", collapse="n") == store.search("a", feedback=True) == []
    assert store.facets("tag") == store.suggest("ka") == list(store) == []
    assert store.count() == store.count(parse("-kayak")) == store.stats()["average_length"] == 0


def test_k_of_zero_or_beyond_the_corpus(store):
    store.add({"id": id, "text": text} for id, text in enumerate(["kayak", "", "kayak"]))
    for query, found in [("kayak", 2), (None, 3), ("", 0), (" ?! ", 0)]:
        assert store.search(query, 0) == store.search(query, offset=10**12) == []
        assert len(store.search(query, 10**20)) == store.count(query) == found


def test_ties_go_to_the_document_written_first(store):
    for first in (5000, 0):
        store.add({"id": id, "text": "kayak canoe"} for id in range(first, first + 4000))
    store.add({"id": 5001, "text": "kayak canoe"})
    assert [hit.id for hit in store.search("canoe kayak", 3)] == [5000, 5002, 5003]
    assert [hit.id for hit in store.search("canoe kayak", offset=7998)] == [3999, 5001]


def test_a_string_is_never_syntax(store):
    store.add([{"id": 1, "text": "red kayak"}, {"id": 2, "text": "blue kayak"}])
    for query in ["kayak -red", "kayak NOT red", '"kayak red"', "title:kayak", "+kayak +green"]:
        assert store.count(query) == 2
    assert store.count("kay*") == store.count("kayek~") == 0


def test_stop_words_count_a_tenth_and_match_only_alone(store):
    store.add(
        [{"id": 1, "text": "the kayak"}, {"id": 2, "text": "the"}, {"id": 3, "text": "kayak"}]
    )
    kayak = store.explain("kayak", 1).score
    assert store.count("the") == 2
    assert store.count("the kayak") == store.count("the kayak", match="all") == 2
    assert store.count("the kayak", match="loose") == 3
    store.configure(stop_words=[])
    the = store.explain("the", 1).score
    assert (store.count("the kayak"), store.count("the kayak", match="all")) == (3, 1)
    store.configure(stop_words=["The"])
    assert store.explain("the kayak", 1).score == pytest.approx(kayak + the / 10)


@pytest.mark.parametrize(
    "options",
    [
        {"query": 5},
        {"query": b"kayak"},
        {"query": ["kayak"]},
        {"k": -1},
        {"k": 1.5},
        {"k": None},
        {"offset": -1},
        {"match": "most"},
        {"scorer": "bm25"},
        {"order_by": 5},
        {"collapse": ["path"]},
        {"mode": "magic"},
        {"mode": "vector"},
        {"rerank": "a-model-name"},
        {"sparse": {"a": 1}, "fusion": "rrf"},
        {"sparse": {"a": 1}, "candidates": -1},
    ],
    ids=str,
)
def test_a_wrong_option_is_a_query_error(store, options):
    store.add({"id": 1, "text": "kayak"})
    with pytest.raises(QueryError):
        store.search(**{"query": "kayak"} | options)


@seeded
@given(text=awkward)
@example("x" * 10_000)
@example("(" * 5000 + "kayak")
@example("(" * 5000 + "kayak" + ")" * 5000)
@example("NOT " * 5000 + "kayak")
@example("-" * 5000 + "kayak")
@example('"kayak the"~' + "9" * 5000)
@example("kayak^" + "9" * 5000)
@example("((kayak^1000000)^1000000)^1000000 kayak^0.0000000001 kayak^² kayak~²")
@example("龘" * 3000)
def test_no_string_fails_and_all_calls_agree(store, text):
    store.add({"id": 1, "title": "the kayak 上海", "text": text})
    assert store.get(1)["text"] == text
    for query in (text, parse(text)):
        for options in ({}, {"match": "all"}, {"prefix": True, "fuzzy": True}):
            hits = store.search(query, **options)
            explanation = store.explain(query, 1, **options)
            assert len(hits) == store.count(query, **options) == explanation.matched
            for hit in hits:
                assert 0 <= hit.score == explanation.score < float("inf")
                assert all(0 <= start < end <= len(text) for start, end in hit.highlights("text"))
                assert isinstance(hit.snippet(html=True), str)
    assert all(store.count(suggestion, match="loose") for suggestion in store.suggest(text))


@pytest.mark.parametrize("analyzer", ["standard", "jieba", "whitespace"])
@seeded
@given(text=awkward)
def test_any_text_with_a_word_finds_itself(open_store, analyzer, text):
    with open_store(analyzer=analyzer) as store:
        store.add({"id": 1, "text": text})
        has_words = store.stats()["average_length"] > 0
        assert store.count(text) == store.count(text, match="all") == has_words
