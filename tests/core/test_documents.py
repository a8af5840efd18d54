"""Adding, reading and deleting documents, and what a wrong one is told."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from math import isnan
from types import MappingProxyType

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bm25store import DocumentError, QueryError, StoreError

texts = st.text(st.characters(exclude_categories=()), max_size=20)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats(allow_nan=False)
    | texts
    | st.binary()
    | st.dates()
    | st.datetimes(timezones=st.sampled_from([None, UTC, timezone(timedelta(hours=-9.5))])),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(text=texts, value=values)
def test_get_returns_what_was_given(store, text, value):
    document = {"id": "a", "text": text, "value": value}
    store.add(document)
    assert store.get("a") == document
    assert store.count(where={"value": {"$exists": True}}) == 1


def test_values_keep_their_types(store):
    kinds = [1, 1.0, True, "1", b"1", date(2024, 5, 1), datetime(2024, 5, 1), -0.0]
    store.add({"id": 1, "text": "", "kinds": kinds, "nan": float("nan")})
    assert repr(store.get(1)["kinds"]) == repr(kinds)
    assert isnan(store.get(1)["nan"])


def test_an_integer_and_its_string_name_one_document(store):
    store.add([{"id": 1, "text": "old"}, {"id": "01", "text": "other"}, {"id": "1", "text": "new"}])
    assert len(store) == 2
    assert store.get(1) == store.get("1") == {"id": "1", "text": "new"}
    assert store.search("old") == []
    assert [hit.id for hit in store.search("new")] == ["1"]
    assert store.delete([1, "1"]) == 1
    assert "1" not in store
    assert "01" in store


@pytest.mark.parametrize("id", [0, -5, 2**64 - 1, "A b", "上海/一", "a\0b", "\ud800", "x" * 1024])
def test_an_id_comes_back_as_given(store, id):
    store.add({"id": id, "text": "kayak"})
    assert [hit.id for hit in store.search("kayak", where={"id": id})] == [id]
    assert store.delete(id) == 1


def test_ids_and_metadata_are_not_searched(store):
    store.add({"id": "Kayak", "text": "boat", "note": "paddle"})
    assert store.search("kayak paddle") == []
    assert store.get("kayak") is None


def test_iteration_follows_the_order_of_writing(store):
    store.add({"id": id, "text": "", "odd": id % 2} for id in (3, 1, 2, 5))
    store.add({"id": 3, "text": "", "odd": 1})
    assert [document["id"] for document in store] == [1, 2, 5, 3]
    assert [document["id"] for document in store.documents({"odd": 1})] == [1, 5, 3]


def test_writing_while_iterating(store):
    store.add({"id": id, "text": "old"} for id in range(300))
    for document in store:
        store.add(document | {"text": "new"})
    assert store.add(document | {"seen": True} for document in store) == 300
    assert store.count("new", where={"seen": True}) == len(store) == 300


def test_a_generator_may_reuse_its_dict(store):
    def documents():
        document = {}
        for id in range(3):
            document.update(id=id, text=f"row{id}")
            yield document

    store.add(documents())
    assert [document["text"] for document in store] == ["row0", "row1", "row2"]


def test_changing_a_returned_document_changes_nothing_stored(store):
    store.add({"id": 1, "text": "kayak", "tags": ["a"]})
    store.get(1)["tags"].append("b")
    store.search("kayak")[0].doc["tags"].append("c")
    assert store.get(1)["tags"] == store.search("kayak")[0].doc["tags"] == ["a"]


def test_delete_counts_what_it_removed(store):
    store.add({"id": id, "text": ""} for id in ["ab", "a", "b", 7])
    assert store.delete("ab") == 1
    assert store.delete(iter([7, "missing"])) == 1
    assert store.delete([]) == store.delete(where={"id": {"$in": []}}) == 0
    assert len(store) == 2


@pytest.mark.parametrize(
    "where",
    [
        *(None, {}, MappingProxyType({}), {"$and": []}, {"$and": [{}]}, {"$or": [{}]}, {"k": {}}),
        *({"id": {"$nin": empty}} for empty in ([], (), set(), range(0), {}.keys())),
        *({"$not": {"k": {operator: []}}} for operator in ("$in", "$all")),
        *({key: {operator: ""}} for key in ("k", "id") for operator in ("$prefix", "$gte")),
        *({"id": test} for test in ({"$gt": ""}, {"$ne": ""}, {"$nin": [""]})),
        {"$not": {"k": {"$lt": ""}}},
        {"k": {"$not": {"$in": []}}},
        {"k": MappingProxyType({"$nin": [], "$prefix": ""})},
        {"$not": {"$or": []}},
        {"$not": {"$not": {"k": {"$prefix": b""}}}},
        {"$or": [{"k": "other"}, MappingProxyType({"k": {"$nin": []}})]},
    ],
    ids=repr,
)
def test_an_empty_filter_deletes_nothing(store, where):
    store.add({"id": "a", "text": "", "k": "value"})
    with pytest.raises(StoreError):
        store.delete(where=where)
    assert len(store) == 1


@pytest.mark.parametrize(
    ("where", "left"),
    [
        ({"k": "one", "id": {"$nin": []}}, [2, 3]),
        ({"k": {"$prefix": "", "$ne": "one"}}, [1]),
        ({"k": ""}, [1, 2]),
        ({"k": {"$gt": ""}}, [3]),
        ({"$or": [{"k": {"$in": []}}, {"k": "two"}]}, [1, 3]),
        ({"id": {"$exists": True}}, []),
    ],
)
def test_a_filter_that_keeps_a_condition_deletes(store, where, left):
    store.add({"id": id, "text": "", "k": k} for id, k in enumerate(["one", "two", ""], 1))
    assert store.delete(where=where) == 3 - len(left)
    assert [document["id"] for document in store] == left


@pytest.mark.parametrize(
    ("document", "mentions"),
    [
        ({"text": "orphan"}, ["'id'", "orphan"]),
        ({"id": None, "text": ""}, ["None", "string or an integer"]),
        ({"id": True, "text": ""}, ["True"]),
        ({"id": 1.5, "text": ""}, ["1.5"]),
        ({"id": "", "text": ""}, ["empty"]),
        ("just text", ["just text", "dict"]),
        (None, ["None", "dict"]),
        ({"id": "d7", "body": "text"}, ["d7", "body", "fields="]),
        ({"id": "d7", "title": "no text"}, ["d7", "title", "fields="]),
        ({"id": "d7", "text": 5}, ["d7", "text", "string"]),
        ({"id": "d7", "text": b"bytes"}, ["d7", "text", "string"]),
        ({"id": "d7", "text": ["a", None]}, ["d7", "text", "string"]),
        ({"id": "d7", "text": "", 5: "key"}, ["d7", "5"]),
        *(
            ({"id": "d7", "text": "", "extra": value}, ["d7", "extra"])
            for value in [(1, 2), {1}, {1: 2}, Decimal(1), 2**64, -(2**63) - 1, [{"a": object()}]]
        ),
    ],
)
def test_a_wrong_document_is_named_and_nothing_is_written(store, document, mentions):
    store.add({"id": 1, "text": "kept"})
    with pytest.raises(DocumentError) as refusal:
        store.add([{"id": 1, "text": "lost"}, {"id": 2, "text": "lost"}, document])
    assert [word for word in mentions if word not in str(refusal.value)] == []
    assert list(store) == [{"id": 1, "text": "kept"}]
    assert store.search("lost") == []


@pytest.mark.parametrize("documents", [None, 5, "text", b"text"])
def test_add_wants_documents(store, documents):
    with pytest.raises(DocumentError):
        store.add(documents)


def test_a_document_that_contains_itself_is_refused(store):
    document = {"id": 1, "text": ""}
    document["self"] = document
    with pytest.raises(DocumentError, match="nested"):
        store.add(document)


def test_declared_fields_need_one_of_them(open_store):
    store = open_store(fields=["question", "answer"])
    store.add({"id": 1, "answer": "kayak"})
    with pytest.raises(DocumentError, match=r"question.*answer.*text.*fields="):
        store.add({"id": 2, "text": "kayak"})
    assert store.count("kayak") == 1


def test_an_error_from_the_callers_iterator_passes_through(store):
    def documents():
        yield {"id": 1, "text": "lost"}
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.add(documents())
    assert len(store) == 0


def test_an_empty_list_of_required_values_deletes_nothing(store):
    store.add([{"id": 1, "text": "", "tags": ["a"]}, {"id": 2, "text": ""}])
    with suppress(QueryError):
        store.delete(where={"tags": {"$all": []}})
    assert len(store) == 2
