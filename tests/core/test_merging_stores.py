"""`merge` gives the store that adding the same documents would have."""

from random import Random

import pytest
from fixtures import synthetic

import bm25store
from bm25store import StoreError, parse


def test_merged_stores_answer_like_a_direct_build(open_store):
    rng = Random(4)
    direct, merged = open_store("direct"), open_store("merged")
    parts = [open_store(f"part{number}") for number in range(10)]
    for number, part in enumerate([merged, *parts]):
        documents = [
            document | {"vector": [rng.random(), 1], "sparse": {rng.choice("abc"): rng.random()}}
            for document in synthetic.documents(rng, range(number * 250, number * 250 + 300))
        ]
        documents[100]["text"] = "parseHeader 上海的天气 installations"
        gone = range(number * 250 + 110, number * 250 + 120)
        for store in (direct, part):
            store.add(documents)
            store.delete(gone)
    assert merged.merge(part.path for part in parts) == 2900
    assert list(merged) == list(direct)
    searches = [
        *({"query": synthetic.query(rng), "where": synthetic.where(rng)} for _ in range(30)),
        {"query": parse('"bab bak" OR "parseHeader 上海"')},
        {"query": "installa", "prefix": True},
        {"query": None, "order_by": "-n"},
        {"query": None, "vector": [1, 0]},
        {"query": None, "sparse": {"a": 1, "b": 2}},
    ]
    for options in searches:
        found, due = (store.search(**options) for store in (merged, direct))
        assert [(hit.id, hit.score) for hit in found] == [(hit.id, hit.score) for hit in due]
    assert len(parts[0]) == 290


def test_merge_analyses_nothing_again(open_store):
    seen = []

    def split(text):
        seen.append(text)
        return text.split()

    store, part = open_store(analyzer=split), open_store("part", analyzer=split)
    part.add({"id": 1, "text": "red kayak"})
    store.merge([part.path])
    assert seen.count("red kayak") == store.count("kayak") == 1


@pytest.mark.parametrize(
    "options", [{"language": "german"}, {"analyzer": "whitespace"}, {"fields": ["text"]}]
)
def test_one_unlike_store_stops_the_whole_merge(store, open_store, options):
    like, unlike = open_store("like"), open_store("unlike", **options)
    like.add({"id": 1, "text": "kayak"})
    unlike.add({"id": 2, "text": "kayak"})
    with pytest.raises(bm25store.SettingsError, match="unlike"):
        store.merge([like.path, unlike.path])
    assert len(store) == 0


@pytest.mark.parametrize(("own", "other"), [([1, 0], [1, 0, 0]), ([1, 0], None), (None, [1, 0])])
def test_vectors_must_agree(store, open_store, own, other):
    part = open_store("part")
    store.add({"id": 1, "text": "", "vector": own})
    part.add({"id": 2, "text": "", "vector": other})
    with pytest.raises(StoreError, match=r"vector|dimension"):
        store.merge([part.path])
    assert len(store) == 1


def test_a_missing_part_is_not_created(store, tmp_path):
    with pytest.raises(bm25store.StoreNotFoundError):
        store.merge([tmp_path / "missing"])
    assert not (tmp_path / "missing").exists()
