"""The store, and opening one."""

from __future__ import annotations

import os

from bm25store.analysis.analyzers import FUNCTION
from bm25store.api.handle import Handle, analyzer_for, reshaped, stamped
from bm25store.api.read_session import ReadSession
from bm25store.api.reader import Reader
from bm25store.errors import SettingsError
from bm25store.index.view_cache import view_cache_of
from bm25store.schema.settings import Settings, word_list
from bm25store.search.ranking import scorers
from bm25store.storage.btree.inspection import OutdatedFile
from bm25store.storage.reading import Reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Self

    from bm25store.analysis.analyzers import Tokenize
    from bm25store.api.handle import Path, Progress
    from bm25store.api.snapshot import Snapshot
    from bm25store.api.transaction import Ids, Transaction
    from bm25store.query.filter_tree import Where
    from bm25store.schema.serialization import Document
    from bm25store.schema.settings import Fields
    from bm25store.schema.vector_input import Embed
    from bm25store.storage.btree.pages import Pages
    from bm25store.storage.private_copy import PrivateCopy


def open(
    path: Path,
    *,
    fields: Fields | None = None,
    analyzer: str | Tokenize | None = None,
    language: str | None = None,
    readonly: bool = False,
    immutable: bool = False,
    create: bool = True,
    timeout: float = 30.0,
    embed: Embed | None = None,
    progress: Progress | None = None,
) -> Store:
    """Open a store, creating it if it is missing. docs/reference.md describes each option."""
    tokenize = analyzer if callable(analyzer) else None
    asked = reshaped(Settings(), fields, analyzer, language)

    def new() -> Settings:
        return stamped(asked, analyzer_for(asked, tokenize))

    if tokenize is not None:
        new()  # a function that fails should do so before there is a file
    handle = Handle(
        path,
        new=new if create else None,
        tokenize=tokenize,
        embed=embed,
        readonly=readonly,
        immutable=immutable,
        timeout=timeout,
        progress=progress,
    )
    given = {"fields": fields, "analyzer": analyzer, "language": language}
    return _opened(
        handle, {name: getattr(asked, name) for name in given if given[name] is not None}
    )


def _create(
    settings: Settings, tokenize: Tokenize | None, embed: Embed | None, path: Path
) -> Store:
    if settings.analyzer != FUNCTION:  # a blueprint may come from a process with other versions
        settings = stamped(settings, analyzer_for(settings, None))
    return _opened(Handle(path, new=lambda: settings, tokenize=tokenize, embed=embed), {})


def _opened(handle: Handle, asked: dict[str, object]) -> Store:
    """Whatever does not match is refused before an upgrade changes anything."""
    try:
        saved = _saved_settings(handle)
        for name, value in asked.items():
            if value != getattr(saved, name):
                raise SettingsError(
                    f"{handle.database.path!r} has {name}={getattr(saved, name)!r}, not "
                    f"{value!r}; leave it out, or change it with store.rebuild({name}=...)"
                )
        handle.prepared(saved)
        store = Store(handle)
        if handle.is_outdated(saved) and handle.readonly:
            len(store)  # makes the copy now, so that no search waits for it
        elif handle.is_outdated(saved):
            from bm25store.api.upgrade.in_place import upgrade_if_possible

            upgrade_if_possible(handle)
    except BaseException:
        handle.close()
        raise
    return store


def _saved_settings(handle: Handle) -> Settings:
    try:
        with Reading(handle.database) as reading:
            return view_cache_of(reading).settings(reading)
    except OutdatedFile:
        pass
    from bm25store.api.upgrade.contents import saved_settings

    return saved_settings(handle)


def _copy_of(handle: Handle, pages: Pages) -> PrivateCopy | None:
    from bm25store.api.upgrade.copies import copy_of

    return copy_of(handle, pages)


