"""Filters, facets, sorting and collapsing."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from random import Random

import pytest
from fixtures import synthetic
from model import assert_top, items, reach

from bm25store import QueryError, limits


def ids(hits):
    return [hit.id for hit in hits]


def test_filters_equal_the_model(history):
    store, model = history
    rng = Random(1)
    for _ in range(100):
        where = synthetic.where(rng)
        due = [document["id"] for document in model.select(where)]
        assert ids(store.search(None, 2000, where=where)) == due, where
        assert store.count(where=where) == len(due)


@pytest.mark.parametrize("below", [1, 100, 900])
@pytest.mark.parametrize("match", ["any", "all"])
def test_narrow_and_wide_filters_apply_before_the_top_k(corpus, below, match):
    store, model = corpus
    options = {"where": {"n": {"$lt": below}}, "match": match}
    scores = model.scores("bab bak bax", **options)
    assert_top(store.search("bab bak bax", **options), scores, 10)
    assert store.count("bab bak bax", **options) == len(scores)


def selections(model, seed):
    """Queries and filters, each with the documents that it selects and their scores."""
    rng = Random(seed)
    yield None, None, model.select(), None
    for _ in range(12):
        query, where = synthetic.query(rng), rng.choice([None, synthetic.where(rng)])
        scores = model.scores(query, where=where)
        yield query, where, [model.documents[str(id)] for id in scores], scores


@pytest.mark.parametrize("key", ["tags", "by.team", "n"])
def test_facets_equal_the_model(history, key):
    store, model = history
    for query, where, documents, _ in selections(model, key):
        due = Counter(one for doc in documents for value in reach(doc, key) for one in items(value))
        facets = store.facets(key, query, where=where)
        assert dict(facets) == due
        assert [count for _, count in facets] == sorted(due.values(), reverse=True)
        assert store.facets(key, query, where=where, k=2) == facets[:2]


@pytest.mark.parametrize("order_by", ["n", "-n", "by.team", "-by.team"])
def test_sorting_equals_the_model(history, order_by):
    store, model = history
    key = order_by.lstrip("-")
    for query, where, documents, scores in selections(model, order_by):
        having = [doc for doc in documents if reach(doc, key)]
        having.sort(key=lambda doc: reach(doc, key), reverse=order_by != key)
        due = [doc["id"] for doc in having + [doc for doc in documents if not reach(doc, key)]]
        for k, offset in [(5, 0), (5, 5), (2000, 0)]:
            hits = store.search(query, k, offset=offset, where=where, order_by=order_by)
            assert ids(hits) == due[offset : offset + k]
        if scores:
            assert {hit.id: hit.score for hit in hits} == pytest.approx(scores, abs=1e-5, rel=1e-5)


@pytest.mark.parametrize("key", ["by.team", "n"])
@pytest.mark.parametrize("order_by", [None, "-n"])
def test_collapse_keeps_the_first_hit_of_each_value(history, key, order_by):
    store, model = history
    for query, where, _, _ in selections(model, key):
        options = {"where": where, "order_by": order_by}
        firsts = {}
        for hit in store.search(query, 2000, **options):
            firsts.setdefault(tuple(reach(hit.doc, key)) or hit.id, hit.id)
        for offset in (0, 7):
            hits = store.search(query, 7, offset=offset, collapse=key, **options)
            assert ids(hits) == list(firsts.values())[offset : offset + 7]


def test_columns_across_chunks(corpus):
    store, model = corpus
    documents = model.select()
    assert dict(store.facets("n")) == Counter(doc["n"] for doc in documents)
    due = [doc["id"] for doc in sorted(documents, key=lambda doc: -doc["n"])]
    assert ids(store.search(None, 50, order_by="-n")) == due[:50]


@pytest.mark.parametrize(
    ("where", "due"),
    [
        ({"v": 1}, ["int", "float", "list"]),
        ({"v": True}, ["true"]),
        ({"v": "1"}, ["text"]),
        ({"v": None}, ["none"]),
        ({"v": {"$exists": False}}, [7]),
        ({"v": {"$nin": [1, True, "1", None]}}, ["empty", "dict", 7]),
        ({"v": {"$ne": "secret", "$gte": 1}}, ["int", "float"]),
        ({"v": {"$all": [1, "secret"]}}, ["list"]),
        ({"v": {"$in": []}}, []),
        ({"v": {"$all": []}}, []),
        ({"$or": []}, []),
        ({"v.deep": 1}, ["dict"]),
        ({"id": "7"}, [7]),
        ({"id": {"$in": [7, "int", "missing"]}}, ["int", 7]),
        ({"id": {"$prefix": "t"}}, ["true", "text"]),
        ({"unknown": 1}, []),
    ],
)
def test_what_equals_what(store, where, due):
    values = {"int": 1, "float": 1.0, "true": True, "text": "1", "none": None}
    values |= {"list": [1, "secret"], "empty": [], "dict": {"deep": 1}}
    store.add({"id": id, "text": "", "v": value} for id, value in values.items())
    store.add({"id": 7, "text": ""})
    assert ids(store.search(None, where=where)) == due


def test_dates_and_datetimes_are_one_timeline(store):
    moments = {
        "noon": datetime(2024, 5, 1, 12),
        "midnight": date(2024, 5, 1),
        "eve": datetime(2024, 5, 1, 7, tzinfo=timezone(timedelta(hours=8))),
        "old": date(1900, 1, 1),
    }
    store.add({"id": id, "text": "", "at": at} for id, at in moments.items())
    assert ids(store.search(None, order_by="at")) == ["old", "eve", "midnight", "noon"]
    assert ids(store.search(None, where={"at": datetime(2024, 5, 1, tzinfo=UTC)})) == ["midnight"]
    assert ids(store.search(None, where={"at": {"$lt": date(2024, 5, 1)}})) == ["eve", "old"]
    assert dict(store.facets("at")) == dict.fromkeys(moments.values(), 1)


def test_facets_return_values_as_stored_and_count_a_document_once(store):
    values = ["x" * 5000, "\ud800", b"\xff", 2**63 + 1, -1.5, True, None]
    store.add({"id": 1, "text": "", "v": values * 2})
    assert sorted(map(repr, store.facets("v"))) == sorted(repr((value, 1)) for value in values)


@pytest.mark.parametrize(
    ("where", "place"),
    [
        ("year > 5", "year > 5"),
        ([{"year": 5}], "year"),
        ({5: 1}, "5"),
        ({"year": {"$between": [1, 2]}}, r"\$between"),
        ({"$nor": []}, r"\$nor"),
        ({"year": {"$gt": 1, "month": 2}}, "year"),
        ({"year": {"$in": 5}}, r"\$in"),
        ({"year": {"$in": "abc"}}, r"\$in"),
        ({"year": {"$prefix": 5}}, r"\$prefix"),
        ({"year": {"$exists": "no"}}, r"\$exists"),
        ({"year": {"$gt": [1]}}, r"\$gt"),
        ({"year": [1, 2]}, "year"),
        ({"year": {"month": 2}}, "year"),
        ({"year": object()}, "year"),
        ({"$and": {"year": 1}}, r"\$and"),
        ({"$not": [1]}, r"\$not"),
        ({"$or": [{"a": 1}, {"year": {"$bad": 1}}]}, r"\$or.*1.*year"),
        ({"$and": [{"$or": []}, {"year": {"$bad": 1}}]}, r"\$bad"),
    ],
)
@pytest.mark.parametrize("documents", [0, 1])
def test_a_malformed_filter_names_the_place(store, where, place, documents):
    store.add({"id": id, "text": "kayak", "year": 1} for id in range(documents))
    for query in (None, "kayak", "absent", ""):
        with pytest.raises(QueryError, match=place):
            store.search(query, where=where)


TITLES = {1: "Boats", 2: "Arks", 3: "Boats " + "and more " * 20, 4: ["Boats", "Z" * 200], 5: None}


@pytest.mark.parametrize(
    ("test", "due"),
    [
        ("Boats", [1, 4]),
        ("boats", []),
        (TITLES[3], [3]),
        (None, [5]),
        ({"$ne": "Boats"}, [2, 3, 5, 6]),
        ({"$prefix": "Boats"}, [1, 3, 4]),
        ({"$gt": "Boats", "$lt": "C"}, [3, 4]),
        ({"$exists": False}, [6]),
    ],
)
def test_a_searchable_field_is_filtered_by_its_whole_value(store, test, due):
    store.add({"id": id, "title": title, "text": ""} for id, title in TITLES.items())
    store.add({"id": 6, "text": ""})
    assert ids(store.search(None, where={"title": test})) == due
    assert store.delete(where={"title": test}) == len(due)


def test_a_searchable_field_is_sorted_counted_and_collapsed(store):
    store.add({"id": id, "title": title, "text": ""} for id, title in TITLES.items())
    assert ids(store.search(None, order_by="title")) == [2, 1, 4, 3, 5]
    assert ids(store.search(None, order_by="-title")) == [4, 3, 1, 2, 5]
    assert ids(store.search(None, collapse="title")) == [1, 2, 3, 5]
    assert store.facets("title", k=2) == [("Boats", 2), (None, 1)]


def test_too_many_long_texts_are_refused_unless_none_need_be_read(store, monkeypatch):
    monkeypatch.setattr(limits, "LONG_TEXTS", 2)
    store.add({"id": n, "text": "short" if n == 3 else "long " * 30} for n in range(4))
    with pytest.raises(QueryError, match=r"sort by 'text': 3 documents.*metadata key"):
        store.search(None, order_by="text")
    assert ids(store.search(None, where={"text": "short"})) == [3]
    assert ids(store.search(None, where={"id": {"$gt": 1}}, order_by="-text")) == [3, 2]
    assert store.count(where={"text": {"$exists": True}}) == 4


def test_collapsing_reads_only_the_long_texts_that_it_meets(store, monkeypatch):
    monkeypatch.setattr(limits, "LONG_TEXTS", 2)
    store.add({"id": n, "text": f"{n // 300} " + "long " * 30} for n in range(900))
    assert ids(store.search("long", collapse="text")) == [0, 300, 600]
