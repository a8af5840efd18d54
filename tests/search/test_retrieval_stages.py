"""Fusion, reranking, feedback, keywords and similar documents."""

from collections import Counter
from math import log
from random import Random

import pytest
from fixtures import synthetic

from bm25store import RRF, QueryError, UsageError, Weighted, fuse, parse

TEXT = [("a", 9.0), ("b", 5.0), ("c", 1.0)]
DENSE = [("c", 0.9), ("a", 0.7)]
QUERY = {"query": "bak bub", "vector": [1, 0.2], "sparse": {"x": 1, "y": 2}}


def pairs(hits):
    return [(hit.id, hit.score) for hit in hits]


@pytest.fixture
def hybrid(store):
    rng = Random(8)
    store.add(
        document
        | {"text": f"{synthetic.words(rng, 9)} {'public' if document['id'] % 3 else 'classified'}"}
        | {"vector": [rng.gauss(), rng.gauss()], "sparse": {rng.choice("xyz"): rng.random()}}
        | {"open": bool(document["id"] % 3), "group": document["id"] % 7}
        for document in synthetic.documents(rng, range(400))
    )
    return store


@pytest.mark.parametrize(
    ("fusion", "due"),
    [
        (RRF(), {"a": 1 / 61 + 1 / 62, "c": 1 / 63 + 1 / 61, "b": 1 / 62}),
        (RRF(k=0), {"a": 1 + 1 / 2, "c": 1 / 3 + 1, "b": 1 / 2}),
        (Weighted(0.3), {"c": 0.7, "a": 0.3, "b": 0.15}),
        (Weighted(1), {"a": 1, "b": 0.5, "c": 0}),
    ],
)
def test_fusion_formulas(fusion, due):
    fused = fuse([TEXT, DENSE], fusion)
    assert [id for id, _ in fused] == list(due)
    assert dict(fused) == pytest.approx(due)


@pytest.mark.parametrize(
    "fusion", [RRF(), *(Weighted(0.5, n) for n in ("minmax", "zscore", "rank"))]
)
def test_empty_and_flat_lists_fuse(fusion):
    flat = [("a", 0.1), ("b", 0.1), ("c", 0.1)]
    assert fuse([[], []], fusion) == []
    for lists in ([flat, []], [[], flat], [flat, flat[:1]], [TEXT, []]):
        fused = fuse(lists, fusion)
        assert [id for id, _ in fused] == ["a", "b", "c"]
        assert all(abs(score) < 10 for _, score in fused)


@pytest.mark.parametrize(
    "call",
    [
        lambda: RRF(k=-1),
        lambda: Weighted(1.5),
        lambda: Weighted(0.5, normalize="softmax"),
        lambda: fuse([TEXT, DENSE], "rrf"),
        lambda: fuse([["a", "b"]], RRF()),
        lambda: fuse([[("a", float("nan"))], DENSE], Weighted(0.5)),
    ],
)
def test_wrong_fusion_is_refused(call):
    with pytest.raises(UsageError):
        call()


@pytest.mark.parametrize(
    "fusion", [RRF(), Weighted(0.3), Weighted(0.6, "zscore"), Weighted(0.5, "rank")]
)
@pytest.mark.parametrize(
    "names", [("text", "vector"), ("text", "sparse"), ("text", "vector", "sparse")]
)
def test_hybrid_search_fuses_the_separate_lists(hybrid, fusion, names):
    given = {name: {key: QUERY[key]} for name in names for key in [name.replace("text", "query")]}
    lists = {
        name: pairs(hybrid.search(**{"query": None} | one, k=30)) for name, one in given.items()
    }
    options = {key: value for one in given.values() for key, value in one.items()}
    hits = hybrid.search(**options, fusion=fusion, candidates=30)
    due = fuse(list(lists.values()), fusion)
    assert [hit.score for hit in hits] == pytest.approx([score for _, score in due[:10]])
    for place, hit in enumerate(hits, 1):
        assert hit.score == pytest.approx(dict(due)[hit.id])
        assert hit.ranks == {"fused": (place, hit.score)} | {
            name: (rank, score)
            for name, ranking in lists.items()
            for rank, (id, score) in enumerate(ranking, 1)
            if id == hit.id
        }


def test_fused_pages_follow_on_and_deepen(hybrid):
    whole = pairs(hybrid.search(**QUERY, k=20))
    assert pairs(hybrid.search(**QUERY)) + pairs(hybrid.search(**QUERY, offset=10)) == whole
    assert len(hybrid.search(**QUERY, k=400)) == 400
    assert sorted(hit.doc["group"] for hit in hybrid.search(**QUERY, collapse="group")) == [
        *range(7)
    ]


def test_mode_picks_among_what_was_given(hybrid):
    assert pairs(hybrid.search(**QUERY, mode="text")) == pairs(hybrid.search("bak bub"))
    dense = pairs(hybrid.search(None, vector=QUERY["vector"]))
    assert pairs(hybrid.search("bak", vector=QUERY["vector"], mode="vector")) == dense


