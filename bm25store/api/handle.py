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
from bm25store.storage.database import acquire
from bm25store.storage.platform.files import as_our_errors
from bm25store.storage.reading import Reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from bm25store.analysis.analyzers import Analyzer, Tokenize
    from bm25store.schema.settings import Fields
    from bm25store.schema.vector_input import Embed

    Path = str | os.PathLike[str]


class Handle:
    closed = True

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
    ) -> None:
        """With `new`, a missing store is created with the settings that it gives."""
        if not is_number(timeout, 0, float("inf")):
            raise UsageError(f"timeout={describe(timeout)} must be a number of seconds, from 0 up")
        if embed is not None and not callable(embed):
            raise SettingsError(f"embed={describe(embed)} must be a function from texts to vectors")
        self.tokenize, self.embed, self.timeout = tokenize, embed, timeout
        self.readonly = readonly or immutable
        self._prepared: tuple[Settings, QueryAnalyzer, scorers.Scorer] | None = None
        self.database = acquire(path_text(path), immutable=immutable)
        self._open = [True]  # popping it is atomic, so two threads cannot both close
        self.closed = False
        try:
            if new is not None and not self.readonly and _is_missing(self.database.name):
                self._create(new)
            with as_our_errors(self.database.path):
                os.stat(self.database.name)  # another handle may have a file that was moved away
            self.settings()
        except BaseException:
            self.close()
            raise

    def _create(self, new: Callable[[], Settings]) -> None:
        from bm25store.index.commit.copying import start_store
        from bm25store.storage.write.replacing import create

        create(self.database, lambda target: start_store(new(), target), self.timeout)

    def close(self) -> None:
        if not self.closed:
            self.closed = True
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

    def settings(self) -> Settings:
        self.require_open()
        with Reading(self.database) as reading:
            return view_cache_of(reading).settings(reading)

    def prepared(self, settings: Settings) -> tuple[Settings, QueryAnalyzer, scorers.Scorer]:
        """The analysis and the default scorer for these settings, which a commit may change."""
        prepared = self._prepared
        if prepared is None or prepared[0] is not settings:
            analysis = QueryAnalyzer(self._analyzer(settings), settings)
            prepared = self._prepared = (settings, analysis, scorers.from_saved(settings.scorer))
        return prepared

    def _analyzer(self, settings: Settings) -> Analyzer:
        if settings.analyzer == analyzers.FUNCTION and self.tokenize is None:
            raise SettingsError(
                f"{self.database.path!r} was written with a function as its analyzer; "
                "pass the same one as analyzer=, or choose another "
                "with bm25store.rebuild(path, analyzer=...)"
            )
        analyzer = analyzer_for(settings, self.tokenize)
        if analyzer.fingerprint() != settings.fingerprint:
            raise SettingsError(
                f"the analyzer no longer cuts text as it did when {self.database.path!r} was "
                "written; analyse it again with bm25store.rebuild(path) or `bm25store rebuild`"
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


def reshaped(
    settings: Settings, fields: Fields | None, analyzer: str | Tokenize | None, language: str | None
) -> Settings:
    """The settings with whichever of these is given; the fingerprint is left to the caller."""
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
