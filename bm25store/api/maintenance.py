"""Operations on a whole store: rebuilding, merging, checking, compacting, backing up, restoring."""

from __future__ import annotations

import os
from contextlib import closing
from functools import partial
from itertools import islice

from bm25store.analysis import analyzers
from bm25store.api.handle import Handle, analyzer_for, path_text, reshaped
from bm25store.api.read_session import ReadSession
from bm25store.api.transaction import pending_commit, writing_current
from bm25store.api.upgrade import copies
from bm25store.api.upgrade.contents import Contents, contents_of, saved_settings, verify_format_1
from bm25store.api.upgrade.reindexing import Reindexing
from bm25store.errors import DocumentError, SettingsError, UsageError
from bm25store.index import check as checking
from bm25store.index.commit import copying
from bm25store.index.commit.writer import Writer
from bm25store.index.view_cache import view_cache_of
from bm25store.schema import vector_input
from bm25store.schema.settings import Settings, word_list
from bm25store.schema.validation import searchable_text
from bm25store.search.ranking import scorers
from bm25store.storage.btree import inspection
from bm25store.storage.btree.pages import Pages
from bm25store.storage.database import acquire
from bm25store.storage.reading import Reading
from bm25store.storage.write import replacing
from bm25store.storage.write.writing import writing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from bm25store.analysis.analyzers import Tokenize
    from bm25store.api.handle import Path, Progress
    from bm25store.index.commit.pending import PendingCommit
    from bm25store.schema.settings import Fields
    from bm25store.schema.vector_input import Embed
    from bm25store.storage.write.writing import Writing

_SAMPLE = 16  # documents, to tell whether a function is the one that embedded them


def rebuild(
    path: Path,
    *,
    fields: Fields | None = None,
    analyzer: str | Tokenize | None = None,
    language: str | None = None,
    words: Iterable[str] | None = None,
    embed: Embed | None = None,
    timeout: float = 30.0,
    progress: Progress | None = None,
) -> None:
    """`Store.rebuild`, for a store that will not open because its analyzer or embedder changed."""
    with closing(Handle(path, embed=embed, timeout=timeout, progress=progress)) as handle:
        rebuild_through(handle, fields, analyzer, language, words, embed_is_new=True)


def rebuild_through(
    handle: Handle,
    fields: Fields | None,
    analyzer: str | Tokenize | None,
    language: str | None,
    words: Iterable[str] | None,
    *,
    embed_is_new: bool = False,
) -> None:
    handle.require_writable()
    with (
        writing(handle.database, handle.timeout) as turn,
        closing(contents_of(handle, turn.file)) as contents,
    ):
        settings = reshaped(contents.settings, fields, analyzer, language)
        if words is not None:
            settings = settings.replace(words=word_list(words, "words"))
        tokenize = analyzer if callable(analyzer) else handle.tokenize
        if settings.analyzer == analyzers.FUNCTION and tokenize is None:
            raise SettingsError(
                "this store's analyzer is a function; pass it, or another analyzer, as analyzer="
            )
        embeds = _embeds_again(handle.embed, contents, embed_is_new)
        if embeds:
            settings = settings.replace(dimension=None, embedder=None)
        Reindexing(
            contents,
            _without_stale_weights(settings),
            analyzer_for(settings, tokenize),
            handle.progress,
            f"rebuilding {handle.database.path}",
            handle.embed if embeds else None,
        ).in_place(turn)
    handle.tokenize = tokenize


def _embeds_again(embed: Embed | None, contents: Contents, is_new: bool) -> bool:
    saved = contents.settings
    if embed is None or saved.dimension is None:
        return embed is not None
    if saved.embedder != vector_input.embedder_name(embed):
        return saved.embedder is not None
    if vector_input.has_own_name(embed):
        return False
    if is_new:  # any number of functions are called <lambda>, or embed, or Model.encode
        return True
    computed = (pair for pair in contents.rows() if pair[0].get("vector") is None)
    sample = [(searchable_text(doc, saved.fields), row) for doc, row in islice(computed, _SAMPLE)]
    return not vector_input.gives(embed, sample)


def _without_stale_weights(settings: Settings) -> Settings:
    scorer = scorers.from_saved(settings.scorer)
    if not scorer.weights:
        return settings
    scorer.weights = {
        name: weight for name, weight in scorer.weights.items() if name in settings.fields
    }
    return settings.replace(scorer=scorers.saved_form(scorer))


def merge(handle: Handle, paths: Iterable[Path]) -> int:
    taken = 0
    with pending_commit(handle) as pending:
        for path in paths:
            with closing(_beside(handle, path, readonly=True)) as other:
                taken += _take_in(other, pending)
        writer = Writer(pending, analyzers.Analyzer(), None)
        writer.allow_merging(
            sum(
                sum(info.streams.values())
                for info in pending.manifest.segments[len(pending.base.segments) :]
            )
        )
        writer.commit()
    return taken


