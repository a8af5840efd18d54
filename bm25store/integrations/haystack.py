"""A Haystack document store and retriever."""

import asyncio
import functools
import os
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import bm25store
from bm25store import Store
from bm25store.errors import DocumentError, QueryError, StoreNotFoundError
from bm25store.extras import needs_extra
from bm25store.integrations.haystack_documents import document_of, record_of
from bm25store.integrations.haystack_filters import Filter, to_where
from bm25store.integrations.records import metadata_of, to_record
from bm25store.integrations.reopening import Reopening
from bm25store.integrations.storable import storable

with needs_extra("haystack"):
    from haystack import Document, component, default_from_dict, default_to_dict
    from haystack.document_stores.errors import DuplicateDocumentError
    from haystack.document_stores.types import DuplicatePolicy, FilterPolicy, apply_filter_policy
    from haystack.errors import FilterError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _in_thread(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]]:
    """A method's `_async` twin. It goes by the name, so that it follows a subclass's override."""

    @functools.wraps(method)
    async def twin(self: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        bound: Callable[Arguments, Result] = getattr(self, method.__name__)
        return await asyncio.to_thread(bound, *args, **kwargs)

    return twin


def _open(path: Path, readonly: bool, immutable: bool) -> Store:
    opening = functools.partial(bm25store.open, path, readonly=readonly, immutable=immutable)
    try:
        return opening(create=False)
    except StoreNotFoundError:
        # Searching the content alone lets every key of meta, "title" too, hold any value.
        return opening(fields=["text"])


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
        # The working directory may have changed by the time that it is opened again.
        absolute = Path(path).absolute()
        self._file = Reopening(functools.partial(_open, absolute, readonly, immutable))

    @property
    def store(self) -> Store:
        """The store underneath, good until the next `close`."""
        return self._file.current()

    def close(self) -> None:
        """Releases the file. As Haystack expects, the next call opens it again."""
        self._file.close()

    def to_dict(self) -> dict[str, Any]:
        return default_to_dict(self, **self._settings)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return default_from_dict(cls, data)

    def count_documents(self) -> int:
        with self._file.in_use() as store:
            return len(store)

    def count_documents_by_filter(self, filters: Filter) -> int:
        with self._file.in_use() as store, _filter(store, filters) as where:
            return store.count(where=where)

    def filter_documents(self, filters: Filter | None = None) -> list[Document]:
        with self._file.in_use() as store, _filter(store, filters) as where:
            return [document_of(store, record) for record in store.documents(where)]

    def bm25_retrieval(
        self, query: str, filters: Filter | None = None, top_k: int = 10
    ) -> list[Document]:
        with self._file.in_use() as store:
            hits = store.search(query, top_k, where=_where(store, filters))
            return [replace(document_of(store, hit.doc), score=hit.score) for hit in hits]

    def write_documents(
        self, documents: list[Document], policy: DuplicatePolicy = DuplicatePolicy.NONE
    ) -> int:
        """Writes all of the documents or none. With no policy, a known id is an error."""
        fresh: dict[str, Document] = {}
        with self._file.in_use() as store, store.transaction() as txn:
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
            txn.add(record_of(store, document) for document in fresh.values())
        return len(documents) if policy == DuplicatePolicy.OVERWRITE else len(fresh)

    def update_by_filter(self, filters: Filter, meta: dict[str, Any]) -> int:
        meta = storable(meta)
        with (
            self._file.in_use() as store,
            store.transaction() as txn,
            _filter(store, filters) as where,
        ):
            # Built on the old record, which may hold what a Document does not, such as a vector.
            return txn.add(
                old | to_record(store, old["id"], old.get("text", ""), metadata_of(old) | meta)
                for old in store.documents(where, vectors=True)
            )

    def delete_documents(self, document_ids: list[str]) -> None:
        with self._file.in_use() as store:
            store.delete(document_ids)

    def delete_by_filter(self, filters: Filter) -> int:
        with (
            self._file.in_use() as store,
            store.transaction() as txn,
            _filter(store, filters) as where,
        ):
            try:
                return txn.delete(where=where)
            except QueryError as error:
                store.count(where=where)  # Raises if the filter is malformed, not merely empty.
                raise FilterError(
                    f"the filter {filters!r} has no condition, so it would delete everything; "
                    "if that is meant, use delete_all_documents"
                ) from error

    def delete_all_documents(self) -> None:
        with self._file.in_use() as store:
            store.delete(where={"id": {"$exists": True}})

    close_async = _in_thread(close)
    count_documents_async = _in_thread(count_documents)
    count_documents_by_filter_async = _in_thread(count_documents_by_filter)
    filter_documents_async = _in_thread(filter_documents)
    bm25_retrieval_async = _in_thread(bm25_retrieval)
    write_documents_async = _in_thread(write_documents)
    update_by_filter_async = _in_thread(update_by_filter)
    delete_documents_async = _in_thread(delete_documents)
    delete_by_filter_async = _in_thread(delete_by_filter)
    delete_all_documents_async = _in_thread(delete_all_documents)


def _where(store: Store, filters: Filter | None) -> Filter | None:
    return to_where(store, filters) if filters else None


@contextmanager
def _filter(store: Store, filters: Filter | None) -> Iterator[Filter | None]:
    try:
        yield _where(store, filters)
    except QueryError as error:
        raise FilterError(str(error)) from error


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

    def close(self) -> None:
        self.document_store.close()

    close_async = _in_thread(close)
