"""Cutting a document's paragraphs into passages."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

# About 200 English words or 400 Chinese characters: enough to answer a question, and within what
# embedding models read.
PASSAGE_BYTES = 1200
# Where to cut an over-long paragraph, best first.
_BREAKS = [
    re.compile(r"[.!?]['\")]*\s+|[。！？][”’」』）]*\s*"),
    re.compile(r"\n"),
    re.compile(r"[，、；：]|\s+"),
]
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"
_WRAP_IN_UNSPACED_TEXT = re.compile(rf"(?<={_UNSPACED})[ \t]*\n[ \t]*(?={_UNSPACED})")


class Block(NamedTuple):
    """A paragraph, or with a `level` from 1 a heading, whose words are `title`."""

    text: str
    line: int | None = None
    page: int | None = None
    level: int = 0
    title: str = ""
    anchor: str | None = None


class Content(NamedTuple):
    """What a reader finds in a file. In `verbatim` blocks, each line is a line of the file."""

    blocks: Iterable[Block]
    metadata: dict[str, Any]
    verbatim: bool = False


class Passage(NamedTuple):
    text: str
    first: Block
    headings: tuple[Block, ...]


def unwrap(text: str) -> str:
    """Removes the line ends that a page's width put inside Chinese and Japanese words."""
    return text if text.isascii() else _WRAP_IN_UNSPACED_TEXT.sub("", text)


def cut(content: Content) -> Iterator[Passage]:
    """Passages that stay under one heading and on one page."""
    headings: tuple[Block, ...] = ()
    held: list[Block] = []
    size = 0
    has_body = False
    for block in content.blocks:
        for piece in _pieces(block):
            piece_size = len(piece.text.encode(errors="replace"))
            is_full = piece.level or size + piece_size > PASSAGE_BYTES
            # A heading stays with what follows it, unless that is a section beside or above it.
            ends_section = headings and 0 < piece.level <= headings[-1].level
            if held and ((has_body and is_full) or ends_section or piece.page != held[0].page):
                yield Passage(_join(held, content.verbatim), held[0], headings)
                held, size, has_body = [], 0, False
            if piece.level:
                headings = (*(above for above in headings if above.level < piece.level), piece)
            held.append(piece)
            size += piece_size
            has_body = has_body or not piece.level
    if held:
        yield Passage(_join(held, content.verbatim), held[0], headings)


def _pieces(block: Block) -> Iterator[Block]:
    text, start = block.text, 0
    while start < len(text):
        window = text[start : start + PASSAGE_BYTES]
        end = len(window.encode(errors="replace")[:PASSAGE_BYTES].decode(errors="ignore"))
        if start + end < len(text):
            end = _last_break(window, end)
        yield block._replace(text=window[:end])
        line = block.line and block.line + window.count("\n", 0, end)
        block = block._replace(line=line, level=0)
        start += end


def _last_break(window: str, limit: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(window, limit // 2, limit)]:
            return ends[-1]
    return limit


def _join(blocks: list[Block], verbatim: bool) -> str:
    if not verbatim:
        return "\n\n".join(block.text.strip() for block in blocks)
    parts, line = [], blocks[0].line or 0
    for block in blocks:
        parts += ["\n" * ((block.line or 0) - line), block.text]
        line = (block.line or 0) + block.text.count("\n")
    return "".join(parts).rstrip()
