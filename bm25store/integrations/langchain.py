"""A LangChain retriever and document index."""

import asyncio
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from bm25store import Store
from bm25store.errors import UsageError
from bm25store.extras import needs_extra
from bm25store.integrations.records import all_of, metadata_of, text_of, to_record

with needs_extra("langchain"):
    from langchain_core.documents import Document
    from langchain_core.indexing import DeleteResponse, DocumentIndex, UpsertResponse
    from langchain_core.retrievers import BaseRetriever
    from pydantic import ConfigDict, Field


class BM25StoreRetriever(BaseRetriever):
    """Searches a store. Keywords given to `invoke` are options of `Store.search`."""

    # A misspelt `where` must not quietly widen the search.
    model_config = ConfigDict(extra="forbid")

    store: Store
    k: int = 4
    where: dict[str, Any] | None = None
    """Always applies: a `where` given with a query narrows it further."""
    search_kwargs: dict[str, Any] = Field(default_factory=dict)
    score_key: str | None = None
    """The metadata key that receives each hit's score, if any."""

    def _get_relevant_documents(
        self, query: str, *, run_manager: object, verbose: bool = False, **options: Any
    ) -> list[Document]:
        filters = [self.where, self.search_kwargs.get("where"), options.get("where")]
        options = {"k": self.k, **self.search_kwargs, **options, "where": all_of(filters)}
        documents = []
        for hit in self.store.search(query, **options):
            document = self._document(hit.doc)
            if self.score_key:
                document.metadata[self.score_key] = hit.score
            documents.append(document)
        return documents

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: object, **options: Any
    ) -> list[Document]:
        # The inherited method takes no options.
        return await asyncio.to_thread(
            self._get_relevant_documents, query, run_manager=run_manager, **options
        )

    def _document(self, record: Mapping[str, Any]) -> Document:
        return Document(
            text_of(self.store, record), id=str(record["id"]), metadata=metadata_of(record)
        )


class BM25StoreIndex(BM25StoreRetriever, DocumentIndex):
    """A retriever that also writes, as `langchain_core.indexing.index` needs."""

    def upsert(self, items: Sequence[Document], /, **kwargs: Any) -> UpsertResponse:
        ids = [item.id or str(uuid.uuid4()) for item in items]
        self.store.add(
            to_record(self.store, id, item.page_content, item.metadata)
            for id, item in zip(ids, items, strict=True)
        )
        return UpsertResponse(succeeded=ids, failed=[])

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> DeleteResponse:
        if ids is None or isinstance(ids, str):
            raise UsageError(f"ids is {ids!r}; pass a list of the ids to delete")
        with self.store.transaction() as txn:
            present = [id for id in dict.fromkeys(ids) if txn.get(id) is not None]
            txn.delete(present)
        return DeleteResponse(succeeded=present, num_deleted=len(present), failed=[], num_failed=0)

    def get(self, ids: Sequence[str], /, **kwargs: Any) -> list[Document]:
        with self.store.snapshot() as view:
            return [self._document(record) for record in map(view.get, ids) if record is not None]
