"""Choosing the passage of a text that best shows why it was found."""

from __future__ import annotations

import cython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.search.results.highlights import Mark

    Span = tuple[int, int]

_ELLIPSIS = "…"
_SENTENCE_ENDS = cython.declare(tuple, (". ", "? ", "! ", "\n", "。", "？", "！", "；"))
# How far a cut may move to avoid splitting a word.
_NUDGE = cython.declare(cython.Py_ssize_t, 24)
_ENTITIES = cython.declare(
    dict, {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;"}
)


def passage(text: str, marks: list[Mark], size: cython.Py_ssize_t) -> tuple[str, list[Span]]:
    """At most `size` characters, with an ellipsis where they are cut, and their marks."""
    if len(text) <= size:
        return text, [mark[:2] for mark in marks]
    first: cython.Py_ssize_t
    last: cython.Py_ssize_t
    first, last = _densest(marks, size)
    spare: cython.Py_ssize_t = max(size - (last - first), 0)
    start: cython.Py_ssize_t = max(min(first - spare // 3, len(text) - size), 0)
    start = _tidy_start(text, start, first)
    end: cython.Py_ssize_t = start + size
    if end < len(text):
        space: cython.Py_ssize_t = text.rfind(" ", max(last, end - _NUDGE, start + 1), end + 1)
        end = space if space > 0 else end
    shift: cython.Py_ssize_t = (start > 0) - start
    spans: list = []
    for first, last, _ in marks:
        if first < end and last > start:
            spans.append((max(first, start) + shift, min(last, end) + shift))
    return _ELLIPSIS * (start > 0) + text[start:end] + _ELLIPSIS * (end < len(text)), spans


def as_html(text: str, spans: list[Span]) -> str:
    pieces: list = []
    done: cython.Py_ssize_t = 0
    for start, end in spans:
        _escape(text, done, start, pieces)
        pieces.append("<mark>")
        _escape(text, start, end, pieces)
        pieces.append("</mark>")
        done = end
    _escape(text, done, len(text), pieces)
    return "".join(pieces)


@cython.cfunc
def _escape(text: str, start: cython.Py_ssize_t, end: cython.Py_ssize_t, out: list) -> cython.int:
    """As `html.escape`, which would take longer than all the rest of a snippet."""
    index: cython.Py_ssize_t
    for index in range(start, end):
        character: cython.Py_UCS4 = text[index]
        if character in "&<>\"'":
            out.append(text[start:index])
            out.append(_ENTITIES[character])
            start = index + 1
    out.append(text[start:end])
    return 0


@cython.cfunc
def _densest(marks: list, size: cython.Py_ssize_t) -> tuple:
    """The stretch with the most distinct matches, and then the most matches."""
    best, best_span = (0, 0), (0, 0)
    inside: dict = {}  # how often each key is in the stretch
    first: cython.Py_ssize_t = 0
    last: cython.Py_ssize_t
    end: cython.Py_ssize_t
    for last in range(len(marks)):
        _, end, key = marks[last]
        inside[key] = inside.get(key, 0) + 1
        while first < last and marks[first][0] < end - size:
            left = marks[first][2]
            inside[left] -= 1
            if not inside[left]:
                del inside[left]
            first += 1
        if (len(inside), last - first) > best:
            best, best_span = (len(inside), last - first), (marks[first][0], end)
    return best_span


@cython.cfunc
def _tidy_start(
    text: str, earliest: cython.Py_ssize_t, first_mark: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    if not earliest:
        return 0
    start: cython.Py_ssize_t = first_mark + 1
    ending: str
    for ending in _SENTENCE_ENDS:
        at: cython.Py_ssize_t = text.find(ending, earliest, first_mark)
        if at >= 0:
            start = min(start, at + len(ending))
    if start <= first_mark:
        return start
    return text.find(" ", earliest - 1, min(earliest + _NUDGE, first_mark)) + 1 or earliest
