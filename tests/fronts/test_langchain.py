import asyncio

import numpy as np
import pytest
from fronts.loader_values import SEVERAL, SINGLE
from langchain_core.documents import Document
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_tests.integration_tests import RetrieversIntegrationTests, indexer

from bm25store.errors import DocumentError, SettingsError, UsageError
from bm25store.integrations.langchain import BM25StoreIndex, BM25StoreRetriever


@pytest.fixture
def notes(store):
    store.add(
        {"id": n, "text": f"备份照片 backup {'again ' * n}", "owner": "ab"[n % 2], "n": n}
        for n in range(6)
    )
    return store


class TestRetrieverConformance(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _keep_store(self, notes):
        self.store = notes

    @property
    def retriever_constructor(self):
        return BM25StoreRetriever

    @property
    def retriever_constructor_params(self):
        return {"store": self.store}

    @property
    def retriever_query_example(self):
        return "照片"


class TestIndexConformance(indexer.DocumentIndexerTestSuite):
    @pytest.fixture
    def index(self, store):
        return BM25StoreIndex(store=store)


class TestAsyncIndexConformance(indexer.AsyncDocumentIndexTestSuite):
    @pytest.fixture
    def index(self, store):
        return BM25StoreIndex(store=store)


def test_a_querys_filter_cannot_widen_the_retrievers(notes):
    retriever = BM25StoreRetriever(store=notes, where={"owner": "a"})
    assert [doc.id for doc in retriever.invoke("backup", where={"n": {"$gt": 0}})] == ["2", "4"]
    assert retriever.invoke("backup", where={"owner": "b"}) == []
    assert [doc.id for doc in asyncio.run(retriever.ainvoke("backup", k=1, where=None))] == ["0"]
    with pytest.raises(ValueError, match="filter"):
        BM25StoreRetriever(store=notes, filter={"owner": "a"})


def test_scores_and_search_options(notes):
    retriever = BM25StoreRetriever(store=notes, score_key="score", search_kwargs={"match": "all"})
    scores = [doc.metadata["score"] for doc in retriever.invoke("backup again")]
    assert scores == [hit.score for hit in notes.search("backup again", 4, match="all")]


def test_metadata_with_reserved_names_comes_back(store):
    metadata = {"id": 7, "text": "other", "vector": "north", "_meta": 1, "_haystack": 2}
    written = BM25StoreIndex(store=store)
    written.upsert([Document("otter", id="a", metadata=metadata)])
    assert written.invoke("otter", where={"_meta.id": 7}) == [
        Document("otter", id="a", metadata=metadata)
    ]


@pytest.mark.parametrize(("given", "kept"), SINGLE, ids=repr)
def test_a_loaders_value_is_stored_and_found(store, given, kept):
    written = BM25StoreIndex(store=store)
    written.upsert([Document("otter", metadata={"k": value}) for value in (given, "other")])
    for found in (
        written.invoke("otter", where={"k": given}),
        BM25StoreRetriever(store=store, where={"k": {"$in": [given]}}).invoke("otter"),
    ):
        assert [doc.metadata for doc in found] == [{"k": kept}]


def test_collections_and_other_keys_are_stored_and_found(store):
    written = BM25StoreIndex(store=store)
    metadata = {number: given for number, (given, _) in enumerate(SEVERAL)}
    written.upsert([Document("otter", metadata=metadata), Document("otter")])
    [found] = written.invoke("otter", where={1: {"$all": np.array([1, 4])}})
    assert found.metadata == {str(number): kept for number, (_, kept) in enumerate(SEVERAL)}


def test_a_delete_without_ids_deletes_nothing(notes):
    written = BM25StoreIndex(store=notes)
    assert written.delete([])["num_deleted"] == 0
    with pytest.raises(UsageError, match="ids"):
        written.delete(where={"id": {"$nin": []}})
    assert len(notes) == 6


def test_a_bad_batch_is_not_stored(store):
    written = BM25StoreIndex(store=store)
    with pytest.raises(DocumentError):
        written.upsert([Document("good"), Document("bad", metadata={"value": object()})])
    assert len(store) == 0


def test_a_store_with_other_fields_is_read_but_not_written(open_store):
    store = open_store(fields=["name", "about"])
    store.add({"id": 1, "name": "Kettle", "about": ["Boils water", "Whistles"]})
    written = BM25StoreIndex(store=store)
    assert written.invoke("water")[0].page_content == "Kettle\nBoils water\nWhistles"
    with pytest.raises(SettingsError, match="rebuild"):
        written.upsert([Document("unsearchable", metadata={"name": "Pan"})])


def test_the_indexing_api_keeps_a_store_current(store):
    written, records = BM25StoreIndex(store=store), InMemoryRecordManager("notes")
    for texts in (["otter", "heron"], ["otter", "beaver"]):
        documents = [Document(text) for text in texts]
        result = index(documents, records, written, cleanup="full", key_encoder="sha256")
    assert (result["num_added"], result["num_deleted"]) == (1, 1)
    assert sorted(doc["text"] for doc in store) == ["beaver", "otter"]
