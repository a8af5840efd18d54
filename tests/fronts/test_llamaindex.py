import asyncio

import numpy as np
import pytest
from fronts.loader_values import SEVERAL, SINGLE
from llama_index.core import Document
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.core.schema import TextNode
from llama_index.core.tools import RetrieverTool
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from llama_index.core.vector_stores.utils import build_metadata_filter_fn

from bm25store.errors import DocumentError, QueryError
from bm25store.integrations.llamaindex import BM25StoreRetriever

METADATA = {
    "a": {"year": 2020, "tags": ["x", "y"], "id": "first"},
    "b": {"year": 2022, "tags": ["y"], "note": ""},
    "c": {"year": 2024, "tags": [], "note": "read"},
    "d": {"note": None},
}


def condition(key, operator, value):
    return MetadataFilter(key=key, operator=operator, value=value)


def found(store, filters):
    retriever = BM25StoreRetriever(store, 10, filters=filters)
    retriever.insert_nodes(TextNode(id_=id, text="otter", metadata=m) for id, m in METADATA.items())
    return [hit.node_id for hit in retriever.retrieve("otter")]


def test_split_nodes_come_back_whole_and_leave_with_their_source(store):
    source = Document(
        id_="river",
        text="An otter swam up the river while a heron watched from the reeds",
        metadata={"id": 1},
        excluded_llm_metadata_keys=["id"],
    )
    splitter = TokenTextSplitter(chunk_size=8, chunk_overlap=0, tokenizer=str.split)
    nodes = splitter.get_nodes_from_documents([source])
    retriever = BM25StoreRetriever(store)
    assert retriever.insert_nodes([*nodes, Document(text="如何备份照片")]) == len(nodes) + 1 > 2

    [hit] = retriever.retrieve("reeds")
    assert hit.node == nodes[-1]
    assert hit.score == store.search("reeds")[0].score
    assert asyncio.run(retriever.aretrieve("reeds")) == [hit]
    assert retriever.delete_ref_doc("river") == len(nodes)
    assert [hit.text for hit in retriever.retrieve("reeds 照片")] == ["如何备份照片"]


def test_a_store_made_elsewhere_serves_as_an_agents_tool(store):
    store.add([{"id": 1, "text": "如何备份照片", "path": "a.md"}, {"id": 2, "text": "今天下雨"}])
    answer = RetrieverTool.from_defaults(BM25StoreRetriever(store))("备份").content
    assert "如何备份照片" in answer
    assert "a.md" in answer
    assert "下雨" not in answer


@pytest.mark.parametrize("joined_by", ["and", "or", "not"])
@pytest.mark.parametrize(
    "conditions",
    [
        [],
        *([("year", operator, 2022)] for operator in ("==", "!=", ">", ">=", "<", "<=")),
        *([("year", operator, [2020, 2024])] for operator in ("in", "nin")),
        *([("tags", operator, ["x", "y"])] for operator in ("any", "all")),
        [("tags", "contains", "x")],
        [("note", "is_empty", None)],
        [("tags", "is_empty", None)],
        [("id", "==", "first")],
        [("year", ">", 2020), ("tags", "contains", "y")],
    ],
    ids=str,
)
def test_filters_agree_with_llamaindex(store, conditions, joined_by):
    filters = MetadataFilters(filters=[condition(*c) for c in conditions], condition=joined_by)
    passes = build_metadata_filter_fn(METADATA.get, filters)
    assert found(store, filters) == list(filter(passes, METADATA))


def test_filters_nest(store):
    ends = [condition("year", "==", 2020), condition("year", "==", 2024)]
    either = MetadataFilters(filters=ends, condition="or")
    assert found(store, MetadataFilters(filters=[either, condition("note", "==", "read")])) == ["c"]


def test_a_substring_filter_is_refused(store):
    with pytest.raises(QueryError, match="text_match"):
        found(store, MetadataFilters(filters=[condition("note", "text_match", "ea")]))


def split(metadata):
    source = Document(text="An otter", metadata=metadata)
    source.excluded_embed_metadata_keys = source.excluded_llm_metadata_keys = list(metadata)
    return TokenTextSplitter(tokenizer=str.split).get_nodes_from_documents([source])


@pytest.mark.parametrize(("given", "kept"), SINGLE, ids=repr)
def test_a_loaders_value_is_stored_and_found(store, given, kept):
    retriever = BM25StoreRetriever(store, search_kwargs={"where": {"k": given}})
    retriever.insert_nodes(split({"k": given}) + split({"k": "other"}))
    assert [hit.metadata for hit in retriever.retrieve("otter")] == [{"k": kept}]


def test_collections_and_an_array_as_the_embedding_are_stored(store):
    [node] = split({"k": [given for given, _ in SEVERAL]})
    node.embedding = list(np.ones(2, np.float32))
    retriever = BM25StoreRetriever(store)
    retriever.insert_nodes([node])
    assert retriever.retrieve("otter")[0].metadata == {"k": [kept for _, kept in SEVERAL]}


@pytest.mark.parametrize("value", [object(), b"\xff"])
def test_a_source_that_json_cannot_hold_is_a_document_error(store, value):
    with pytest.raises(DocumentError):
        BM25StoreRetriever(store).insert_nodes(split({"k": value}))


def test_only_a_real_source_id_deletes(store):
    retriever = BM25StoreRetriever(store)
    retriever.insert_nodes([TextNode(text="An otter with no source"), *split({})])
    assert [retriever.delete_ref_doc(id) for id in (None, "None", "")] == [0, 0, 0]
    with pytest.raises(QueryError):
        retriever.delete_ref_doc({"$nin": []})
    assert [hit.node.ref_doc_id is None for hit in retriever.retrieve("otter")] == [False, True]