class Store(Reader):
    """Threads may share it. Every read sees the latest commit, from any process.

    Writing and maintenance are imported when first used, so that a search starts quickly.
    """

    def __init__(self, handle: Handle) -> None:
        super().__init__(handle, ReadSession(handle, _copy_of))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<bm25store.Store {self.path!r}{' (closed)' * self._handle.closed}>"

    def close(self) -> None:
        self._handle.close()

    def snapshot(self) -> Snapshot:
        """The reading calls, on the present state whatever is written later."""
        from bm25store.api.snapshot import Snapshot

        return Snapshot(self._handle, self._session)

    def documents(self, where: Where | None = None, *, vectors: bool = False) -> Iterator[Document]:
        snapshot = self.snapshot()
        documents = snapshot.documents(where, vectors=vectors)

        def until_the_end() -> Iterator[Document]:
            with snapshot:
                yield from documents

        return until_the_end()

    def stats(self) -> dict[str, Any]:
        view, format, pages = self._session.view_and_file()
        settings = view.settings
        return {
            "documents": view.documents,
            "deleted": sum(info.deleted for info in view.manifest.segments),
            "segments": len(view.segments),
            "file_bytes": pages.file_size,
            "average_length": view.average_length(settings.fields.values()),
            "fields": dict(settings.fields),
            "analyzer": settings.analyzer,
            "language": settings.language,
            "dimension": settings.dimension,
            "embedder": settings.embedder,
            "scorer": repr(scorers.from_saved(settings.scorer)),
            "format": format,
        }

    # Writing

    def transaction(self) -> Transaction:
        """Commits when its `with` block ends, and rolls back on an exception."""
        from bm25store.api.transaction import Transaction

        self._handle.require_writable()
        return Transaction(self._handle)

    def add(self, docs: Document | Iterable[Document]) -> int:
        """Add one document or many, replacing by id. All or nothing, and durable on return."""
        from bm25store.api.transaction import as_iterable, new_writer, pending_commit

        with pending_commit(self._handle) as pending:
            writer = new_writer(self._handle, pending)
            added = writer.add(as_iterable(docs))
            self._handle.require_open()
            writer.commit()
        return added

    def delete(self, ids: Ids | None = None, *, where: Where | None = None) -> int:
        """Delete by id or by filter, and return how many documents that was."""
        with self.transaction() as transaction:
            return transaction.delete(ids, where=where)

    def configure(
        self,
        *,
        words: Iterable[str] | None = None,
        stop_words: Iterable[str] | None = None,
        synonyms: Iterable[Iterable[str]] | None = None,
        scorer: scorers.Scorer | None = None,
    ) -> None:
        """Save settings for queries. Each that is given replaces the one before."""
        from bm25store.api.transaction import pending_commit

        changes: dict[str, object] = {}
        if words is not None:
            changes["words"] = word_list(words, "words")
        if stop_words is not None:
            changes["stop_words"] = word_list(stop_words, "stop_words")
        if synonyms is not None:
            groups = synonyms if hasattr(synonyms, "__iter__") else [synonyms]
            changes["synonyms"] = [word_list(group, "each group of synonyms") for group in groups]  # type: ignore[arg-type]
        if scorer is not None:
            changes["scorer"] = scorers.saved_form(scorer)
        with pending_commit(self._handle) as pending:
            if pending.settings.analyzer == "jieba" and changes.get("words") not in (
                None,
                pending.settings.words,
            ):
                raise SettingsError(
                    "the jieba analyzer's words shape the index; use store.rebuild(words=...)"
                )
            if scorer is not None:
                scorers.field_weights(scorer, pending.settings.fields)
            pending.settings = pending.settings.replace(**changes)
            self._handle.prepared(pending.settings)
            pending.commit()

    # Maintenance

    def blueprint(self) -> Callable[[Path], Store]:
        """A function that creates an empty store that this one can `merge`.

        It can be pickled if the analyzer and the embedder can.
        """
        from functools import partial

        with self._session.viewing() as view:
            settings = view.settings.replace(dimension=None, synonyms=[])
        return partial(_create, settings, self._handle.tokenize, self._handle.embed)

    def discard(self) -> bool:
        """Close, and remove the file if it has no documents and nobody else has it open."""
        from bm25store.api.transaction import pending_commit
        from bm25store.storage.write.replacing import remove_if_unshared

        with self, pending_commit(self._handle) as pending:
            if pending.base.documents or self._handle.database.users > 1:
                return False
            return remove_if_unshared(pending.staging.turn)

    def rebuild(
        self,
        *,
        fields: Fields | None = None,
        analyzer: str | Tokenize | None = None,
        language: str | None = None,
        words: Iterable[str] | None = None,
    ) -> None:
        """Analyse every document again, with whichever of these is given, in one commit."""
        from bm25store.api.maintenance import rebuild_through

        rebuild_through(self._handle, fields, analyzer, language, words)

    def merge(self, paths: Path | Iterable[Path]) -> int:
        """Take in other stores' documents as they are indexed; a later one wins on equal ids."""
        from bm25store.api.maintenance import merge

        return merge(self._handle, [paths] if isinstance(paths, str | os.PathLike) else paths)

    def check(self) -> None:
        """Verify the whole file, and raise `CorruptStoreError` if anything is wrong."""
        from bm25store.api.maintenance import check

        check(self._handle)

    def compact(self) -> None:
        """Rewrite the file at its smallest, with no trace of deleted text."""
        from bm25store.api.maintenance import compact

        compact(self._handle)

    def backup(self, path: Path) -> None:
        """Copy the live documents to a new file, while writers go on."""
        from bm25store.api.maintenance import backup

        backup(self._session, path)

    def restore(self, backup: Path) -> None:
        """Become a copy of a backup, in one commit that every open handle follows."""
        from bm25store.api.maintenance import restore_through

        self._handle.require_writable()
        restore_through(self._handle, backup)
