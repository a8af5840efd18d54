"""Several writes that commit together."""

from __future__ import annotations

from _thread import allocate_lock, get_ident
from contextlib import contextmanager

from bm25store.errors import DocumentError, QueryError, StoreClosedError, StoreError, UsageError
from bm25store.index.commit.pending import PendingCommit
from bm25store.index.commit.writer import Writer
from bm25store.query.filter_tree import parse_filter
from bm25store.schema.validation import describe, key_of
from bm25store.search.metadata.filters import passing
from bm25store.storage.write.writing import Writing, writing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Self

    from bm25store.api.handle import Handle
    from bm25store.query.filter_tree import Where
    from bm25store.schema.serialization import Document

    Ids = str | int | Iterable[str | int]


@contextmanager
def writing_current(handle: Handle) -> Iterator[Writing]:
    """Hold the writer lock on a file that is not outdated."""
    handle.require_writable()
    while True:
        with writing(handle.database, handle.timeout) as turn:
            if handle.finds_current(turn):
                yield turn
                return
            from bm25store.api.upgrade.in_place import upgrade

            upgrade(handle, turn)


@contextmanager
def pending_commit(handle: Handle) -> Iterator[PendingCommit]:
    """Hold the writer lock. What is not committed is simply forgotten."""
    with writing_current(handle) as turn:
        yield PendingCommit(turn)


def new_writer(handle: Handle, pending: PendingCommit) -> Writer:
    return Writer(pending, handle.prepared(pending.settings)[1].analyzer, handle.embed)


def as_iterable(docs: Document | Iterable[Document]) -> Iterable[Document]:
    if isinstance(docs, dict):
        return (docs,)
    if isinstance(docs, str | bytes) or hasattr(docs, "keys") or not hasattr(docs, "__iter__"):
        raise DocumentError(
            f"cannot add {describe(docs)}; "
            'give a dict such as {"id": 1, "text": "..."}, or an iterable of them'
        )
    return docs


class Transaction:
    """Use it in a `with` block. A call that raises has no effect, and the others still commit."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._writer: Writer | None = None
        self._turn = allocate_lock()
        self._caller: int | None = None

    def __enter__(self) -> Self:
        self._pending_commit = pending_commit(self._handle)
        pending = self._pending_commit.__enter__()
        try:
            self._writer = new_writer(self._handle, pending)
        except BaseException:
            self._pending_commit.__exit__(None, None, None)
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error is None:
                with self._call() as writer:
                    writer.commit()
        finally:
            self._writer = None
            self._pending_commit.__exit__(None, None, None)

    @contextmanager
    def _call(self) -> Iterator[Writer]:
        self._handle.require_open()
        writer = self._writer
        if writer is None:
            raise StoreClosedError(
                "this transaction is not open; use it only inside its `with` block"
            )
        if not writer.intact:
            raise StoreError(
                "an earlier call failed halfway, so this transaction can only be rolled back"
            )
        if not self._turn.acquire(blocking=False):
            raise UsageError(
                "this transaction is busy with another call; make its calls one at a time"
            )
        try:
            self._caller = get_ident()
            yield writer
        finally:
            self._caller = None
            self._turn.release()

    def add(self, docs: Document | Iterable[Document]) -> int:
        """Add one document or many, replacing by id, and return how many were given."""
        with self._call() as writer:
            undo = writer.savepoint()
            try:
                return writer.add(as_iterable(docs))
            except BaseException:
                if writer.intact:
                    undo()
                raise

    def delete(self, ids: Ids | None = None, *, where: Where | None = None) -> int:
        """Delete by id or by filter, and return how many documents that was."""
        if (ids is None) == (where is None):
            raise QueryError("delete takes either ids or where=, and exactly one of them")
        chosen = None if where is None else parse_filter(where)
        if chosen is not None and chosen.verdict:
            raise QueryError(
                f"where={describe(where)} is empty, or has an empty list or string in the place of "
                "its condition, so it would delete everything; "
                'if that is meant, say where={"id": {"$exists": True}}'
            )
        with self._call() as writer:
            if ids is not None:
                return writer.delete_keys(_keys_of(ids))
            assert chosen is not None
            with writer.settled() as view:
                numbers = passing(view, chosen)
            writer.delete_numbers(view, numbers)
            return len(numbers)

    def get(self, id: str | int) -> Document | None:
        """The document as this transaction has left it, or None."""
        key = key_of(id)
        if self._writer is not None and self._caller == get_ident():
            return self._writer.find(key)  # from the iterator that `add` or `delete` is reading
        with self._call() as writer:
            return writer.find(key)


def _keys_of(ids: Ids) -> Iterable[bytes]:
    several = hasattr(ids, "__iter__") and not isinstance(ids, str | bytes | dict)
    return map(key_of, ids) if several else [key_of(ids)]  # type: ignore[arg-type]
