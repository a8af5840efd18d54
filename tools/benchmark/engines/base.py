"""What every engine has in common.

An engine has a method for each call that it can do, named and shaped as in `Ours`, which lists
them all. A method gives an answer that can be compared across engines, or None.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import ClassVar

from tools.benchmark.corpus import Corpus
from tools.benchmark.race import Entry

K1, B = 1.2, 0.75


class Engine:
    name: ClassVar[str]
    # Calls that the engine can do in several ways. The race tries each and keeps the fastest.
    modes: ClassVar[dict[str, tuple[str, ...]]] = {}

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        """Open the index that `build` left in the folder."""
        self.folder = folder
        self.corpus = corpus

    @classmethod
    def build(cls, folder: Path, corpus: Corpus) -> None:
        """Index the corpus into an empty folder, ready to search."""
        raise NotImplementedError

    @classmethod
    def prepare(cls, folder: Path, corpus: Corpus) -> None:
        """As `build`, but untimed, so free to leave the index in its best shape for searching."""
        cls.build(folder, corpus)

    def entries(self, call: str) -> list[Entry]:
        """The ways in which this engine can do the call, if any."""
        if not hasattr(self, call):
            return []
        method = getattr(self, call)
        if call not in self.modes:
            return [Entry(self.name, method)]
        return [Entry(self.name, partial(method, mode=mode), mode) for mode in self.modes[call]]

    def settle(self) -> None:
        """Finish any background work, so that it slows nobody's next timing."""

    def close(self) -> None:
        """Let go of the files."""


def entries(engines: Iterable[Engine], call: str) -> list[Entry]:
    return [entry for engine in engines for entry in engine.entries(call)]


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def cut_chinese(text: str) -> list[str]:
    """The usual pipeline for peers: jieba's words in lower case, without spaces or punctuation."""
    import jieba

    return [word for word in jieba.lcut(text.lower()) if word[0].isalnum()]