def _beside(handle: Handle, path: Path, **options: Any) -> Handle:
    """A handle on another store, with what this one has for upgrading it."""
    return Handle(path, tokenize=handle.tokenize, progress=handle.progress, **options)


def _take_in(other: Handle, pending: PendingCommit) -> int:
    name = other.database.path
    _joint(pending.settings, saved_settings(other), name, 0)  # before any work on an outdated one
    if os.path.samestat(os.stat(other.database.name), pending.staging.turn.file.status):
        raise UsageError(f"cannot merge {name!r} into itself; name other stores")
    with ReadSession(other, copies.copy_of).viewing() as view:
        pending.settings = _joint(pending.settings, view.settings, name, view.documents)
        copying.import_segments(view, pending)
    other.drop_copy()
    return int(view.documents)


def _joint(ours: Settings, theirs: Settings, path: str, documents: int) -> Settings:
    shaping = [
        "fields",
        "analyzer",
        "language",
        *["fingerprint"] * (ours.analyzer == analyzers.FUNCTION),
        *["words"] * (ours.analyzer == "jieba"),
    ]
    shaping += [
        name for name in ("dimension", "embedder") if getattr(ours, name) and getattr(theirs, name)
    ]
    for name in shaping:
        mine, other = getattr(ours, name), getattr(theirs, name)
        if mine != other or (name == "fields" and list(mine) != list(other)):
            what = (
                "its analyzer cuts text differently"
                if name == "fingerprint"
                else f"it has {name}={other!r}, not {mine!r}"
            )
            raise SettingsError(
                f"cannot merge {path!r}: {what}; rebuild one of the stores to match the other"
            )
    if ours.dimension and documents and not theirs.dimension:
        raise DocumentError(
            f"cannot merge {path!r}: it has no vectors, and this store does; rebuild it with embed="
        )
    if theirs.fields_declared and not ours.fields_declared:  # its documents may have no text
        ours = ours.replace(fields_declared=True)
    if theirs.dimension and (ours.dimension, ours.embedder) != (theirs.dimension, theirs.embedder):
        return ours.replace(dimension=theirs.dimension, embedder=ours.embedder or theirs.embedder)
    return ours


def verify(path: Path) -> None:
    """`Store.check`, for a store that will not open."""
    with closing(Handle(path, immutable=True)) as handle:
        check(handle)


def check(handle: Handle) -> None:
    handle.require_open()
    try:
        with Reading(handle.database) as reading:
            view = checking.surveyed_view(reading)
            is_outdated = handle.is_outdated(view.settings)
            checking.check(view, None if is_outdated else handle.analyzer(view.settings))
        return
    except inspection.OutdatedFile:
        pass
    verify_format_1(handle)


def compact(handle: Handle) -> None:
    def fill(target: Writing) -> None:
        with turn.reading() as reading:
            copying.compact_into(view_cache_of(reading).view(reading), target)
        turn.require_unchanged()

    with writing_current(handle) as turn:
        replacing.replace(turn, fill)


def backup(session: ReadSession, path: Path) -> None:
    like = session.view_and_file()[2].status
    target = os.path.realpath(path_text(path))
    with session.viewing() as view:
        replacing.write_new(target, partial(copying.copy_into, view), like)


def restore(
    path: Path, backup: Path, *, timeout: float = 30.0, progress: Progress | None = None
) -> None:
    """`Store.restore`, for a store that is missing or too damaged to open."""
    with closing(Handle(backup, immutable=True, timeout=timeout, progress=progress)) as source:
        _restore(path_text(path), source)


def restore_through(handle: Handle, backup: Path) -> None:
    with closing(_beside(handle, backup, immutable=True, timeout=handle.timeout)) as source:
        _restore(handle.database.name, source)


def _restore(path: str, source: Handle) -> None:
    if source.is_outdated(saved_settings(source)):
        check(source)
        _put_back(path, source, partial(copies.upgrade_into, source))
        return
    with Reading(source.database) as reading:
        _put_back(path, source, partial(copying.copy_into, checking.surveyed_view(reading)))


def _put_back(path: str, source: Handle, fill: replacing.Fill) -> None:
    with closing(acquire(path)) as database, replacing.claiming(database, source.timeout) as turn:
        if os.path.samestat(turn.file.status, os.stat(source.database.name)):
            raise UsageError(f"cannot restore {database.path!r} from itself; name a backup")
        if (pages := Pages(turn.file.descriptor)).file_size:
            remedy = "check the path, and if it is the store, remove it and restore again"
            inspection.require_ours(pages, database.path, remedy)
        replacing.replace(turn, fill)
