"""What a store and its snapshots share: the open file, and what its opener supplied."""

from __future__ import annotations

import os

from bm25store.analysis import analyzers
from bm25store.analysis.query_terms import QueryAnalyzer
from bm25store.analysis.stemming import stemmer
from bm25store.errors import ReadOnlyError, SettingsError, StoreClosedError, UsageError
from bm25store.index.view_cache import view_cache_of
from bm25store.schema.settings import Settings, is_number
from bm25store.schema.validation import describe
from bm25store.search.ranking import scorers
from bm25store.storage import keys
from bm25store.storage.btree import inspection
from bm25store.storage.database import acquire
from bm25store.storage.platform.files import as_our_errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from bm25store.analysis.analyzers import Analyzer, Tokenize
    from bm25store.schema.settings import Fields
    from bm25store.schema.vector_input import Embed
    from bm25store.storage.btree.pages import Pages
    from bm25store.storage.private_copy import PrivateCopy
    from bm25store.storage.write.writing import Writing

    Path = str | os.PathLike[str]
    Progress = Callable[..., Iterable[Any]]  # called as tqdm is


class _Analysis:
    """How this process would analyse a store, set against how it was analysed."""

    def __init__(self, settings: Settings, tokenize: Tokenize | None) -> None:
        self.settings, self.tokenize = settings, tokenize
        self.analyzer: Analyzer | None = None
        if settings.analyzer != analyzers.FUNCTION:
            self.analyzer = analyzer_for(settings, None)
            present = (self.analyzer.fingerprint(), self.analyzer.versions())
            self.is_outdated = present != (settings.fingerprint, settings.versions)
            return
        # Only its owner knows whether a function was meant to change, so that outdates nothing.
        self.is_outdated = settings.versions is None
        given = None if tokenize is None else analyzer_for(settings, tokenize)
        if given is not None and given.fingerprint() == settings.fingerprint:
            self.analyzer = given


