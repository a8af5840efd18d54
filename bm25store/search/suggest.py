"""Completions and corrections. Each is a word read from a document that the filter lets through."""

from __future__ import annotations

from collections import Counter

from bm25store.analysis.tokens import (
    CAMEL_KIND,
    FORM_PREFIX,
    HAN_KIND,
    LONGEST_PREFIX,
    SUFFIXED_KIND,
    Only,
    form_key,
)
from bm25store.query.nodes import Phrase
from bm25store.schema.validation import searchable_text
from bm25store.search.expansion import prefixes
from bm25store.search.expansion.typos import edits_allowed, near_words
from bm25store.search.matching.match_sets import union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.analysis.tokens import Token
    from bm25store.analysis.units import Unit
    from bm25store.index.view import Postings
    from bm25store.search.searcher import Searcher

# A stem is offered only if one of its first few documents has it as a word.
_WITNESSES = 8
# A word is looked for in this many characters of a document, then in four times as many.
_FIRST_LOOK = 4000
_CHINESE_DOCUMENTS = 50
_LONGEST_CHINESE_WORD = 8


def suggest(searcher: Searcher, text: str, k: int) -> list[str]:
    """The text with its unknown words corrected, and its last word completed in up to k ways."""
    units: list[Unit] = searcher.analysis.units(text)
    if not units or not k:
        return []
    suggester = _Suggester(searcher)
    last = units[-1]
    while last.inner:
        if last.token.kind in (CAMEL_KIND, SUFFIXED_KIND):
            break
        last = last.inner[-1]
    if last.token.kind == HAN_KIND:
        return [text.rstrip() + ending for ending in suggester.chinese_endings(units, k)]

    head, done = "", 0
    for token in (unit.token for unit in units[:-1]):
        correction = suggester.corrections(token, 1)
        if correction:
            head, done = head + text[done : token.start] + correction[0], token.end
    head += text[done : last.token.start]
    endings = suggester.completions(last.token, k) or suggester.corrections(last.token, k)
    if not endings and done:
        endings = [text[last.token.start : last.token.end]]
    return [head + ending for ending in endings]


class _Suggester:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._view = searcher, searcher.view
        self._texts: dict[int, str] = {}

    def completions(self, token: Token, k: int) -> list[str]:
        prefix = token.form[:LONGEST_PREFIX]
        found: list[str] = []
        depth, before = 2 * k, -1
        while len(found) < k:
            keys = prefixes.common_completions(self._view, prefix, min(depth, 1 << 30))
            if len(keys) == before:
                break
            found, before = self._best(dict.fromkeys(keys, 0), k), len(keys)
            depth *= 4
        return found

    def corrections(self, token: Token, k: int) -> list[str]:
        edits = edits_allowed(token)
        stem = token.key[1:]
        key = token.key if stem == token.form else form_key(token.form, stem)
        if not edits or self._count(self._view.postings(key)):
            return []
        return self._best(near_words(self._view, token.form, edits), k)

    def _best(self, distances: dict[bytes, int], k: int) -> list[str]:
        """The nearest words, and among those the commonest."""
        counts = {key: self._count(self._view.postings(key)) for key in distances}
        found: dict[str, None] = {}
        for key in sorted(
            counts, key=lambda key: (distances[key], -counts[key], prefixes.text_of(key))
        ):
            if counts[key] and len(found) < k and (written := self._as_written(key)):
                found[written] = None
        return list(found)

    def _count(self, postings: Postings) -> int:
        allowed = self._searcher.allowed
        return (
            postings.documents
            if allowed is None
            else len(union(self._view, [postings], None, allowed))
        )

    def _as_written(self, key: bytes) -> str | None:
        postings, allowed = self._view.postings(key), self._searcher.allowed
        most = 1 if key[:1] == FORM_PREFIX else _WITNESSES
        witnesses = (
            self._view.holders(postings, most)
            if allowed is None
            else union(self._view, [postings], None, allowed)[:most]
        )
        analyzer = self._searcher.analysis.analyzer
        for text in map(self._text, witnesses):
            if token := self._first_token(text, Only(prefixes.text_of(key))):
                written = text[token.start : token.end]
                return (
                    written if token.kind == CAMEL_KIND or not analyzer.scans else written.lower()
                )
        return None

    def _first_token(self, text: str, choice: Only) -> Token | None:
        size = _FIRST_LOOK
        while True:
            end = text.find(" ", size)
            tokens = self._searcher.analysis.analyzer.tokens(
                text[:end] if end > 0 else text, choice
            )
            if tokens or end < 0:
                return tokens[0] if tokens else None
            size = 4 * end

    def _text(self, number: int) -> str:
        if number not in self._texts:
            document = self._view.record(number).document()
            self._texts[number] = searchable_text(document, self._view.settings.fields)
        return self._texts[number]

    def chinese_endings(self, units: list[Unit], k: int) -> list[str]:
        """What follows the last word in the documents, up to the end of a word."""
        analysis = self._searcher.analysis
        first = len(units) - 1
        while first and units[first - 1].pair is not None:
            first -= 1
        typed = [unit.token.form for unit in analysis.words_in(units[first:])[-1]]
        plan = self._searcher.plan(Phrase(b"".join(typed).decode()))
        endings: Counter[str] = Counter()
        for text in map(self._text, self._searcher.matches(plan)[:_CHINESE_DOCUMENTS]):
            for start, _, _ in plan.highlighter.find(text, "")[:_WITNESSES]:
                following = text[start : start + _LONGEST_CHINESE_WORD]
                run: list[Unit] = []
                for unit in analysis.units(following):
                    run.append(unit)
                    if unit.pair is None:
                        break
                word = analysis.words_in(run)[0]
                if len(word) >= len(typed):
                    endings[following[word[len(typed) - 1].token.end : word[-1].token.end]] += 1
        return [ending for ending, _ in endings.most_common(k)]
