"""Groups of synonyms, and where a query has one of their members."""

from __future__ import annotations

from functools import cached_property

from bm25store.analysis.tokens import HAN_KIND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from bm25store.analysis.units import Splitter, Unit

    Keys = tuple[bytes, ...]
    Span = tuple[int, int]  # of units: the first, and the one after the last

# A Chinese word is taken for two, as 笔记本电脑 is, only if each has this many characters.
_SHORTEST_HALF = 2


class Group:
    """Held once, however many members lead to it."""

    def __init__(self, texts: list[str], analysis: Splitter) -> None:
        self.texts, self._analysis = texts, analysis

    @cached_property
    def spellings(self) -> set[tuple[tuple[bytes, int], ...]]:
        """Each member as it is typed, which is the same whatever the index holds."""
        from bm25store.analysis.phrase_spellings import spellings

        return {
            tuple(ways[0])
            for units in map(self._analysis.units, self.texts)
            for ways in spellings(self._analysis, units, False, lambda _: [])[:1]
        }


class Synonyms:
    def __init__(self, groups: Iterable[list[str]], analysis: Splitter) -> None:
        self._analysis = analysis
        self._groups: dict[Keys, list[Group]] = {}
        for texts in groups:
            group = Group(texts, analysis)
            for keys in filter(None, {_keys(analysis.units(text)) for text in texts}):
                self._groups.setdefault(keys, []).append(group)
        self._lengths: dict[bytes, list[int]] = {}  # of the members with a first key, longest first
        for length, first in sorted({(len(keys), keys[0]) for keys in self._groups}, reverse=True):
            self._lengths.setdefault(first, []).append(length)

    def find(self, units: list[Unit]) -> Iterator[tuple[int, int, list[Group]]]:
        """The span and the groups of each member, taking the earliest and then the longest."""
        keys = _keys(units)
        words: dict[int, Span] | None = None
        done = 0
        for first, key in enumerate(keys):
            for length in self._lengths.get(key, ()) if first >= done else ():
                end = first + length
                if end > len(keys) or keys[first:end] not in self._groups:
                    continue
                if words is None:
                    words = self._chinese_words(units)
                if _respects(words, first, end):
                    yield first, end, self._groups[keys[first:end]]
                    done = end
                    break

    def _chinese_words(self, units: list[Unit]) -> dict[int, Span]:
        """The word that each Han character is in. Other unspaced scripts have no known borders."""
        words: dict[int, Span] = {}
        first = 0
        for index, unit in enumerate(units):
            for word in () if unit.pair else self._analysis.words_in(units[first : index + 1]):
                end = first + len(word)
                if word[0].token.kind == HAN_KIND:
                    words.update(dict.fromkeys(range(first, end), (first, end)))
                first = end
        return words


def _keys(units: list[Unit]) -> Keys:
    return tuple([unit.token.key for unit in units])


def _respects(words: dict[int, Span], first: int, end: int) -> bool:
    """Whether a span is whole words, or one half of a long word."""
    opening, closing = words.get(first, (first, end)), words.get(end - 1, (first, end))
    before, after = first - opening[0], closing[1] - end
    if not before and not after:
        return True
    is_half = opening == closing and not (before and after)
    return is_half and min(end - first, before + after) >= _SHORTEST_HALF
