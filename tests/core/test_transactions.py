"""Transactions, snapshots, and objects that outlive them."""

from enum import StrEnum

import pytest

from bm25store import DocumentError, StoreClosedError, StoreError


def note(id, text="kayak"):
    return {"id": id, "text": text}


def test_a_transaction_is_seen_whole_on_leaving(store, open_store):
    other = open_store()
    store.add(note(1))
    with store.transaction() as txn:
        assert txn.add([note(2), note(3)]) == 2
        assert txn.delete([1, 3]) == 2
        assert [txn.get(id) for id in (1, 2, 3)] == [None, note(2), None]
        assert list(other) == [note(1)]
    assert list(other) == [note(2)]


def test_an_exception_rolls_back(store):
    store.add(note(1))
    with pytest.raises(ZeroDivisionError), store.transaction() as txn:  # noqa: PT012
        txn.delete(1)
        txn.add(note(2))
        raise ZeroDivisionError
    assert list(store) == [note(1)]


def test_a_refused_add_leaves_the_rest_of_its_transaction(store):
    store.add(note(1))
    with store.transaction() as txn:
        txn.add(note(2))
        with pytest.raises(DocumentError):
            txn.add([note(1, "lost"), note(2, "lost"), note(3, "lost"), {"id": 4}])
        txn.add(note(5))
    assert list(store) == [note(1), note(2), note(5)]


def test_a_filter_sees_the_transactions_own_writes(store):
    store.add([note(1) | {"old": True}, note(2) | {"old": True}])
    with store.transaction() as txn:
        txn.add([note(1), note(3) | {"old": True}])
        assert txn.delete(where={"old": True}) == 2
    assert list(store) == [note(1)]


def test_writing_past_an_open_transaction_is_an_error_not_a_wait(store):
    with store.transaction(), pytest.raises(StoreError, match="transaction"):
        store.add(note(1))
    assert len(store) == 0


def test_a_snapshot_never_changes(store):
    store.add([note(1), note(2, "kayak paddle")])
    with store.snapshot() as view:
        before = [(hit.id, hit.score) for hit in view.search("kayak paddle")]
        store.delete(1)
        for id in range(2, 30):
            store.add(note(id, "canoe"))
        store.configure(synonyms=[["kayak", "canoe"]])
        store.rebuild(language="none")
        assert [(hit.id, hit.score) for hit in view.search("kayak paddle")] == before
        assert list(view) == [note(1), note(2, "kayak paddle")]
        assert (len(view), 1 in view, view.get(3), view.count("canoe")) == (2, True, None, 0)
    assert len(store) == 28


def test_a_hit_outlives_its_document_and_its_store(open_store):
    store = open_store()
    store.add(note(1, "red kayaks"))
    [hit] = store.search("kayak")
    store.delete(1)
    store.compact()
    store.close()
    assert (hit.id, hit.doc, hit.highlights("text")) == (1, note(1, "red kayaks"), [(4, 10)])
    assert hit.snippet(html=True) == "red <mark>kayaks</mark>"


READS = [
    len,
    list,
    lambda reader: 1 in reader,
    lambda reader: reader.get(1),
    lambda reader: reader.search("kayak"),
    lambda reader: reader.count(),
    lambda reader: reader.facets("tag"),
    lambda reader: reader.explain("kayak", 1),
    lambda reader: reader.suggest("ka"),
    lambda reader: reader.keywords(1),
    lambda reader: reader.similar(1),
]


@pytest.mark.parametrize("read", READS)
def test_reading_after_the_end(store, read):
    store.add(note(1))
    with store.snapshot() as view:
        read(view)
    with pytest.raises(StoreClosedError):
        read(view)
    store.close()
    store.close()
    with pytest.raises(StoreClosedError):
        read(store)


def test_writing_after_the_end(store):
    with store.transaction() as txn:
        txn.add(note(1))
    with pytest.raises(StoreClosedError):
        txn.add(note(2))
    store.close()
    with pytest.raises(StoreClosedError):
        store.delete(1)


def test_a_transaction_reads_back_what_it_has_already_compressed(store):
    def numbered(number):
        return {"id": number, "text": f"kayak{number}", "scan": bytes([number % 256]) * 5000}

    with store.transaction() as txn:
        txn.add(numbered(n) | {"vector": [1.0, float(n)]} for n in range(3000))
        for number in range(0, 3000, 111):
            assert txn.get(number) == numbered(number) | {"vector": [1.0, float(number)]}
    assert store.stats()["segments"] == 1
    store.check()


def test_an_id_comes_back_plain_before_the_commit_too(store):
    name = StrEnum("Name", "note").note
    with store.transaction() as transaction:
        transaction.add({"id": name, "text": ""})
        assert type(transaction.get("note")["id"]) is str
