"""Keeping a store in step with a folder. The passages themselves say what was read, and when."""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bm25store.errors import DocumentError, SettingsError, StorageError
from bm25store.ingest import formats
from bm25store.ingest.folders.file_documents import File, documents, examine, sample_documents
from bm25store.ingest.folders.walking import walk, with_separator

if TYPE_CHECKING:
    from bm25store import Store

# A commit costs an fsync, so files are grouped; an interruption loses one group at most.
_GROUP_SECONDS = 2.0
_GROUP_PASSAGES = 20_000
_GROUP_PASSAGES_EMBEDDED = 256
# The process is out of descriptors or memory, whichever file it was reading.
_EXHAUSTED = frozenset({errno.EMFILE, errno.ENFILE, errno.ENOMEM})

Progress = Callable[[list[File]], Iterable[File]]


@dataclass
class FolderReport:
    """What a run did, in files."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    ignored: int = 0  # Empty, or of a kind that has no reader.
    skipped: dict[str, str] = field(default_factory=dict)  # Path -> why it could not be read.

    def __str__(self) -> str:
        counts = (
            f"{self.added:,} added, {self.changed:,} changed, {self.removed:,} removed, "
            f"{len(self.skipped):,} skipped, {self.unchanged:,} unchanged"
        )
        return counts + (f", {self.ignored:,} empty or of other kinds" if self.ignored else "")


def index_folder(
    store: Store,
    folder: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    force: bool = False,
    progress: Progress = iter,
) -> FolderReport:
    """Adds the folder's new files, reads changed ones again, and removes those that are gone.

    If every known file is gone, as from a drive that is not mounted, that is an error unless
    `force`. `progress` wraps the list of files to read, as `tqdm` does. A file that cannot be
    read or stored is skipped, but a fault that every file would meet is an error.
    """
    root = os.path.realpath(folder)
    run = _Run(store, {"$prefix": with_separator(root)}, encoding)
    try:
        paths = [path for path in walk(root, run.skip) if not is_store_file(path, store)]
    except OSError as error:
        raise StorageError(
            f"cannot read the folder {os.fspath(folder)!r} ({_reason(error)}); nothing was changed"
        ) from error
    unreadable = tuple(map(with_separator, run.report.skipped))
    gone = [
        path
        for path in sorted(run.known.difference(paths))
        if not path.startswith(unreadable) and not run.belongs_elsewhere(path, root)
    ]
    all_gone = gone and len(gone) == len(run.known) and not any(map(os.path.lexists, gone))
    if all_gone and not force:
        raise StorageError(
            f"every file known in {os.fspath(folder)!r} ({len(gone):,}) has vanished, so nothing "
            "was changed; mount its drive, or confirm the removal with --force (force=True)"
        )
    run.update(paths, root, progress)
    run.remove(gone)
    return run.report


def index_files(
    store: Store,
    paths: Iterable[str | os.PathLike[str]],
    *,
    encoding: str | None = None,
    progress: Progress = iter,
) -> FolderReport:
    """Adds or updates single files, as `index_folder` would, and removes none."""
    real = list(dict.fromkeys(map(os.path.realpath, paths)))
    run = _Run(store, {"$in": real}, encoding)
    for path in real:
        if is_store_file(path, store) or not formats.kind_of(path):
            run.skip(path, DocumentError("no reader for this kind of file; save it as text or PDF"))
    run.update([path for path in real if path not in run.report.skipped], None, progress)
    return run.report


def is_store_file(path: str, store: Store) -> bool:
    """Whether it is the store itself, or a store in the making."""
    return path == store.path or path.endswith(".bm25store-draft")


def try_sample(store: Store) -> None:
    """Raises if the store would refuse even a plain file. Nothing is written."""
    try:
        with suppress(_RollBack), store.transaction() as txn:
            txn.add(sample_documents())
            raise _RollBack
    except DocumentError as error:
        raise _refusal_of_all(error) from error


class _RollBack(Exception):
    pass


def _refusal_of_all(error: DocumentError) -> SettingsError:
    return SettingsError(f"no file can be indexed: {error}")


def _passages_of(path_filter: object) -> dict[str, Any]:
    """A filter that spares documents from elsewhere that happen to have a `path`."""
    return {"path": path_filter, "stamp": {"$exists": True}}


def _reason(error: Exception) -> str:
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)


class _Run:
    def __init__(self, store: Store, path_filter: object, encoding: str | None) -> None:
        if "text" not in store.fields:
            raise SettingsError(
                f"this store searches {list(store.fields)}, but a file's passages are in 'text'; "
                "use another store, or add that field with rebuild"
            )
        self.report = FolderReport()
        self._store = store
        self._encoding = encoding
        where = _passages_of(path_filter)
        with store.snapshot() as view:
            self.known = {str(path) for path, _ in view.facets("path", where=where)}
            self._stamps = {stamp for stamp, _ in view.facets("stamp", where=where)}

    def skip(self, path: str, error: Exception) -> None:
        if isinstance(error, OSError) and error.errno in _EXHAUSTED:
            raise StorageError(
                f"cannot read {path!r} ({_reason(error)}); raise this process's limit, or free some"
            ) from error
        self.report.skipped[path] = _reason(error)

    def belongs_elsewhere(self, path: str, root: str) -> bool:
        """Whether a file that this folder leaves out came from a folder indexed by its own name."""
        if not os.path.lexists(path):
            return False
        return not self._store.count(where=_passages_of(path) | {"folder": root})

    def update(self, paths: list[str], root: str | None, progress: Progress) -> None:
        is_embedded = self._store.stats()["embedder"]
        most = _GROUP_PASSAGES_EMBEDDED if is_embedded else _GROUP_PASSAGES
        group: dict[str, list[dict[str, Any]]] = {}
        passages, began = 0, time.monotonic()
        for file in progress(self._stale(paths)):
            try:
                found = documents(file, root or os.path.dirname(file.path), self._encoding)
            except (DocumentError, OSError) as error:
                self.skip(file.path, error)
                continue
            if not found and file.path not in self.known:
                self.report.ignored += 1
                continue
            group[file.path] = found
            passages += len(found)
            if passages >= most or time.monotonic() - began >= _GROUP_SECONDS:
                self._commit(group)
                group, passages, began = {}, 0, time.monotonic()
        if group:
            self._commit(group)

    def remove(self, paths: list[str]) -> None:
        if paths:
            self._store.delete(where=_passages_of({"$in": paths}))
            self.report.removed += len(paths)

    def _stale(self, paths: list[str]) -> list[File]:
        stale = []
        for path in paths:
            kind = formats.kind_of(path)
            if kind is None:
                self.report.ignored += 1
                continue
            try:
                file = examine(path, kind, self._encoding)
            except OSError as error:
                self.skip(path, error)
                continue
            if file.stamp in self._stamps:
                self.report.unchanged += 1
            else:
                stale.append(file)
        return stale

    def _commit(self, group: dict[str, list[dict[str, Any]]]) -> None:
        is_taken = False
        try:
            with self._store.transaction() as txn:
                txn.delete(where=_passages_of({"$in": list(group)}))
                txn.add(document for found in group.values() for document in found)
                is_taken = True
        except DocumentError as error:
            if is_taken:  # The commit objects, and it judges the store as a whole.
                raise _refusal_of_all(error) from error
            try_sample(self._store)
            if len(group) == 1:
                self.skip(next(iter(group)), error)
            else:  # One file is at fault, and the others go in without it.
                for path, found in group.items():
                    self._commit({path: found})
            return
        changed = len(self.known.intersection(group))
        self.report.changed += changed
        self.report.added += len(group) - changed
