"""Pages, joined, equal one long search, for every kind of search."""

from itertools import pairwise
from random import Random
from zlib import crc32

import pytest
from fixtures import synthetic
from model import items

import bm25store
from bm25store import BM25L, RRF, Boolean, Fusion, TfIdf, Weighted, fuse, parse

EVERYTHING = 10_000


class Penalties(Fusion):
    """Scores below zero, and absence that beats a low rank."""

    def shares(self, scores, index, lists):
        return [-float(rank // 2) for rank in range(len(scores))], -3


def coarsely(query, texts):
    """A reranker with many ties, and scores below any list's."""
    return [-2 - crc32(text.encode()) % 7 for text in texts]


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """Several segments with deletes. Short texts and coarse vectors make many ties."""
    rng = Random(11)
    with bm25store.open(tmp_path_factory.mktemp("pages") / "pages.bm25") as store:
        for size in (300, 70, 20, 3):
            store.add(
                synthetic.document(rng, id)
                | {"vector": [rng.randint(-2, 2) for _ in range(3)]}
                | {"sparse": {rng.choice("xyzw"): rng.randint(1, 3)}}
                | {"file": min(int(rng.expovariate(0.15)), 30)}
                | {"authors": rng.sample(range(60), rng.choice([0, 1, 1, 1, 2, 3]))}
                for id in rng.sample(range(330), size)
            )
            store.delete(rng.sample(range(330), 12))
        assert store.stats()["segments"] > 1
        assert store.stats()["deleted"]
        yield store


def parsed(rng):
    a, b, c = rng.sample(synthetic.WORDS[:8], 3)
    forms = [f"+{a} {b}", f'"{a} {b}"~2', f"{a} {b} -{c}", f"{a} AND {b} OR {c}^2", f"-{a}"]
    return parse(rng.choice([*forms, f"title:{a} {b}", f"{a[:2]}* {b}", f"{a} OR (NOT {b})"]))


def vector(rng):
    return {"vector": [rng.randint(-2, 2) for _ in range(3)]}


def sparse(rng):
    return {"sparse": dict.fromkeys(rng.sample("xyzw", 2), 1)}


def others(rng):
    return rng.choice([vector(rng), sparse(rng), vector(rng) | sparse(rng)])


FUSIONS = [RRF(), RRF(0), Weighted(0.3), Weighted(1, "zscore"), Weighted(0.5, "rank"), Penalties()]
KINDS = {
    "text": lambda rng: {},
    "order_by": lambda rng: {"order_by": rng.choice(["n", "-file", "authors", "-any"])},
    "vector": lambda rng: vector(rng) | {"mode": "vector"},
    "sparse": lambda rng: sparse(rng) | {"query": None},
    "vector and sparse": lambda rng: vector(rng) | sparse(rng) | {"query": None},
    **{
        f"hybrid {fusion}": lambda rng, fusion=fusion: others(rng) | {"fusion": fusion}
        for fusion in FUSIONS
    },
    "reranked": lambda rng: {"rerank": coarsely},
    "reranked vector": lambda rng: vector(rng) | {"mode": "vector", "rerank": coarsely},
    "reranked hybrid": lambda rng: (
        others(rng) | {"fusion": rng.choice(FUSIONS), "rerank": coarsely}
    ),
}
# Each of these joins any kind of search.
TWISTS = {
    "plain": lambda rng: {},
    "parsed": lambda rng: {"query": parsed(rng)},
    "everything": lambda rng: {"query": None},
    "match": lambda rng: {"match": rng.choice(["all", "loose"])},
    "prefix": lambda rng: (
        {"query": f"{synthetic.words(rng, 1)} {rng.choice(['b', 'da'])}"} | {"prefix": True}
    ),
    "fuzzy": lambda rng: {"query": "baxx dabb", "fuzzy": True, "prefix": rng.random() < 0.5},
    "feedback": lambda rng: {"feedback": True},
    "filter": lambda rng: {"where": synthetic.where(rng)},
    "scorer": lambda rng: {"scorer": rng.choice([BM25L(), TfIdf(), Boolean()])},
}


def searches(kind):
    """Every twist alone, and then several at once."""
    rng = Random(kind)
    twists = list(TWISTS.values())
    for chosen in [*([twist] for twist in twists), *(rng.sample(twists, 3) for _ in range(6))]:
        options = {"query": synthetic.words(rng, 3), "candidates": rng.choice([0, 1, 7, 30, 100])}
        for twist in chosen:
            options |= twist(rng)
        yield options | KINDS[kind](rng), rng


def seen(hits):
    return [(hit.id, hit.score, hit.ranks) for hit in hits]


def first_of_each(hits, key):
    taken = set()
    for hit in hits:
        own = set(items(hit.doc.get(key)))
        if not own & taken:
            taken |= own
            yield hit


@pytest.mark.parametrize("collapse", [None, "file", "authors"])
@pytest.mark.parametrize("kind", KINDS)
def test_pages_joined_equal_one_long_search(varied, kind, collapse):
    for options, rng in searches(kind):
        whole = varied.search(**options, k=EVERYTHING)
        assert len({hit.id for hit in whole}) == len(whole), options
        if kind != "order_by":
            assert all(a.score >= b.score for a, b in pairwise(whole)), options
        due = list(first_of_each(whole, collapse)) if collapse else whole
        pages = []
        while len(pages) <= len(due):
            k = rng.randint(1, 4 + len(pages))
            page = varied.search(**options, k=k, offset=len(pages), collapse=collapse)
            pages += page
            if len(page) < k:
                break
        assert seen(pages) == seen(due), options


@pytest.mark.parametrize("rerank", [None, coarsely])
@pytest.mark.parametrize("fusion", FUSIONS, ids=repr)
def test_the_rest_follow_the_candidates_by_their_best_rank(varied, fusion, rerank):
    given = {"text": {"query": "bak bub"}, "sparse": {"sparse": {"x": 1}}}
    lists = {name: varied.search(**one, k=EVERYTHING) for name, one in given.items()}
    best = {}
    for order, (name, hits) in enumerate(lists.items()):
        for rank, hit in enumerate(hits, 1):
            place = (rank, order, name, hit.score)
            best[hit.id] = min(best.get(hit.id, place), place)
    fused = fuse([[(hit.id, hit.score) for hit in hits[:9]] for hits in lists.values()], fusion)

    options = {"fusion": fusion, "rerank": rerank, "candidates": 9}
    hits = varied.search("bak bub", EVERYTHING, sparse={"x": 1}, **options)
    head, rest = hits[: len(fused)], hits[len(fused) :]
    assert {hit.id: hit.ranks["fused"][1] for hit in head} == dict(fused)
    assert [hit.id for hit in rest] == sorted(best.keys() - dict(fused).keys(), key=best.get)
    for place, hit in enumerate(rest, len(head) + 1):
        rank, _, name, score = best[hit.id]
        assert (hit.ranks[name], hit.ranks["fused"][0]) == ((rank, score), place)
        assert hit.score == head[-1].score


@pytest.mark.parametrize("collapse", [None, "file"])
@pytest.mark.parametrize(("k", "offset"), [(1, 0), (200, 0), (10, 150)])
def test_a_reranker_sees_the_candidates_whatever_the_page(varied, k, offset, collapse):
    calls = []

    def rerank(query, texts):
        calls.append(len(texts))
        return coarsely(query, texts)

    varied.search("bab", k, offset=offset, collapse=collapse, rerank=rerank, candidates=12)
    assert calls == [12]


def test_hits_past_the_reranked_keep_their_order(varied):
    plain = varied.search("bab", EVERYTHING)
    hits = varied.search("bab", EVERYTHING, rerank=coarsely, candidates=12)
    assert [hit.id for hit in hits[12:]] == [hit.id for hit in plain[12:]]
    assert {hit.score for hit in hits[12:]} == {hits[11].score}
