import asyncio
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest
from fronts.loader_values import SEVERAL, SINGLE
from haystack import Document, Pipeline
from haystack.components.preprocessors import DocumentSplitter
from haystack.components.retrievers import FilterRetriever
from haystack.components.writers import DocumentWriter
from haystack.dataclasses import ByteStream, SparseEmbedding
from haystack.document_stores.errors import DuplicateDocumentError
from haystack.errors import FilterError
from haystack.testing import document_store as suites
from haystack.testing import document_store_async as async_suites
from haystack.utils.filters import document_matches_filter

from bm25store.errors import DocumentError, StoreClosedError, StoreNotFoundError
from bm25store.integrations.haystack import BM25StoreDocumentStore, BM25StoreRetriever


@pytest.fixture
def documents(tmp_path):
    with closing(BM25StoreDocumentStore(tmp_path / "notes.bm25")) as opened:
        yield opened
        opened.store.check()


def condition(field, operator, value):
    return {"field": field, "operator": operator, "value": value}


def joined(operator, *conditions):
    return {"operator": operator, "conditions": list(conditions)}


def pipeline_of(component):
    pipeline = Pipeline()
    pipeline.add_component("only", component)
    return pipeline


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


class TestAsyncConformance(
    async_suites.CountDocumentsAsyncTest,
    async_suites.CountDocumentsByFilterAsyncTest,
    async_suites.DeleteAllAsyncTest,
    async_suites.DeleteByFilterAsyncTest,
    async_suites.DeleteDocumentsAsyncTest,
    async_suites.FilterDocumentsAsyncTest,
    async_suites.UpdateByFilterAsyncTest,
    async_suites.WriteDocumentsAsyncTest,
):
    @pytest.fixture
    def document_store(self, documents):
        return documents

    @pytest.mark.asyncio
    async def test_write_documents_async(self, document_store):
        known = Document(content="known")
        assert await document_store.write_documents_async([known]) == 1
        with pytest.raises(DuplicateDocumentError):
            await document_store.write_documents_async([known])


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
    # Haystack 3.0 reads dates only when it orders them.
    bounds = [condition("meta.at", bound, moment) for bound in (">=", "<=")]
    same = {"==": joined("AND", *bounds), "!=": joined("NOT", *bounds)}.get(operator, filters)
    expected = [doc for doc in written if document_matches_filter(same, doc)]
    assert documents.filter_documents(filters) == expected


def test_a_filter_that_cannot_be_right_deletes_nothing(documents):
    documents.write_documents([Document(content="keep")])
    for filters in (condition("content", "!=", "keep"), condition("meta.a", "!=", {"b": 1})):
        with pytest.raises(FilterError, match=r"cannot filter|one value"):
            documents.delete_by_filter(filters)
    assert documents.count_documents() == 1


@pytest.mark.parametrize(
    "filters",
    [
        {},
        joined("AND"),
        condition("id", "not in", []),
        condition("meta.n", "not in", []),
        joined("NOT", condition("meta.n", "in", [])),
        joined("NOT", joined("OR")),
        joined("NOT", condition("meta.n", ">", None)),
        joined("AND", joined("AND"), condition("meta.n", "not in", [])),
        joined("OR", condition("meta.n", "==", 2), condition("meta.n", "not in", [])),
    ],
    ids=str,
)
def test_a_filter_left_without_a_condition_deletes_nothing(documents, filters):
    documents.write_documents([Document(content="keep", meta={"n": 1})])
    with pytest.raises(FilterError, match="delete_all_documents"):
        documents.delete_by_filter(filters)
    assert documents.count_documents_by_filter(filters) == 1


@pytest.mark.parametrize(
    ("filters", "left"),
    [
        (condition("meta.n", "in", []), "ab"),
        (joined("OR"), "ab"),
        (joined("AND", condition("meta.n", "==", 1), condition("id", "not in", [])), "b"),
        (condition("meta.n", "not in", [1]), "a"),
        (condition("meta.n", "!=", None), ""),
        (condition("meta.at", "!=", "1999-01-01"), ""),  # No stored date is near that one.
        (joined("NOT", condition("meta.at", ">", "2024-06-01")), "b"),
    ],
    ids=str,
)
def test_a_filter_with_a_condition_deletes_its_matches(documents, filters, left):
    metas = {"a": {"n": 1, "at": "2024-01-01"}, "b": {"n": 2, "at": "2025-01-01"}}
    documents.write_documents([Document(id=id, content="x", meta=metas[id]) for id in metas])
    assert documents.delete_by_filter(filters) == 2 - len(left)
    assert [doc.id for doc in documents.filter_documents()] == list(left)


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


