"""Each structure of a segment stays true through writes, updates, and merges in small slices."""

from collections import Counter
from random import Random

import pytest
from fixtures import synthetic
from model import Model, assert_top, items, reach, typed

import bm25store
from bm25store.index.commit import writer
from bm25store.index.merge import policy
from bm25store.index.structures import columns, documents, terms_merge
from bm25store.query.filter_tree import parse_filter
from bm25store.search.metadata.filters import passing

KINDS = ["bool", "number", "str", "time", "bytes"]  # in the order that they sort
LONG_KEY = "k" * 200
KEYS = ["n", "any", "tags", "by.team", "title", "text", f"{LONG_KEY}.deep"]


def manifest(store):
    with store._session.viewing() as view:
        return view.manifest


def update(store, where, root, values):
    with store.transaction() as transaction, transaction._call() as active:
        with active.settled() as view:
            numbers = passing(view, parse_filter(where))
        active.update_numbers(view, numbers, root, values)


def values_of(document, key):
    return [one for value in reach(document, key) for one in items(value) or [value] * (not value)]


def comparable(value):
    kind, plain = typed(value)
    return kind if value is None else (KINDS.index(kind), plain)


def assert_metadata(store, selected, key, where):
    held = {doc["id"]: {comparable(v) for v in values_of(doc, key) if v != []} for doc in selected}
    counted = {comparable(value): count for value, count in store.facets(key, where=where)}
    assert counted == Counter(value for values in held.values() for value in values), key
    sortable = {id: values - {"NoneType"} for id, values in held.items()}
    for sign, pick in (("", min), ("-", max)):
        having = [id for id in sortable if sortable[id]]
        having.sort(key=lambda id: pick(sortable[id]), reverse=bool(sign))
        due = having + [id for id in sortable if not sortable[id]]
        for k in (3, len(due)):
            assert [h.id for h in store.search(None, k, where=where, order_by=sign + key)] == due[
                :k
            ]


def assert_agrees(store, model, rng):
    where = rng.choice([None, synthetic.where(rng)])
    selected = model.select(where)
    assert list(store.documents(where)) == selected
    assert_metadata(store, selected, rng.choice(KEYS), where)
    query = synthetic.query(rng)
    assert_top(store.search(query, where=where), model.scores(query, where=where), 10)
    if selected:
        chosen = rng.choice(selected)
        assert store.search(vector=chosen["vector"], k=1, where=where)[0].doc == chosen
    word = rng.choice(synthetic.WORDS[:20])
    texts = [text for doc in model.select() for key in model.fields for text in items(doc.get(key))]
    with store._session.viewing() as view:
        counted = view.occurrences(view.look_up(b"t" + word.encode()))
    assert counted == " ".join(texts).split().count(word)


def change(rng):
    """A root, and all its keys afterwards."""
    root, value = rng.choice(
        [
            ("n", rng.randrange(1000)),
            ("any", rng.choice(synthetic.VALUES)),
            ("tags", rng.sample(synthetic.TAGS, rng.randrange(3))),
            ("by", {"team": rng.choice(synthetic.TAGS)}),
            (LONG_KEY, {"deep": rng.randrange(3)}),
        ]
    )
    return root, {root: value} if rng.random() < 0.8 else {}


@pytest.mark.parametrize("seed", range(3))
def test_any_history_equals_the_model(open_store, tmp_path, monkeypatch, seed):
    rng, model, store = Random(seed), Model(), open_store()
    monkeypatch.setattr(writer, "_MERGE_BUDGET", rng.choice([3000, 30_000]))
    monkeypatch.setattr(writer, "_MERGE_BUDGET_PER_BYTE", seed % 2 * 4)
    monkeypatch.setattr(writer, "_MERGE_BUDGET_PER_DELETE", 0)
    monkeypatch.setattr(terms_merge, "PIECE", 50)
    monkeypatch.setattr(documents, "SMALL_BYTES", 3000)
    monkeypatch.setattr(policy, "MOST_UPDATES", 12)
    stopped_in = set()
    for _ in range(70):
        act = rng.choices(["add", "delete", "update", "rewrite"], [10, 3, 8, 1])[0]
        ids = rng.choices(range(4000), k=rng.choice([1, 5, 40, 40, 300, 1200]))
        if act == "add":
            added = synthetic.documents(rng, ids)
            for document in added:
                document["text"] = document["text"][:1000]  # only so much of a value is ordered
                document["vector"] = [
                    rng.randrange(1, 4096) / 64 * sign for sign in (1, -1, 1, 1, -1)
                ]
                document |= {LONG_KEY: {"deep": 7}} if rng.random() < 0.1 else {}
            store.add(added)
            model.add(added)
        elif act == "delete":
            assert store.delete(ids[:100]) == model.delete(ids[:100])
        elif act == "update":
            where, (root, values) = (
                rng.choice([{"id": {"$in": ids}}, synthetic.where(rng)]),
                change(rng),
            )
            for document in model.select(where):
                document.pop(root, None)
                document.update(values)
            update(store, where, root, values)
        else:
            copy = tmp_path / "copy.bm25"
            store.backup(copy)
            with open_store(f"merged{rng.random()}.bm25") as merged:
                merged.merge([copy, store.path])
                assert_agrees(merged, model, rng)
            bm25store.verify(copy)
            assert list(bm25store.salvage(store.path)) == list(bm25store.salvage(copy))
            copy.unlink()
        stopped_in |= {merge.structure for merge in manifest(store).merges}
        assert_agrees(store, model, rng)
    assert "terms" in stopped_in
    store.check()
    store.compact()
    store.check()
    assert not any(info.updates for info in manifest(store).segments)
    assert_agrees(store, model, rng)


