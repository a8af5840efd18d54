"""Operations on a whole store: rebuilding, merging, checking, compacting, backing up, restoring."""

from __future__ import annotations

import os
from contextlib import closing
from functools import partial
from itertools import islice

from bm25store.analysis import analyzers
from bm25store.api.handle import Handle, analyzer_for, path_text, reshaped
from bm25store.api.snapshot import Snapshot, documents_with_rows
from bm25store.api.transaction import pending_commit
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

    from bm25store.analysis.analyzers import Tokenize
    from bm25store.api.handle import Path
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
) -> None:
    """`Store.rebuild`, for a store that will not open because its analyzer or embedder changed."""
    with closing(Handle(path, embed=embed, timeout=timeout)) as handle:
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
    with pending_commit(handle) as pending, Snapshot(handle) as snapshot:
        settings = reshaped(pending.settings, fields, analyzer, language)
        if words is not None:
            settings = settings.replace(words=word_list(words, "words"))
        tokenize = analyzer if callable(analyzer) else handle.tokenize
        if settings.analyzer == analyzers.FUNCTION and tokenize is None:
            raise SettingsError(
                "this store's analyzer is a function; pass it, or another analyzer, as analyzer="
            )
        embeds = _embeds_again(handle.embed, snapshot, pending.settings, embed_is_new)
        if embeds:
            settings = settings.replace(dimension=None, embedder=None)
        built = analyzer_for(settings, tokenize)
        pending.clear()
        pending.settings = _without_stale_weights(settings).replace(fingerprint=built.fingerprint())
        writer = Writer(pending, built, handle.embed)
        rows = documents_with_rows(snapshot)
        if embeds:
            writer.add(document for document, _ in rows)
        else:
            writer.add_rows(rows)
        snapshot.close()
        writer.commit()
    handle.tokenize = tokenize


def _embeds_again(embed: Embed | None, snapshot: Snapshot, saved: Settings, is_new: bool) -> bool:
    if embed is None or saved.dimension is None:
        return embed is not None
    if saved.embedder != vector_input.embedder_name(embed):
        return saved.embedder is not None
    if vector_input.has_own_name(embed):
        return False
    if is_new:  # any number of functions are called <lambda>, or embed, or Model.encode
        return True
    computed = (pair for pair in documents_with_rows(snapshot) if pair[0].get("vector") is None)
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
            with closing(Handle(path, readonly=True)) as other, Reading(other.database) as reading:
                name = other.database.path
                if os.path.samestat(reading.file.status, pending.staging.turn.file.status):
                    raise UsageError(f"cannot merge {name!r} into itself; name other stores")
                view = view_cache_of(reading).view(reading)
                pending.settings = _joint(pending.settings, view.settings, name, view.documents)
                copying.import_segments(view, pending)
                taken += view.documents
        writer = Writer(pending, analyzers.Analyzer(), None)
        writer.allow_merging(
            sum(
                sum(info.streams.values())
                for info in pending.manifest.segments[len(pending.base.segments) :]
            )
        )
        writer.commit()
    return taken


def _joint(ours: Settings, theirs: Settings, path: str, documents: int) -> Settings:
    shaping = [
        "fields",
        "analyzer",
        "language",
        "fingerprint",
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
    if theirs.dimension and (ours.dimension, ours.embedder) != (theirs.dimension, theirs.embedder):
        return ours.replace(dimension=theirs.dimension, embedder=ours.embedder or theirs.embedder)
    return ours


def verify(path: Path) -> None:
    """`Store.check`, for a store that will not open."""
    with closing(Handle(path, immutable=True)) as handle:
        check(handle)


def check(handle: Handle) -> None:
    handle.require_open()
    with Reading(handle.database) as reading:
        view = checking.surveyed_view(reading)
        unknown = view.settings.analyzer == analyzers.FUNCTION and handle.tokenize is None
        checking.check(view, None if unknown else handle.prepared(view.settings)[1].analyzer)


def compact(handle: Handle) -> None:
    def fill(target: Writing) -> None:
        with turn.reading() as reading:
            copying.compact_into(view_cache_of(reading).view(reading), target)
        turn.require_unchanged()

    handle.require_writable()
    with writing(handle.database, handle.timeout) as turn:
        replacing.replace(turn, fill)


def backup(handle: Handle, path: Path) -> None:
    handle.require_open()
    target = os.path.realpath(path_text(path))
    with Reading(handle.database) as reading:
        view = view_cache_of(reading).view(reading)
        replacing.write_new(target, partial(copying.copy_into, view), reading.tree.pages.status)


def restore(path: Path, backup: Path, *, timeout: float = 30.0) -> None:
    """`Store.restore`, for a store that is missing or too damaged to open."""
    with (
        closing(Handle(backup, immutable=True, timeout=timeout)) as source,
        closing(acquire(path_text(path))) as database,
        Reading(source.database) as reading,
    ):
        view = checking.surveyed_view(reading)
        with replacing.claiming(database, timeout) as turn:
            if os.path.samestat(turn.file.status, reading.file.status):
                raise UsageError(f"cannot restore {database.path!r} from itself; name a backup")
            if (pages := Pages(turn.file.descriptor)).file_size:
                remedy = "check the path, and if it is the store, remove it and restore again"
                inspection.require_ours(pages, database.path, remedy)
            replacing.replace(turn, partial(copying.copy_into, view))
