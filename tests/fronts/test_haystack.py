import asyncio
from contextlib import closing
from datetime import UTC, datetime

import pytest
from haystack import Document, Pipeline
from haystack.components.preprocessors import DocumentSplitter
from haystack.components.writers import DocumentWriter
from haystack.dataclasses import ByteStream, SparseEmbedding
from haystack.document_stores.errors import DuplicateDocumentError
from haystack.errors import FilterError
from haystack.testing import document_store as suites
from haystack.utils.filters import document_matches_filter

from bm25store.errors import StoreNotFoundError
from bm25store.integrations.haystack import BM25StoreDocumentStore, BM25StoreRetriever


@pytest.fixture
def documents(tmp_path):
    with closing(BM25StoreDocumentStore(tmp_path / "notes.bm25")) as opened:
        yield opened
        opened.store.check()


def condition(field, operator, value):
    return {"field": field, "operator": operator, "value": value}


class TestConformance(suites.DocumentStoreBaseExtendedTests, suites.CountDocumentsByFilterTest):
    @pytest.fixture
    def document_store(self, documents):
        return documents

    def test_write_documents(self, document_store):
        """The suite leaves the default policy to each store. Ours refuses the whole batch."""
        known = Document(content="known")
        assert document_store.write_documents([known]) == 1
        with pytest.raises(DuplicateDocumentError):
            document_store.write_documents([Document(content="new"), known])
        assert document_store.filter_documents() == [known]


def test_every_part_of_a_document_comes_back(documents):
    written = [
        Document(blob=ByteStream(b"\x00\xff", meta={"n": 1}, mime_type="image/png")),
        Document(blob=ByteStream(b""), content=""),
        Document(content="a", embedding=[0.1, 0.2], sparse_embedding=SparseEmbedding([3], [0.5])),
        Document(content="b", meta={"id": 1, "text": "c", "title": 5}),
    ]
    documents.write_documents(written)
    assert documents.filter_documents() == written
    for field, value in (("meta.id", 1), ("meta.title", 5), ("id", written[3].id)):
        assert documents.filter_documents(condition(field, "==", value)) == written[3:]


@pytest.mark.parametrize("operator", ["==", "!=", ">", ">=", "<", "<="])
@pytest.mark.parametrize("moment", ["2024-03-01T00:00:00+00:00", "9999-12-31", "0001-01-01"])
def test_dates_compare_as_haystack_compares_them(documents, operator, moment):
    dates = [
        "2024-03-01T08:00:00+08:00",
        "2024-03-01T07:00:00+08:00",
        "2024-02-29T23:00:00-05:00",
        "2024-03-01",
        "2024-03-03T23:59:59",
        "2024-03-04",
        "1999-01-01",
        datetime(2024, 3, 1, tzinfo=UTC),
        None,
    ]
    written = [Document(id=str(n), content="x", meta={"at": at}) for n, at in enumerate(dates)]
    documents.write_documents(written)
    filters = condition("meta.at", operator, moment)
    expected = [doc for doc in written if document_matches_filter(filters, doc)]
    assert documents.filter_documents(filters) == expected


def test_a_filter_that_cannot_be_right_deletes_nothing(documents):
    documents.write_documents([Document(content="keep")])
    for filters in ({}, condition("content", "!=", "keep"), condition("meta.a", "!=", {"b": 1})):
        with pytest.raises(FilterError):
            documents.delete_by_filter(filters)
    assert documents.count_documents() == 1


def test_pipelines_write_search_and_reload(documents):
    writing = Pipeline()
    writing.add_component("split", DocumentSplitter(split_length=3, split_overlap=1))
    writing.add_component("write", DocumentWriter(documents))
    writing.connect("split", "write")
    sources = [
        Document(content="An otter swam up the river", meta={"lang": "en"}),
        Document(content="如何备份照片 otter", meta={"lang": "zh"}),
    ]
    writing.run({"split": {"documents": sources}})

    retriever = BM25StoreRetriever(documents, condition("meta.lang", "==", "zh"), top_k=1)
    searching = Pipeline()
    searching.add_component("find", retriever)
    reloaded = Pipeline.loads(
        searching.dumps(), allowed_modules=["bm25store.integrations.haystack"]
    )
    [found] = reloaded.run({"query": "otter"})["find"]["documents"]
    reloaded.get_component("find").document_store.close()
    assert found.content == sources[1].content
    assert found.score == documents.store.search("otter", where={"lang": "zh"})[0].score
    assert asyncio.run(retriever.run_async("otter")) == {"documents": [found]}


def test_a_store_made_elsewhere_is_searched_and_updated(store):
    store.add({"id": 1, "title": "Otters", "text": "They swim", "vector": [1.0, 0.0], "n": 1})
    with closing(BM25StoreDocumentStore(store.path)) as documents:
        assert documents.update_by_filter(condition("n", "==", 1), {"n": 2}) == 1
        [found] = documents.bm25_retrieval("otter")
    assert (found.id, found.content, found.meta) == ("1", "They swim", {"title": "Otters", "n": 2})
    assert list(store.get(1)["vector"]) == [1.0, 0.0]


def test_reading_creates_no_store(tmp_path):
    with pytest.raises(StoreNotFoundError):
        BM25StoreDocumentStore(tmp_path / "missing.bm25", readonly=True)