def test_an_update_analyses_nothing_and_leaves_snapshots_as_they_were(open_store):
    analysed = []
    store = open_store(analyzer=lambda text: analysed.append(text) or text.split())
    store.add({"id": n, "text": f"note {n}", "read": False} for n in range(2000))
    [before] = manifest(store).segments
    analysed.clear()
    with store.snapshot() as snapshot:
        for below in (1500, 10):
            update(store, {"id": {"$lt": below}}, "read", {"read": below == 1500})
        store.add({"id": "later", "text": "so that retired ids are removed"})
        assert snapshot.facets("read") == [(False, 2000)]
    assert store.facets("read") == [(True, 1490), (False, 510)]
    assert not any(text.startswith("note") for text in analysed)
    assert manifest(store).segments[0]._replace(updates=None) == before


def test_an_updated_value_leaves_no_trace_in_a_backup(store, tmp_path):
    store.add({"id": 1, "text": "", "pin": "zqxjkv"})
    update(store, {"id": 1}, "pin", {"pin": "wvutsr"})
    update(store, {"id": 1}, "pin", {})
    store.backup(tmp_path / "copy.bm25")
    for secret in (b"zqxjkv", b"wvutsr"):
        assert secret in open(store.path, "rb").read()  # noqa: SIM115
        assert secret not in (tmp_path / "copy.bm25").read_bytes()


@pytest.mark.parametrize("deleted", [0, 100])
def test_a_merge_leaves_documents_and_vectors_where_they_are(store, tmp_path, monkeypatch, deleted):
    """With no deletes, and whole windows, it copies the blocks of long lists too."""
    monkeypatch.setattr(documents, "SMALL_BYTES", 30_000)
    monkeypatch.setattr(policy, "LARGEST_SHARE", 1)
    rng, model, packs = Random(1), Model(), []
    for first in range(0, 6 * 3264, 3264):
        packs = [pack.id for info in manifest(store).segments for pack in info.packs]
        added = synthetic.documents(rng, range(first, first + 3264))
        added = [document | {"vector": [1.0, float(document["id"])]} for document in added]
        gone = rng.sample(range(first, first + 3264), deleted)
        with store.transaction() as transaction:
            for target in (transaction, model):
                target.add(added)
                target.delete(gone)
    [merged] = manifest(store).segments
    assert [pack.id for pack in merged.packs][:-1] == packs
    store.delete(0)
    model.delete([0])
    store.backup(tmp_path / "copy.bm25")  # which has to copy the packs that its merge passes on
    assert list(store) == list(bm25store.salvage(tmp_path / "copy.bm25")) == model.select()
    assert store.search(vector=[1, 5], k=1)[0].id == min(model.select(), key=_far_from_five)["id"]
    for query in ("bab", "bak zuz", "dap fok bab"):
        assert_top(store.search(query), model.scores(query), 10)


def _far_from_five(document):
    return -(1 + 5 * document["id"]) / (1 + document["id"] ** 2) ** 0.5


def test_columns_are_stored_and_merged_across_stretches(store):
    count = columns.STRETCH + 5000
    for ids in (range(count - 2000), range(count - 2000, count)):
        store.add({"id": n, "text": "", "v": n * 7919 % 100_003, "few": n % 200} for n in ids)
    store.compact()
    [info] = manifest(store).segments
    assert info.streams.keys() >= {columns.HEADS, columns.BLOCKS}
    assert not any(name.startswith("column pairs") for name in info.streams)
    due = sorted(range(count), key=lambda n: -(n * 7919 % 100_003))[:30]
    assert [hit.id for hit in store.search(None, 30, order_by="-v")] == due
    assert store.count(where={"v": {"$lt": 70_000}}) == sum(
        n * 7919 % 100_003 < 70_000 for n in range(count)
    )
    assert store.count(where={"few": {"$gte": 50}}) == sum(n % 200 >= 50 for n in range(count))


def test_lengths_of_both_widths_merge(store):
    added = [{"id": 1, "text": "bab " * 70_000}, {"id": 2, "title": "bab", "text": "bak"}]
    for document in added:
        store.add(document)
    scorer = bm25store.BM25(weights={"title": 1, "text": 2})
    for _ in ("apart", "merged"):
        assert_top(store.search("bab", scorer=scorer), Model(added).scores("bab", scorer), 10)
        store.compact()
