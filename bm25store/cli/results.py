"""Hits and facets, laid out for a person to read."""

from __future__ import annotations

import os
import sys
from itertools import groupby

from bm25store.cli.terminal import BOLD, FAINT, MARK, PLACE, columns, has_colour, printable, styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence
    from typing import Any

    from bm25store import Hit

    Cell = tuple[str, bool]  # A character, and whether it is part of a match.

_INDENT = "   "
_LONGEST_VALUE = 300
_WIDEST = 2  # columns, for one character
_KEPT_LINE_FOR_LINE = ("markdown", "text", "code")
_NEVER_BEGINS_A_LINE = "，。、；：！？）》”’」"


def print_hits(
    hits: Sequence[Hit], fields: Collection[str], first_rank: int, sort: str | None
) -> None:
    colour = has_colour()
    # In a pipe a snippet stays on one line, for grep.
    room = columns() - len(_INDENT) if sys.stdout.isatty() else sys.maxsize
    for rank, hit in enumerate(hits, first_rank):
        figure = f"{hit.score:.3f}"
        if sort and (key := sort.removeprefix("-")) in hit.doc:
            figure = printable(f"{key}: {_brief(hit.doc[key])}")
        place = styled(printable(_place(hit)), PLACE, colour)
        print(f"{rank}. {place}  {styled(figure, FAINT, colour)}")
        for cells, style in (_title(hit, fields), BOLD), (_snippet(hit, fields), ""):
            for line in _wrapped(cells, room):
                print(_INDENT + _marked(line, style, colour))
        print()


def print_facets(facets: dict[str, list[tuple[Any, int]]]) -> None:
    for key, counts in facets.items():
        print(styled(printable(key), BOLD, has_colour()))
        digits = len(f"{counts[0][1]:,}") if counts else 0
        for value, count in counts:
            print(f"{_INDENT}{count:>{digits},}  {printable(_brief(value))}")
        print()


def _brief(value: object) -> str:
    text = str(value)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _place(hit: Hit) -> str:
    """`path:line` of the first match, which editors and terminals can open; otherwise the id."""
    doc = hit.doc
    path, line = doc.get("path"), doc.get("line")
    if not isinstance(path, str):
        return str(hit.id)
    if "stamp" not in doc:
        return f"{hit.id}  {path}" + ("" if line is None else f":{line}")
    path = path.removeprefix(os.path.join(os.getcwd(), "")) if os.getcwd() != os.sep else path
    if not isinstance(line, int):
        return f"{path}, page {doc.get('page')}"
    if doc.get("kind") == "word":
        return f"{path}, paragraph {line}"
    if doc.get("kind") in _KEPT_LINE_FOR_LINE and (marks := hit.highlights("text")):
        line += doc["text"].count("\n", 0, marks[0][0])
    return f"{path}:{line}"


def _title(hit: Hit, fields: Collection[str]) -> list[Cell]:
    return _cells(*hit.passage("title")) if "title" in fields else []


def _snippet(hit: Hit, fields: Collection[str]) -> list[Cell]:
    """From the longest of the other fields that match, or else that do not."""

    def merit(field: str) -> tuple[bool, int]:
        return bool(hit.highlights(field)), len(str(hit.doc.get(field) or ""))

    others = [field for field in fields if field != "title"]
    if not others:
        return []
    return _cells(*hit.passage(max(others, key=merit) if len(others) > 1 else others[0]))


def _cells(text: str, marks: Sequence[tuple[int, int]]) -> list[Cell]:
    """Printable characters, with each run of white space as one space."""
    marked = {index for start, end in marks for index in range(start, end)}
    cells: list[Cell] = []
    for index, character in enumerate(text.rstrip()):
        if not character.isspace():
            cells += [(shown, index in marked) for shown in printable(character)]
        elif cells and cells[-1][0] != " ":
            cells.append((" ", index in marked))
    return cells


def _wrapped(cells: list[Cell], room: int) -> Iterator[list[Cell]]:
    """Lines that fit in `room` columns, broken at spaces and between wide characters."""
    if _WIDEST * len(cells) <= room:
        yield from [cells] if cells else []
        return
    from bm25store.support import terminal_text

    start = index = last_break = used = 0
    while index < len(cells):
        character = cells[index][0]
        width = terminal_text.width(character)
        if character == " " or (width == 2 and character not in _NEVER_BEGINS_A_LINE):
            last_break = index
        used += width
        if used <= room:
            index += 1
            continue
        end = last_break if last_break > start else index
        yield cells[start:end]
        start = index = end + (cells[end][0] == " ")
        used = 0
    if start < len(cells):
        yield cells[start:]


def _marked(line: list[Cell], style: str, colour: bool) -> str:
    return "".join(
        styled("".join(character for character, _ in run), MARK if is_marked else style, colour)
        for is_marked, run in groupby(line, key=lambda cell: cell[1])
    )