class Handle:
    closed = True
    copy: PrivateCopy | None = None  # through which it reads an outdated file

    def __init__(
        self,
        path: Path,
        *,
        new: Callable[[], Settings] | None = None,
        tokenize: Tokenize | None = None,
        embed: Embed | None = None,
        readonly: bool = False,
        immutable: bool = False,
        timeout: float = 30.0,
        progress: Progress | None = None,
    ) -> None:
        """With `new`, a missing store is created with the settings that it gives."""
        if not is_number(timeout, 0, float("inf")):
            raise UsageError(f"timeout={describe(timeout)} must be a number of seconds, from 0 up")
        if embed is not None and not callable(embed):
            raise SettingsError(f"embed={describe(embed)} must be a function from texts to vectors")
        if progress is not None and not callable(progress):
            raise UsageError(f"progress={describe(progress)} must be a function, such as tqdm")
        self.tokenize, self.embed, self.timeout, self.progress = tokenize, embed, timeout, progress
        self.readonly = readonly or immutable
        self._prepared: tuple[Settings, QueryAnalyzer, scorers.Scorer] | None = None
        self._analysis: _Analysis | None = None
        self.database = acquire(path_text(path), immutable=immutable)
        self._open = [True]  # popping it is atomic, so two threads cannot both close
        self.closed = False
        try:
            if new is not None and not self.readonly and _is_missing(self.database.name):
                self._create(new)
            with as_our_errors(self.database.path):
                os.stat(self.database.name)  # another handle may have a file that was moved away
        except BaseException:
            self.close()
            raise

    def _create(self, new: Callable[[], Settings]) -> None:
        from bm25store.index.commit.copying import start_store
        from bm25store.storage.write.replacing import create

        create(self.database, lambda target: start_store(new(), target), self.timeout)

    def close(self) -> None:
        if not self.closed:
            self.closed, self.copy = True, None
            if self._open and self._open.pop():
                self.database.close()

    __del__ = close

    def require_open(self) -> None:
        if self.closed:
            raise StoreClosedError(f"{self.database.path!r} has been closed; open it again")

    def require_writable(self) -> None:
        self.require_open()
        if self.readonly:
            raise ReadOnlyError(
                f"{self.database.path!r} was opened to read only; "
                "open it without readonly or immutable"
            )

    # Whether the index is what this process would have made

    def is_outdated(self, settings: Settings) -> bool:
        return self._analysed(settings).is_outdated

    def require_current(self, settings: Settings, pages: Pages) -> None:
        if self.is_outdated(settings):
            raise inspection.outdated(pages, self.database.path, keys.FORMAT_VERSION)
        self.drop_copy()

    def finds_current(self, turn: Writing) -> bool:
        try:
            with turn.reading() as reading:
                settings = view_cache_of(reading).view(reading).settings
                self.require_current(settings, reading.tree.pages)
        except inspection.OutdatedFile:
            return False
        return True

    def drop_copy(self) -> None:
        copy, self.copy = self.copy, None
        if copy is not None:
            copy.forget()

    # Analysis

    def analyzer(self, settings: Settings) -> Analyzer | None:
        """None if it is a function, and the handle has none or another."""
        return self._analysed(settings).analyzer

    def _analysed(self, settings: Settings) -> _Analysis:
        known, tokenize = self._analysis, self.tokenize
        if known is None or known.settings is not settings or known.tokenize is not tokenize:
            known = self._analysis = _Analysis(settings, tokenize)
        return known

    def prepared(self, settings: Settings) -> tuple[Settings, QueryAnalyzer, scorers.Scorer]:
        """The analysis and the default scorer for these settings, which a commit may change."""
        prepared = self._prepared
        if prepared is None or prepared[0] is not settings:
            analysis = QueryAnalyzer(self._required_analyzer(settings), settings)
            prepared = self._prepared = (settings, analysis, scorers.from_saved(settings.scorer))
        return prepared

    def _required_analyzer(self, settings: Settings) -> Analyzer:
        if settings.analyzer == analyzers.FUNCTION and self.tokenize is None:
            raise SettingsError(
                f"{self.database.path!r} was written with a function as its analyzer; "
                "pass the same one as analyzer=, or choose another "
                "with bm25store.rebuild(path, analyzer=...)"
            )
        analyzer = self.analyzer(settings)
        if analyzer is None:
            raise SettingsError(
                f"the analyzer no longer cuts text as it did when {self.database.path!r} was "
                "written; pass the function that it was written with, or analyse it again "
                "with bm25store.rebuild(path, analyzer=...)"
            )
        if self.embed is not None:
            from bm25store.schema.vector_input import embedder_name

            if settings.embedder not in (None, name := embedder_name(self.embed)):
                raise SettingsError(
                    f"the store's vectors come from {settings.embedder!r}, not {name!r}; use that "
                    "embedder, or embed again with bm25store.rebuild(path, embed=...)"
                )
        return analyzer


def analyzer_for(settings: Settings, tokenize: Tokenize | None) -> Analyzer:
    chosen = tokenize if settings.analyzer == analyzers.FUNCTION and tokenize else settings.analyzer
    return analyzers.create(chosen, settings.language, settings.words)


def stamped(settings: Settings, analyzer: Analyzer) -> Settings:
    """The settings of a store that this analyzer indexes."""
    return settings.replace(fingerprint=analyzer.fingerprint(), versions=analyzer.versions())


def reshaped(
    settings: Settings, fields: Fields | None, analyzer: str | Tokenize | None, language: str | None
) -> Settings:
    """The settings with whichever of these is given, yet to be `stamped`."""
    if analyzer is not None:
        if not callable(analyzer) and analyzer not in analyzers.NAMES:
            raise SettingsError(
                f"there is no analyzer {describe(analyzer)}; "
                f"choose from {analyzers.NAMES} or give a function"
            )
        settings = settings.replace(analyzer=analyzers.FUNCTION if callable(analyzer) else analyzer)
    if language is not None:
        stemmer(language)
        settings = settings.replace(language=language)
    return settings.with_fields(fields)


def _is_missing(path: str) -> bool:
    return not os.path.isfile(path) or not os.path.getsize(path)


def path_text(path: Path) -> str:
    text = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    if not text or "\0" in text:
        raise UsageError(f"{describe(path)} is not a path; give the name of the store's file")
    return text
