"""Choosing the passage of a text that best shows why it was found."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.search.marks import Mark

    Span = tuple[int, int]

_ELLIPSIS = "…"
_SENTENCE_ENDS = (". ", "? ", "! ", "\n", "。", "？", "！", "；")
# How far a cut may move to avoid splitting a word.
_NUDGE = 24


def passage(text: str, marks: list[Mark], size: int) -> tuple[str, list[Span]]:
    """At most `size` characters, with an ellipsis where they are cut, and their marks."""
    if len(text) <= size:
        return text, [(start, end) for start, end, _ in marks]
    first, last = _densest(marks, size)
    spare = max(size - (last - first), 0)
    start = _tidy_start(text, max(min(first - spare // 3, len(text) - size), 0), first)
    end = start + size
    if end < len(text):
        space = text.rfind(" ", max(last, end - _NUDGE, start + 1), end + 1)
        end = space if space > 0 else end
    before = _ELLIPSIS if start else ""
    shift = len(before) - start
    spans = [
        (max(a, start) + shift, min(b, end) + shift) for a, b, _ in marks if a < end and b > start
    ]
    return before + text[start:end] + (_ELLIPSIS if end < len(text) else ""), spans


def as_html(text: str, spans: list[Span]) -> str:
    from html import escape

    pieces = []
    done = 0
    for start, end in spans:
        pieces.append(f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>")
        done = end
    return "".join(pieces) + escape(text[done:])


def _densest(marks: list[Mark], size: int) -> Span:
    """The stretch with the most distinct matches, and then the most matches."""
    best, best_span = (0, 0), (0, 0)
    inside: dict[bytes, int] = {}
    first = 0
    for last, (_, end, key) in enumerate(marks):
        inside[key] = inside.get(key, 0) + 1
        while first < last and end - marks[first][0] > size:
            left = marks[first][2]
            inside[left] -= 1
            if not inside[left]:
                del inside[left]
            first += 1
        if (len(inside), last - first) > best:
            best, best_span = (len(inside), last - first), (marks[first][0], end)
    return best_span


def _tidy_start(text: str, earliest: int, first_mark: int) -> int:
    if not earliest:
        return 0
    ends = [(text.find(end, earliest, first_mark), end) for end in _SENTENCE_ENDS]
    sentences = [at + len(end) for at, end in ends if at >= 0]
    if sentences:
        return min(sentences)
    return text.find(" ", earliest - 1, min(earliest + _NUDGE, first_mark)) + 1 or earliest
