"""Operations on a whole store: rebuilding, merging, checking, compacting and backing up."""

from __future__ import annotations

import os
from contextlib import closing, contextmanager

from bm25store.analysis import analyzers
from bm25store.errors import DocumentError, SettingsError, UsageError
from bm25store.handle import Handle, analyzer_for, path_text, reshaped
from bm25store.index import check as checking
from bm25store.index import copying
from bm25store.index.catalog import catalog_of
from bm25store.index.settings import Settings, word_list
from bm25store.index.vectors import embedder_name
from bm25store.index.writer import Writer
from bm25store.search import scorers
from bm25store.snapshot import Snapshot, documents_with_rows
from bm25store.storage import files, inspection, registry
from bm25store.storage.reading import Reading
from bm25store.transaction import drafting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from bm25store.analysis.analyzers import Tokenize
    from bm25store.handle import Path
    from bm25store.index.settings import Fields
    from bm25store.index.vectors import Embed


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
        rebuild_through(handle, fields, analyzer, language, words)


def rebuild_through(
    handle: Handle,
    fields: Fields | None,
    analyzer: str | Tokenize | None,
    language: str | None,
    words: Iterable[str] | None,
) -> None:
    with drafting(handle) as draft, Snapshot(handle) as snapshot:
        settings = reshaped(draft.settings, fields, analyzer, language)
        if words is not None:
            settings = settings.replace(words=word_list(words, "words"))
        tokenize = analyzer if callable(analyzer) else handle.tokenize
        if settings.analyzer == analyzers.FUNCTION and tokenize is None:
            raise SettingsError(
                "this store's analyzer is a function; pass it, or another analyzer, as analyzer="
            )
        embeds = handle.embed is not None and (
            settings.dimension is None
            or settings.embedder not in (None, embedder_name(handle.embed))
        )
        if embeds:
            settings = settings.replace(dimension=None, embedder=None)
        built = analyzer_for(settings, tokenize)
        draft.clear()
        draft.settings = _without_stale_weights(settings).replace(fingerprint=built.fingerprint())
        writer = Writer(draft, built, handle.embed)
        rows = documents_with_rows(snapshot)
        if embeds:
            writer.add(document for document, _ in rows)
        else:
            writer.add_rows(rows)
        snapshot.close()
        writer.commit()
    handle.tokenize = tokenize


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
    with drafting(handle) as draft:
        for path in paths:
            with closing(Handle(path, readonly=True)) as other:
                if other.database is handle.database:
                    raise UsageError(
                        f"cannot merge {other.database.path!r} into itself; name other stores"
                    )
                with Reading(other.database) as reading:
                    view = catalog_of(other.database).view(reading)
                    draft.settings = _joint(
                        draft.settings, view.settings, other.database.path, view.documents
                    )
                    copying.import_segments(view, draft)
                    taken += view.documents
        writer = Writer(draft, analyzers.Analyzer(), None)
        writer.allow_merging(
            sum(sum(info.sizes) for info in draft.manifest.segments[len(draft.base.segments) :])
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
    """`Store.check`, for a file so damaged that opening it might not be safe."""
    resolved = os.path.realpath(path_text(path))
    immutable = not os.access(os.path.dirname(resolved), os.W_OK)
    with closing(Handle(resolved, readonly=True, immutable=immutable)) as handle:
        check(handle)


def check(handle: Handle) -> None:
    handle.require_open()
    database = handle.database
    with _as_ours(database.path), Reading(database) as reading:
        database.require_in_place()
        inspection.verify_pages(database.path)
        view = checking.fresh_view(reading)
        unknown = view.settings.analyzer == analyzers.FUNCTION and handle.tokenize is None
        checking.check(
            reading, view, None if unknown else handle.prepared(view.settings)[1].analyzer
        )


def compact(handle: Handle) -> None:
    database = handle.database
    with drafting(handle), _draft_file(database.path) as draft:
        database.require_alone()
        database.share()
        files.create(draft, {})
        target = registry.acquire(draft, locked=False, private=True)
        try:
            with Reading(database) as reading:
                copying.compact_into(catalog_of(database).view(reading), target)
        finally:
            registry.release(target)
        database.replace_with(draft)


def backup(handle: Handle, path: Path) -> None:
    handle.require_open()
    database = handle.database
    target = os.path.realpath(path_text(path))
    if os.path.exists(target):
        raise UsageError(
            f"{target!r} exists, and a backup never overwrites; remove it or choose another name"
        )
    with _draft_file(target) as draft:
        with (
            open(files.create_private(draft), "wb") as file,
            Reading(database),
        ):
            database.copy_to(file.fileno())
        try:
            files.publish(draft, target, like=os.stat(database.path))
        except OSError:
            files.remove(target)  # it may be in place, but is not known to be durable
            raise


@contextmanager
def _draft_file(path: str) -> Iterator[str]:
    """A failure leaves no draft behind."""
    draft = files.draft_path(path)
    with _as_ours(path):
        try:
            yield draft
        except BaseException:
            files.remove(draft)
            raise


@contextmanager
def _as_ours(path: str) -> Iterator[None]:
    """Report the system's failures as our own errors."""
    try:
        yield
    except files.FAILURES as error:
        raise files.translated(error, path) from error
