"""A private, silent jieba that loads only the dictionary entries that it needs.

jieba's own start-up takes a second, logs, and trusts a cache in the shared temp folder. Its
dictionary is sorted by first character, so each character's words are read when it is first met.
"""

from __future__ import annotations

import warnings
from _thread import allocate_lock
from bisect import bisect_left
from functools import cache

from bm25store.analysis.chinese.segmenter import Cutter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

# The sum of the dictionary's frequencies, which would take the whole file to compute.
TOTAL_FREQUENCY = 60_101_967
# Runs are cut this much at a time, which bounds the search for a word.
LONGEST_RUN = 256


class Segmenter:
    """Cuts folded runs of Han characters into words, keeping each of `words` whole."""

    def __init__(self, words: Iterable[str]) -> None:
        self._frequencies: dict[str, int] = {}
        self._cutter = Cutter(self._frequencies, TOTAL_FREQUENCY, _jieba().finalseg)
        self._loaded: set[str] = set()
        self._lock = allocate_lock()
        self._own_words: dict[str, list[str]] = {}
        for word in words:
            self._own_words.setdefault(word[0], []).append(word)

    def cut(self, run: str) -> list[str]:
        if not self._loaded.issuperset(run):
            with self._lock:
                for character in set(run) - self._loaded:
                    self._load(character)
        words: list[str] = []
        for start in range(0, len(run), LONGEST_RUN):
            words += self._cutter.cut(run[start : start + LONGEST_RUN])
        return words

    def _load(self, character: str) -> None:
        frequencies = self._frequencies
        # As frequent as all others together, a user's word wins over any way to split it.
        own = [(word, TOTAL_FREQUENCY) for word in self._own_words.get(character, ())]
        for word, frequency in _entries(character) + own:
            frequencies[word] = frequency
            for length in range(1, len(word)):
                frequencies.setdefault(word[:length], 0)
        self._loaded.add(character)


@cache
def _jieba() -> Any:
    with warnings.catch_warnings(action="ignore"):
        import jieba
    return jieba


@cache
def _dictionary() -> bytes:
    """Lines of "word frequency tag", from the newline before the first Han word."""
    with _jieba().Tokenizer().get_dict_file() as file:
        lines: bytes = file.read()
    return lines[lines.index("\n一 ".encode()) :]


def _entries(character: str) -> list[tuple[str, int]]:
    lines = _dictionary()

    def line_at(offset: int) -> bytes:
        start = lines.rfind(b"\n", 0, offset + 1) + 1
        return lines[start : start + 4] or b"\xff"

    start, end = (
        bisect_left(range(len(lines)), bound.encode(), key=line_at)
        for bound in (character, chr(ord(character) + 1))
    )
    cells = lines[start:end].decode().split()
    return list(zip(cells[::3], map(int, cells[1::3]), strict=True))
