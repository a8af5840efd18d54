"""A Haystack document store and retriever."""

import asyncio
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import msgpack

import bm25store
from bm25store.errors import DocumentError, QueryError, StoreNotFoundError
from bm25store.extras import needs_extra
from bm25store.integrations.haystack_filters import Filter, to_where
from bm25store.integrations.records import HAYSTACK, metadata_of, text_of, to_record

with needs_extra("haystack"):
    from haystack import Document, component, default_from_dict, default_to_dict
    from haystack.dataclasses import ByteStream, SparseEmbedding
    from haystack.document_stores.errors import DuplicateDocumentError
    from haystack.document_stores.types import DuplicatePolicy, FilterPolicy, apply_filter_policy
    from haystack.errors import FilterError


class BM25StoreDocumentStore:
    """Documents in the store at `path`, which is created if it is missing."""

    def __init__(
        self, path: str | os.PathLike[str], *, readonly: bool = False, immutable: bool = False
    ) -> None:
        self._settings: dict[str, Any] = {
            "path": os.fspath(path),
            "readonly": readonly,
            "immutable": immutable,
        }
        try:
            self.store = bm25store.open(**self._settings, create=False)
        except StoreNotFoundError:
            # Searching the content alone leaves every key of meta, "title" too, open to filters.
            self.store = bm25store.open(**self._settings, fields=["text"])

    def close(self) -> None:
        self.store.close()

    def to_dict(self) -> dict[str, Any]:
        return default_to_dict(self, **self._settings)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return default_from_dict(cls, data)

    def count_documents(self) -> int:
        return len(self.store)

    def count_documents_by_filter(self, filters: Filter) -> int:
        with self._filter(filters) as where:
            return self.store.count(where=where)

    def filter_documents(self, filters: Filter | None = None) -> list[Document]:
        with self._filter(filters) as where:
            return [self._document(record) for record in self.store.documents(where)]

    def bm25_retrieval(
        self, query: str, filters: Filter | None = None, top_k: int = 10
    ) -> list[Document]:
        hits = self.store.search(query, top_k, where=self._where(filters))
        return [replace(self._document(hit.doc), score=hit.score) for hit in hits]

    def write_documents(
        self, documents: list[Document], policy: DuplicatePolicy = DuplicatePolicy.NONE
    ) -> int:
        """Writes all of the documents or none. With no policy, a known id is an error."""
        fresh: dict[str, Document] = {}
        with self.store.transaction() as txn:
            for document in documents:
                if not isinstance(document, Document):
                    raise DocumentError(f"got a {type(document).__name__}; pass a list of Document")
                id = document.id
                if policy == DuplicatePolicy.OVERWRITE or not (id in fresh or txn.get(id)):
                    fresh[id] = document
                elif policy != DuplicatePolicy.SKIP:
                    raise DuplicateDocumentError(
                        f"the id {id!r} is taken; pass DuplicatePolicy.OVERWRITE or SKIP"
                    )
            txn.add(map(self._record, fresh.values()))
        return len(documents) if policy == DuplicatePolicy.OVERWRITE else len(fresh)

    def update_by_filter(self, filters: Filter, meta: dict[str, Any]) -> int:
        with self.store.transaction() as txn, self._filter(filters) as where:
            # Built on the old record, which may hold what a Document does not, such as a vector.
            return txn.add(
                old | to_record(self.store, old["id"], old.get("text", ""), metadata_of(old) | meta)
                for old in self.store.documents(where, vectors=True)
            )

    def delete_documents(self, document_ids: list[str]) -> None:
        self.store.delete(document_ids)

    def delete_by_filter(self, filters: Filter) -> int:
        if not filters:
            raise FilterError("the filter is empty; to delete everything, use delete_all_documents")
        with self.store.transaction() as txn, self._filter(filters) as where:
            return txn.delete(where=where)

    def delete_all_documents(self) -> None:
        self.store.delete(where={"id": {"$exists": True}})

    def _where(self, filters: Filter | None) -> Filter | None:
        return to_where(self.store, filters) if filters else None

    @contextmanager
    def _filter(self, filters: Filter | None) -> Iterator[Filter | None]:
        try:
            yield self._where(filters)
        except QueryError as error:
            raise FilterError(str(error)) from error

    def _record(self, document: Document) -> dict[str, Any]:
        record = to_record(self.store, document.id, document.content or "", document.meta)
        blob, sparse = document.blob, document.sparse_embedding
        rest = [document.embedding, blob and vars(blob), sparse and sparse.to_dict()]
        if document.content is None or rest != [None, None, None]:
            # Packed, so that an embedding's numbers are not each indexed as a filter value.
            record[HAYSTACK] = msgpack.packb([document.content is None, *rest])
        return record

    def _document(self, record: Mapping[str, Any]) -> Document:
        rest = msgpack.unpackb(record[HAYSTACK]) if HAYSTACK in record else [None] * 4
        no_content, embedding, blob, sparse = rest
        return Document(
            id=str(record["id"]),
            content=None if no_content else text_of(self.store, record),
            meta=metadata_of(record),
            embedding=embedding,
            blob=blob and ByteStream(**blob),
            sparse_embedding=sparse and SparseEmbedding.from_dict(sparse),
        )


@component
class BM25StoreRetriever:
    """Finds the documents of a `BM25StoreDocumentStore` that best match a query."""

    def __init__(
        self,
        document_store: BM25StoreDocumentStore,
        filters: Filter | None = None,
        top_k: int = 10,
        filter_policy: FilterPolicy | str = FilterPolicy.REPLACE,
    ) -> None:
        self.document_store = document_store
        self.filters = filters
        self.top_k = top_k
        self.filter_policy = FilterPolicy(filter_policy)

    def to_dict(self) -> dict[str, Any]:
        return default_to_dict(
            self,
            document_store=self.document_store,
            filters=self.filters,
            top_k=self.top_k,
            filter_policy=self.filter_policy.value,
        )

    @component.output_types(documents=list[Document])
    def run(
        self, query: str, filters: Filter | None = None, top_k: int | None = None
    ) -> dict[str, list[Document]]:
        filters = apply_filter_policy(self.filter_policy, self.filters, filters)
        top_k = self.top_k if top_k is None else top_k
        return {"documents": self.document_store.bm25_retrieval(query, filters, top_k)}

    @component.output_types(documents=list[Document])
    async def run_async(
        self, query: str, filters: Filter | None = None, top_k: int | None = None
    ) -> dict[str, list[Document]]:
        return await asyncio.to_thread(self.run, query, filters, top_k)
