"""Markdown, reStructuredText, plain text and source code, kept line for line."""

import re
from collections.abc import Callable, Iterator

from bm25store.ingest.formats import front_matter
from bm25store.ingest.passages import Block, Content

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HASH_HEADING = re.compile(r" {0,3}(#{1,6})\s+(\S.*)")
_MARKDOWN_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})\s*")
_RULE = re.compile(r"""([-=~^"'`#*+_.:])\1+\s*""")

# Given the lines and an index, and whether a paragraph could begin there: the heading that does.
_HeadingFinder = Callable[[list[str], int, bool], Block | None]


def read_code(text: str) -> Content:
    return Content(_blocks(text.split("\n"), 0, lambda *_: None), {}, verbatim=True)


def read_markdown(text: str) -> Content:
    metadata, lines_taken = front_matter.read(text)
    blocks = _blocks(text.split("\n"), lines_taken, _MarkdownHeadings())
    return Content(blocks, metadata, verbatim=True)


def read_prose(text: str) -> Content:
    """reStructuredText, whose underlined headings are also the custom in plain text."""
    return Content(_blocks(text.split("\n"), 0, _UnderlinedHeadings()), {}, verbatim=True)


def _blocks(lines: list[str], start: int, find_heading: _HeadingFinder) -> Iterator[Block]:
    lines += ["", "", ""]  # Ends the last paragraph, and lets a finder look two lines ahead.
    at = start
    while at < len(lines) - 2:
        is_blank = not lines[at].strip()
        heading = None if is_blank else find_heading(lines, at, at == start)
        if not (is_blank or heading):
            at += 1
            continue
        if start < at:
            yield Block("\n".join(lines[start:at]), start + 1)
        if heading:
            yield heading
            at += heading.text.count("\n")
        start = at = at + 1


def _heading(lines: list[str], at: int, count: int, level: int, title: str) -> Block:
    return Block("\n".join(lines[at : at + count]), at + 1, level=level, title=title)


class _MarkdownHeadings:
    def __init__(self) -> None:
        self._open_fence = ""

    def __call__(self, lines: list[str], at: int, begins_paragraph: bool) -> Block | None:
        line = lines[at]
        if self._open_fence:
            if line.strip().startswith(self._open_fence) and not line.strip(" \t`~"):
                self._open_fence = ""
        elif fence := _FENCE.match(line):
            self._open_fence = fence[1]
        elif hashes := _HASH_HEADING.match(line):
            title = hashes[2].rstrip()
            bare = title.rstrip("#")
            return _heading(lines, at, 1, len(hashes[1]), bare if bare.endswith(" ") else title)
        elif begins_paragraph and (underline := _MARKDOWN_UNDERLINE.fullmatch(lines[at + 1])):
            return _heading(lines, at, 2, 1 if "=" in underline[1] else 2, line)
        return None


class _UnderlinedHeadings:
    """A heading's level is the order in which its style of underline first appears."""

    def __init__(self) -> None:
        self._levels: dict[tuple[str, bool], int] = {}

    def __call__(self, lines: list[str], at: int, begins_paragraph: bool) -> Block | None:
        if not begins_paragraph:
            return None
        has_overline = bool(_RULE.fullmatch(lines[at]))
        title, underline = lines[at + has_overline], lines[at + has_overline + 1]
        if not _RULE.fullmatch(underline) or not any(map(str.isalnum, title)):
            return None
        if len(underline.rstrip()) < min(4, len(title.strip())):
            return None
        style = underline[0], has_overline
        level = self._levels.setdefault(style, len(self._levels) + 1)
        return _heading(lines, at, 2 + has_overline, level, title)