@pytest.mark.parametrize(
    "close", [Pipeline.close, lambda closed: asyncio.run(closed.close_async())]
)
def test_a_closed_pipeline_releases_the_file_and_runs_again(tmp_path, monkeypatch, close):
    monkeypatch.chdir(tmp_path)
    documents = BM25StoreDocumentStore("notes.bm25")
    writing, searching = map(
        pipeline_of, [DocumentWriter(documents), BM25StoreRetriever(documents)]
    )
    monkeypatch.chdir(tmp_path.parent)
    for count in 1, 2:
        writing.run({"documents": [Document(content=f"otter {count}")]})
        close(writing)
        assert len(searching.run({"query": "otter"})["only"]["documents"]) == count
        underneath = documents.store
        assert underneath.path == str(tmp_path / "notes.bm25")
        close(searching)
        with pytest.raises(StoreClosedError):
            len(underneath)


def test_closing_lets_a_call_in_progress_finish(documents):
    def closed_halfway():
        yield Document(content="first")
        documents.close()
        yield Document(content="second")

    underneath = documents.store
    assert documents.write_documents(closed_halfway()) == 2
    with pytest.raises(StoreClosedError):
        len(underneath)
    assert documents.count_documents() == 2


def test_haystacks_own_components_run_asynchronously(documents):
    written = [Document(content="otter")]
    asyncio.run(pipeline_of(DocumentWriter(documents)).run_async({"documents": written}))
    listing = pipeline_of(FilterRetriever(documents))
    filters = condition("id", "==", written[0].id)
    answer = asyncio.run(listing.run_async({"only": {"filters": filters}}))
    assert answer["only"]["documents"] == written


@pytest.mark.parametrize("form", [list, tuple, np.asarray])
def test_embeddings_may_come_from_numpy(documents, form):
    values, indices = form(np.array([0.5, 2], np.float32)), form(np.array([3, 9]))
    sparse = SparseEmbedding(indices, values)
    documents.write_documents([Document(id="a", embedding=values, sparse_embedding=sparse)])
    [found] = documents.filter_documents()
    assert (found.embedding, found.sparse_embedding) == (
        [0.5, 2],
        SparseEmbedding([3, 9], [0.5, 2]),
    )


@pytest.mark.skipif(not hasattr(Document, "multivector_embedding"), reason="needs a later Haystack")
def test_a_multivector_embedding_comes_back(documents):
    vectors = list(np.eye(2, dtype=np.float32))
    documents.write_documents([Document(content="a", multivector_embedding=vectors)])
    assert documents.filter_documents()[0].multivector_embedding == [[1, 0], [0, 1]]


def test_a_blobs_meta_is_made_plain_or_refused(documents):
    meta = {1: np.int64(2), "at": datetime(2024, 3, 1), "file": "caf\udce9"}
    documents.write_documents([Document(blob=ByteStream(b"", meta=meta))])
    with pytest.raises(DocumentError, match=r"'bad'.*of type object"):
        documents.write_documents([Document(id="bad", blob=ByteStream(b"", meta={"k": object()}))])
    [found] = documents.filter_documents()
    assert found.blob.meta == {"1": 2, "at": "2024-03-01T00:00:00", "file": "caf\udce9"}


@pytest.mark.parametrize(("given", "kept"), SINGLE, ids=repr)
def test_a_loaders_value_is_stored_and_found(documents, given, kept):
    metas = {"a": {"k": given}, "b": {"k": "other"}}
    documents.write_documents([Document(id=id, content="x", meta=metas[id]) for id in metas])
    for filters in (condition("meta.k", "==", given), condition("meta.k", "in", [given])):
        assert [doc.meta for doc in documents.filter_documents(filters)] == [{"k": kept}]


def test_an_update_and_a_range_take_a_loaders_values(documents):
    documents.write_documents([Document(content="x", meta={"n": 2, "0": "old"})])
    meta = {number: given for number, (given, _) in enumerate(SEVERAL)}
    assert documents.update_by_filter(condition("meta.n", ">", np.int64(1)), meta) == 1
    plain = {str(number): kept for number, (_, kept) in enumerate(SEVERAL)}
    assert documents.filter_documents()[0].meta == {"n": 2} | plain
