"""A LlamaIndex retriever."""

import asyncio
import math
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from bm25store import Store
from bm25store.errors import DocumentError, QueryError
from bm25store.extras import needs_extra
from bm25store.integrations.records import (
    LLAMAINDEX,
    all_of,
    filter_key,
    metadata_of,
    text_of,
    to_record,
)
from bm25store.integrations.storable import storable

with needs_extra("llamaindex"):
    from llama_index.core.callbacks import CallbackManager
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import BaseNode, MetadataMode, NodeWithScore, QueryBundle, TextNode
    from llama_index.core.vector_stores import (
        FilterCondition,
        FilterOperator,
        MetadataFilter,
        MetadataFilters,
    )
    from llama_index.core.vector_stores.utils import metadata_dict_to_node, node_to_metadata_dict

OPERATORS = {
    FilterOperator.EQ: "$eq",
    FilterOperator.NE: "$ne",
    FilterOperator.GT: "$gt",
    FilterOperator.GTE: "$gte",
    FilterOperator.LT: "$lt",
    FilterOperator.LTE: "$lte",
    FilterOperator.IN: "$in",
    FilterOperator.NIN: "$nin",
    FilterOperator.ANY: "$in",
    FilterOperator.ALL: "$all",
    FilterOperator.CONTAINS: "$eq",
}


class BM25StoreRetriever(BaseRetriever):
    """Searches a store. `search_kwargs` are further options of `Store.search`."""

    def __init__(
        self,
        store: Store,
        similarity_top_k: int = 2,
        *,
        filters: MetadataFilters | None = None,
        search_kwargs: Mapping[str, Any] | None = None,
        callback_manager: CallbackManager | None = None,
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self.store = store
        self.similarity_top_k = similarity_top_k
        self.filters = filters
        self.search_kwargs = dict(search_kwargs or {})

    def insert_nodes(self, nodes: Iterable[BaseNode]) -> int:
        """Adds the nodes in one transaction, replacing those with the same ids."""
        return self.store.add(map(self._record, nodes))

    def delete_ref_doc(self, ref_doc_id: str) -> int:
        """Deletes every node that was cut from one source document."""
        return self.store.delete(where={f"{LLAMAINDEX}.ref_doc_id": {"$eq": storable(ref_doc_id)}})

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        translated = _where(self.filters) if self.filters else None
        where = all_of([self.search_kwargs.get("where"), translated])
        options: dict[str, Any] = {"k": self.similarity_top_k, **self.search_kwargs, "where": where}
        hits = self.store.search(query_bundle.query_str, **options)
        return [NodeWithScore(node=self._node(hit.doc), score=hit.score) for hit in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)

    def _record(self, node: BaseNode) -> dict[str, Any]:
        text = node.get_content(MetadataMode.NONE)
        return to_record(self.store, node.node_id, text, node.metadata) | {LLAMAINDEX: _rest(node)}

    def _node(self, record: Mapping[str, Any]) -> BaseNode:
        text = text_of(self.store, record)
        if LLAMAINDEX in record:
            node = metadata_dict_to_node(record[LLAMAINDEX], text)
        else:
            node = TextNode(id_=str(record["id"]), text=text)
        node.metadata = metadata_of(record)
        return node


def _rest(node: BaseNode) -> dict[str, Any]:
    """All but the text, the metadata and the embedding, in LlamaIndex's own JSON."""
    relationships = {kind: _related(info) for kind, info in node.relationships.items()}
    bare = node.model_copy(
        update={"metadata": {}, "embedding": None, "relationships": relationships}
    )
    try:
        rest = node_to_metadata_dict(bare, remove_text=True)
    except ValueError as error:
        raise DocumentError(
            f"node {node.node_id!r} cannot be stored ({error}); "
            "the metadata of its source and neighbours must be values that JSON can hold"
        ) from error
    if node.ref_doc_id is None:
        del rest["ref_doc_id"]  # It says "None", as if all such nodes had one source of that name.
    return rest


def _related(info: Any) -> Any:
    """A splitter copies the metadata of a node's source and neighbours into its relationships."""
    if isinstance(info, list):
        return [_related(item) for item in info]
    return info.model_copy(update={"metadata": storable(info.metadata)})


def _where(filters: MetadataFilters) -> dict[str, Any]:
    parts = [
        _where(part) if isinstance(part, MetadataFilters) else _comparison(part)
        for part in filters.filters
    ]
    if not parts:
        return {}
    if filters.condition == FilterCondition.NOT:
        return {"$not": {"$or": parts}}
    return {"$or" if filters.condition == FilterCondition.OR else "$and": parts}


def _comparison(condition: MetadataFilter) -> dict[str, Any]:
    key = filter_key(condition.key)
    if condition.operator == FilterOperator.IS_EMPTY:
        # No filter names an empty list, so rule out a value of each type instead.
        lowest = (False, -math.inf, "\0", b"", date.min)
        return {"$not": {"$or": [{key: {"$gte": value}} for value in lowest]}}
    if condition.operator not in OPERATORS:
        raise QueryError(
            f"the filter on {condition.key!r} uses {condition.operator.value!r}, but metadata is "
            "matched by whole values; make it a searchable field and put the words in the query"
        )
    return {key: {OPERATORS[condition.operator]: condition.value}}