def test_rerank_rescores_the_best_candidates(hybrid):
    calls = []

    def last_first(query, texts):
        calls.append((query, texts))
        return range(len(texts))

    first = hybrid.search("bak bub", 20)
    hits = hybrid.search(parse("bak bub"), 3, offset=1, rerank=last_first, candidates=20)
    assert pairs(hits) == [(first[place].id, place) for place in (18, 17, 16)]
    assert hits[0].ranks["text"] == (19, first[18].score)
    assert hits[0].highlights() == first[18].highlights()
    [(query, texts)] = calls
    assert query == "bak bub"
    for hit, text in zip(first, texts, strict=True):
        assert text.split() == f"{hit.doc.get('title', '')} {hit.doc['text']}".split()
    assert hybrid.search("absent", rerank=last_first) == []
    assert len(calls) == 1


@pytest.mark.parametrize("scores", [lambda n: [1], lambda n: [float("nan")] * n, lambda n: None])
def test_a_faulty_reranker_is_named(hybrid, scores):
    with pytest.raises(QueryError, match="rerank"):
        hybrid.search("bak", rerank=lambda query, texts: scores(len(texts)))


@pytest.mark.parametrize("feedback", [False, True])
@pytest.mark.parametrize("mode", ["text", "vector", "hybrid"])
def test_a_filter_holds_in_every_stage(hybrid, mode, feedback):
    seen = []

    def rerank(query, texts):
        seen.extend(texts)
        return list(map(len, texts))

    options = {"where": {"open": True}, "mode": mode, "feedback": feedback, "rerank": rerank}
    hits = hybrid.search(**QUERY, **options, k=50)
    assert [hit.doc["open"] for hit in hits] == [True] * 50
    assert [("public" in text, "classified" in text) for text in seen] == [(True, False)] * 100


@pytest.fixture
def notes(store):
    texts = ["kayak paddle", "kayak paddle spray", "paddle repair", "tax forms", "ledger totals"]
    store.add({"id": id, "text": text, "open": True} for id, text in enumerate(texts))
    store.add({"id": 5, "text": "kayak ledger", "open": False})
    return store


def test_feedback_adds_words_of_the_best_permitted_hits(notes):
    assert {hit.id for hit in notes.search("kayak", feedback=True)} == {0, 1, 2, 4, 5}
    hits = notes.search("kayak", feedback=True, where={"open": True})
    assert [hit.id for hit in hits][2:] == [2]
    assert notes.search("absent", feedback=True) == []


def test_feedback_keeps_what_the_query_demands(notes):
    assert {hit.id for hit in notes.search(parse("kayak -repair"), feedback=True)} == {0, 1, 5}
    assert {hit.id for hit in notes.search("kayak paddle", match="all", feedback=True)} == {0, 1}


def test_keywords_are_the_documents_own_words_by_tf_idf(store):
    texts = ["The installation of the kayaks: installation notes", "kayak notes", "notes", "tax"]
    store.add({"id": id, "text": text} for id, text in enumerate(texts))
    due = {"installation": 2 / 7 * log(4), "kayaks": 1 / 7 * log(2), "notes": 1 / 7 * log(4 / 3)}
    assert [word for word, _ in store.keywords(0)] == list(due)
    assert dict(store.keywords(0)) == pytest.approx(due)
    assert store.keywords(0, k=1) == store.keywords(0)[:1]


def test_keywords_of_a_long_document_count_every_word(store):
    rng = Random(1)
    words = [f"w{int(rng.paretovariate(0.1))}" for _ in range(120_000)]
    store.add([{"id": 1, "text": " ".join(words)}, {"id": 2, "text": "other"}])
    due = {word: count / len(words) * log(2) for word, count in Counter(words).items()}
    assert dict(store.keywords(1, len(due))) == pytest.approx(due)


def test_chinese_keywords_are_words(store):
    store.add([{"id": 1, "text": "图书馆的照片，图书馆的备份"}, {"id": 2, "text": "手机的照片"}])
    assert [word for word, _ in store.keywords(1, k=2)] == ["图书馆", "备份"]


def test_similar_documents(notes):
    assert [hit.id for hit in notes.similar(0)] == [1, 2, 5]
    assert [hit.id for hit in notes.similar("0", 1)] == [1]
    assert [hit.id for hit in notes.similar(0, where={"open": True})] == [1, 2]
    assert notes.similar(3) == []


def test_a_missing_or_excluded_document_has_nothing_similar(notes):
    notes.delete(1)
    assert notes.keywords(1) == notes.similar(1) == []
    assert notes.keywords(5, where={"open": True}) == notes.similar(5, where={"open": True}) == []


@pytest.mark.parametrize("text", ["bak -classified", "(bak -classified)^2"])
def test_an_excluded_word_holds_in_every_list(hybrid, text):
    hits = hybrid.search(**QUERY | {"query": parse(text)}, k=50)
    assert [hit.doc["open"] for hit in hits] == [True] * 50


def test_keywords_lists_a_word_once_where_one_character_stands_for_several(store):
    store.add([{"id": 1, "text": "ﷺ#"}, {"id": 2, "text": "other"}])
    assert sorted(word for word, _ in store.keywords(1)) == ["ﷺ", "ﷺ#"]
