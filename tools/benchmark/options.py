"""The settings of one run."""

from dataclasses import dataclass
from pathlib import Path

# The input files, by the option that names each.
FILES = {
    "en": "the English corpus, from `python -m tools.corpora en`",
    "zh": "the Chinese corpus, from `python -m tools.corpora zh`",
    "short": "search-benchmark-game's queries: JSONL with `query` and `tags`",
    "questions": "English questions, one to a line",
    "zh-questions": "Chinese questions, one to a line",
}


class MissingFileError(Exception):
    """A suite needs an input file that was not given."""


@dataclass(frozen=True)
class Options:
    work: Path
    files: dict[str, Path]
    seed: int
    queries: int
    documents: int | None = None
    keep_stores: bool = False

    def file(self, option: str) -> Path:
        path = self.files.get(option)
        if path is None or not path.is_file():
            problem = "is needed" if path is None else f"{path} is not a file"
            raise MissingFileError(f"--{option} {problem}; give {FILES[option]}")
        return path
