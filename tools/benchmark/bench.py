"""What the suites share in one run: corpora, queries and open engines."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from tools.benchmark.corpus import Corpus
from tools.benchmark.engines.base import Engine
from tools.benchmark.options import Options
from tools.benchmark.rows import OURS
from tools.benchmark.workload import Workload

AnyEngine = TypeVar("AnyEngine", bound=Engine)


class Bench(ExitStack):
    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self._engines: dict[Path, Any] = {}
        # Stores depend on the code under test, so they last for one run unless asked to stay.
        self._stores = options.work if options.keep_stores else self.enter_context(self.scratch())

    @cached_property
    def english(self) -> Corpus:
        return Corpus.load(self.options.file("en"), self.options.documents)

    @cached_property
    def large(self) -> Corpus:
        return self.english.grown()

    @cached_property
    def chinese(self) -> Corpus:
        import jieba

        jieba.setLogLevel(logging.WARNING)
        jieba.initialize()  # the peers' dictionary is loaded outside every timing
        return Corpus.load(self.options.file("zh"), self.options.documents, chinese=True)

    def workload(self, corpus: Corpus, share: float = 1) -> Workload:
        """Samples of `share` times the usual number of queries."""
        return Workload(self.options, corpus, max(2, round(self.options.queries * share)))

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the same disk as the indexes."""
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.options.work) as folder:
            yield Path(folder)

    def folder(self, kind: type[Engine], corpus: Corpus) -> Path:
        """The engine's index of the corpus, built now unless it was kept."""
        home = self._stores if kind.name == OURS else self.options.work
        folder = home / corpus.key / kind.__name__
        if not folder.exists():
            print(f"  (indexing {corpus} with {kind.name})", file=sys.stderr, flush=True)
            folder.parent.mkdir(exist_ok=True)
            with self.scratch() as scratch:  # an interrupted build is never taken for an index
                (staged := scratch / "index").mkdir()
                kind.prepare(staged, corpus)
                _flush(staged)
                staged.rename(folder)
        return folder

    def engine(self, kind: type[AnyEngine], corpus: Corpus) -> AnyEngine:
        """Open for reading until the end of the run."""
        folder = self.folder(kind, corpus)
        if folder not in self._engines:
            self._engines[folder] = self.enter_context(closing(kind(folder, corpus)))
        engine: AnyEngine = self._engines[folder]
        return engine

    def engines(self, corpus: Corpus, *kinds: type[Engine]) -> list[Engine]:
        return [self.engine(kind, corpus) for kind in kinds]

    @contextmanager
    def copies(self, corpus: Corpus, *kinds: type[Engine]) -> Iterator[list[Engine]]:
        """Engines on copies of their indexes, to write to."""
        with self.scratch() as scratch, ExitStack() as opened:
            for kind in kinds:
                shutil.copytree(self.folder(kind, corpus), scratch / kind.__name__)
            _flush(scratch)
            yield [
                opened.enter_context(closing(kind(scratch / kind.__name__, corpus)))
                for kind in kinds
            ]


def _flush(folder: Path) -> None:
    """Write files out now, or the next timed commit would pay for them."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
