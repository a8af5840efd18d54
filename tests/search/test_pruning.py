"""Pruning changes nothing, where words come in clusters and ceilings differ from place to place."""

from random import Random

import pytest

import bm25store
from bm25store import BM25, TfIdf

DOCUMENTS = 50_000
WORDS = [f"w{number}" for number in range(24)]


def clustered(rng):
    for start in range(0, DOCUMENTS, 5000):
        rates = [rng.choice([0, 0, 0, 1, 3]) * 0.4 / 1.4**rank for rank in range(len(WORDS))]
        most = [rng.choice([1, 1, 5]) for _ in WORDS]
        for id in range(start, start + 5000):
            richness = 40 if id % 40 == 0 else 1  # so that rare words meet
            words = [
                f"{word} " * rng.randint(1, times)
                for word, rate, times in zip(WORDS, rates, most, strict=True)
                if rng.random() < rate * richness
            ]
            text = "".join(words) + "filler " * rng.randint(1, 30)
            yield {
                "id": id,
                "title": rng.choice(words or [""]) * (id % 9 == 0),
                "text": text,
                "n": id % 50,
            }


@pytest.fixture(scope="module")
def clusters(tmp_path_factory):
    rng = Random(3)
    with bm25store.open(tmp_path_factory.mktemp("clusters") / "clusters.bm25") as store:
        store.add(clustered(rng))
        store.delete(rng.sample(range(DOCUMENTS), 500))
        store.configure(stop_words=WORDS[::5])
        yield store


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"match": "all"},
        {"where": {"n": 7}},
        {"where": {"n": {"$gt": 7}}},
        {"scorer": TfIdf()},
        {"scorer": BM25(weights={"title": 0})},
    ],
    ids=str,
)
def test_top_k_is_the_head_of_the_whole_ranking(clusters, options):
    rng = Random(str(options))
    for _ in range(150):
        query = " ".join(rng.sample(WORDS[rng.choice([0, 8, 8]) :], rng.choice([2, 2, 3, 6])))
        whole = clusters.search(query, DOCUMENTS, **options)
        assert len(whole) == clusters.count(query, **options)
        for k in (1, 2, 3, 5, 10, 100):
            assert clusters.search(query, k, **options) == whole[:k], query
