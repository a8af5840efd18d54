"""Dense and sparse vectors: stored with their documents, and searched exactly."""

from random import Random

import numpy as np
import pytest
from model import Model, assert_top

import bm25store
from bm25store import DocumentError, QueryError, SettingsError


def letters(texts):
    """An embedder: how often each of three letters occurs."""
    return [[text.count(letter) for letter in "abc"] for text in texts]


def cosine(first, second):
    return float(np.dot(first, second) / np.linalg.norm(first) / np.linalg.norm(second))


@pytest.mark.parametrize("dimension", [3, 384])
def test_both_kinds_equal_the_model_after_any_history(store, dimension):
    rng, model = Random(dimension), Model()

    def vectors():
        sparse = {f"t{int(rng.expovariate(0.3))}": rng.expovariate(1) for _ in range(4)}
        return {"vector": [rng.gauss() for _ in range(dimension)], "sparse": sparse}

    for size in [12_000 // dimension + 300, *rng.choices([1, 20, 130], k=12)]:
        ids = rng.choices(range(20_000 // dimension + 300), k=size)
        documents = [{"id": id, "text": "", "n": id % 50} | vectors() for id in ids]
        store.add(documents)
        model.add(documents)
        gone = rng.sample(range(300), 10)
        assert store.delete(gone) == model.delete(gone)
        with pytest.raises(DocumentError):
            store.add([{"id": 1, "text": ""} | vectors(), {}])
        where = rng.choice([None, {"n": 7}, {"n": {"$gt": 4}}])
        (vector, sparse), allowed = vectors().values(), model.select(where)
        scores = {doc["id"]: cosine(vector, doc["vector"]) for doc in allowed}
        assert_top(store.search(None, offset=3, vector=vector, where=where), scores, 10, 3)
        scores = {
            doc["id"]: sum(sparse[token] * doc["sparse"][token] for token in shared)
            for doc in allowed
            if (shared := sparse.keys() & doc["sparse"].keys())
        }
        assert_top(store.search(None, sparse=sparse, where=where), scores, 10)
    store.compact()
    assert list(store) == model.select()


def test_equal_vectors_rank_in_the_order_written(store):
    vector = np.random.default_rng(1).normal(size=100)
    for first in (500, 0):
        store.add({"id": id, "text": "", "vector": vector} for id in range(first, first + 401))
    assert [hit.id for hit in store.search(None, 5, vector=vector + 1)] == [500, 501, 502, 503, 504]


def test_arrays_and_zero_vectors(store):
    store.add({"id": 1, "text": "", "vector": np.array([3, 4], dtype=np.float16)})
    store.add({"id": 2, "text": "", "vector": [0, 0]})
    assert store.get(1)["vector"] == [3, 4]
    hits = store.search(None, vector=np.array([1, 0]))
    assert [(hit.id, hit.score) for hit in hits] == [(1, pytest.approx(0.6)), (2, 0)]


def test_sparse_tokens_are_neither_analysed_nor_text(store):
    store.add({"id": 1, "text": "kayak", "sparse": {"Boats": 2, "##ing": 0.5}})
    assert store.search("Boats") == store.search(None, sparse={"boat": 1, "kayak": 1}) == []
    assert store.search(None, sparse={"Boats": 3, "##ing": 1})[0].score == pytest.approx(6.5)
    assert store.search(None, sparse={}) == []


BAD_VECTORS = [
    [1, 2],
    [],
    [1, float("nan"), 0],
    [1, float("inf"), 0],
    "abc",
    [[1, 2, 3]],
    [1, None, 3],
]


@pytest.mark.parametrize("vector", BAD_VECTORS, ids=str)
def test_a_wrong_vector_is_refused(store, vector):
    store.add({"id": 1, "text": "", "vector": [1, 2, 3]})
    with pytest.raises(DocumentError, match=r"d7.*vector"):
        store.add(
            [{"id": 2, "text": "", "vector": [1, 1, 1]}, {"id": "d7", "text": "", "vector": vector}]
        )
    with pytest.raises(QueryError, match="vector"):
        store.search(None, vector=vector)
    assert len(store) == 1


@pytest.mark.parametrize(
    "sparse", [[1], {"a": "1"}, {"a": float("nan")}, {"a": -1}, {1: 1}], ids=str
)
def test_a_wrong_sparse_vector_is_refused(store, sparse):
    with pytest.raises(DocumentError, match="sparse"):
        store.add({"id": 1, "text": "", "sparse": sparse})
    with pytest.raises(QueryError, match="sparse"):
        store.search(None, sparse=sparse)


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("vectors", [(None, [1]), ([1], None)])
def test_no_document_is_left_without_a_vector(store, vectors, together):
    first, second = ({"id": id, "text": "", "vector": vector} for id, vector in enumerate(vectors))
    if not together:
        store.add(first)
    with pytest.raises(DocumentError, match="vector"):
        store.add([first, second] if together else second)
    assert len(store) == (not together)


def test_an_embedder_fills_in_missing_vectors_and_the_querys(open_store):
    store = open_store(embed=letters)
    store.add([{"id": 1, "title": "a", "text": "ab"}, {"id": 2, "text": "aa", "vector": [0, 0, 1]}])
    assert "vector" not in store.get(1)
    assert [doc["vector"] for doc in store.documents(vectors=True)] == [[2, 1, 0], [0, 0, 1]]
    assert [hit.id for hit in store.search("cc", mode="vector")] == [2, 1]
    assert store.search("ab")[0].ranks.keys() == {"text", "vector", "fused"}
    assert [hit.id for hit in store.search("ab", mode="text")] == [1]
    assert store.search("") == []
    assert (store.stats()["dimension"], store.stats()["embedder"]) == (3, "letters")


def test_another_embedder_is_refused_and_none_is_needed_to_read(open_store):
    store = open_store(embed=letters)
    store.add({"id": 1, "text": "ab"})
    with pytest.raises(SettingsError, match="letters"):
        bm25store.open(store.path, embed=lambda texts: letters(texts))
    plain = open_store()
    assert len(plain.search("ab")) == len(plain.search(None, vector=[1, 0, 0])) == 1
    with pytest.raises(QueryError, match="embed"):
        plain.search("ab", mode="hybrid")
    with pytest.raises(DocumentError, match="embed"):
        plain.add({"id": 2, "text": "ab"})


def test_queries_are_embedded_by_their_own_method(open_store):
    class Asymmetric:
        name = "two-towers"
        __call__ = staticmethod(letters)

        def queries(self, texts):
            return [[0, 0, 1] for _ in texts]

    store = open_store(embed=Asymmetric())
    store.add([{"id": 1, "text": "a"}, {"id": 2, "text": "c"}])
    assert store.search("a", mode="vector")[0].id == 2
    assert store.stats()["embedder"] == "two-towers"


def test_rebuild_gives_vectors_and_keeps_them(store, open_store):
    store.add([{"id": 1, "text": "a"}, {"id": 2, "text": "c"}])
    open_store(embed=letters).rebuild()
    store.rebuild(language="none")
    assert [hit.id for hit in store.search(None, vector=[0, 0, 1])] == [2, 1]


@pytest.mark.parametrize(
    "embed",
    [
        lambda texts: 1 / 0,
        lambda texts: None,
        lambda texts: letters(texts)[1:],
        lambda texts: letters(texts * 2),
        lambda texts: [[float("nan")] for _ in texts],
    ],
)
def test_a_faulty_embedder_writes_nothing(open_store, embed):
    store = open_store(embed=embed)
    with pytest.raises(DocumentError, match="embedder"):
        store.add({"id": id, "text": "ab"} for id in range(3))
    assert (len(store), store.stats()["dimension"], store.stats()["embedder"]) == (0, None, None)
