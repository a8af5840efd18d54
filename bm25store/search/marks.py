"""What a query highlights. It holds nothing of the store, so a hit can outlive both."""

from __future__ import annotations

from bm25store.analysis.tokens import TERM_PREFIX, Choice, width_key
from bm25store.search.phrases import PhraseMatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from bm25store.analysis.phrasing import Spelling
    from bm25store.analysis.queries import QueryAnalyzer
    from bm25store.analysis.tokens import Token

    Scoped = tuple[bytes, str | None]  # with the only field that it applies to, if any
    Mark = tuple[int, int, bytes]  # start, end, and what was found there


class Marks:
    __slots__ = ("_finders", "analysis", "keys", "phrases", "prefixes", "words")

    def __init__(self, analysis: QueryAnalyzer) -> None:
        self.analysis = analysis
        self.keys: list[Scoped] = []
        self.words: list[Scoped] = []  # forms or stems
        self.prefixes: list[Scoped] = []  # of keys, or of forms after the same first byte
        self.phrases: list[tuple[Spelling, int, str | None]] = []
        self._finders: dict[str, _Finder] = {}

    def find(self, text: str, field: str) -> list[Mark]:
        """In order, and not overlapping."""
        finder = self._finders.get(field)
        if finder is None:
            finder = self._finders[field] = _Finder(self, field)
        tokens: list[Token] = self.analysis.analyzer.tokens(text, finder.choice)
        if finder.phrases:
            alone = [token for token in tokens if finder.marks_alone(token.form, token.key)]
            tokens = [*alone, *_in_phrases(tokens, finder.phrases)]
        return _merged(sorted([(t.start, t.end, t.key) for t in tokens if t.end > t.start]))


class _Finder:
    """What applies to one field, made once for all of a query's hits."""

    def __init__(self, marks: Marks, field: str) -> None:
        keys, words, prefixes = (
            {item for item, scope in scoped if scope is None or scope == field}
            for scoped in (marks.keys, marks.words, marks.prefixes)
        )
        starts = tuple(prefixes)
        self.phrases = [
            (spelling, slop) for spelling, slop, scope in marks.phrases if scope in (None, field)
        ]
        in_phrases = {
            key.partition(b"\0")[0] for spelling, _ in self.phrases for key, _ in spelling
        }

        def marks_alone(form: bytes, key: bytes) -> bool:
            if key in keys or form in words or key[1:] in words:
                return True
            return key.startswith(starts) or (key[:1] + form).startswith(starts)

        def accepts(form: bytes, key: bytes) -> bool:
            return marks_alone(form, key) or key in in_phrases or TERM_PREFIX + form in in_phrases

        initials = b"".join(
            [key[1:2] for key in keys | prefixes | in_phrases] + [word[:1] for word in words]
        )
        self.marks_alone = marks_alone
        self.choice = Choice(accepts, initials if marks.analysis.analyzer.keeps_initials else None)


def _in_phrases(tokens: list[Token], phrases: list[tuple[Spelling, int]]) -> Iterator[Token]:
    places: dict[bytes, dict[int, Token]] = {}
    for token in tokens:
        places.setdefault(token.key, {})[token.position] = token
        if token.width > 1:
            places.setdefault(width_key(TERM_PREFIX + token.form, token.width), {})[
                token.position
            ] = token
    for spelling, slop in phrases:
        matcher = PhraseMatcher(spelling, slop)
        for positions in matcher.locate([list(places.get(key, ())) for key in matcher.keys]):
            yield from (
                places[key][position]
                for (key, _), position in zip(spelling, positions, strict=True)
            )


def _merged(marks: list[Mark]) -> list[Mark]:
    merged: list[Mark] = []
    for start, end, key in marks:
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, key))
    return merged
