"""Word: paragraphs and tables. The file fixes no pages, so a block's `line` is its ordinal."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from bm25store.errors import DocumentError
from bm25store.extras import needs_extra
from bm25store.ingest.passages import Block, Content

_LARGEST_UNPACKED = 1 << 30
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_HEADING_STYLE = re.compile(r"heading ([1-9])", re.IGNORECASE)


def read(data: bytes) -> Content:
    with needs_extra("files"):
        import docx
    if data.startswith(_OLE_MAGIC):
        raise DocumentError("encrypted, or in the old .doc format; save it as .docx, no password")
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > _LARGEST_UNPACKED:
            raise ValueError(f"it unpacks to over {_LARGEST_UNPACKED >> 30} GB")
        document = docx.Document(io.BytesIO(data))
        levels = {style.style_id: _level(style.name) for style in document.styles}
        paragraphs = list(_paragraphs(document.element.body, levels))
    except Exception as error:  # Damage surfaces as any of zip's, lxml's and python-docx's errors.
        raise DocumentError(f"damaged, or not a Word file ({error})") from None
    blocks = [
        Block(text, number, level=level, title=text)
        for number, (text, level) in enumerate(paragraphs, 1)
        if text.strip()
    ]
    return Content(blocks, {})


def _level(style: str | None) -> int:
    heading = _HEADING_STYLE.fullmatch(style or "")
    return int(heading[1]) if heading else 0


def _paragraphs(parent: Any, levels: dict[str, int]) -> Iterator[tuple[str, int]]:
    """The text and heading level of each paragraph and table row.

    This walks the elements because python-docx's own lists leave out content controls, text boxes
    and tracked insertions, and repeat merged cells.
    """
    for element in parent.iterchildren("{*}*"):
        tag = element.tag.rpartition("}")[2]
        if tag == "tr":
            cells = (_paragraphs(cell, levels) for cell in element.iterchildren("{*}tc", "{*}sdt"))
            texts = (" ".join(text for text, _ in cell).strip() for cell in cells)
            yield " | ".join(filter(None, texts)), 0
        elif tag == "p":
            runs = element.xpath(".//w:r[not(ancestor::*[local-name()='Fallback'])]")
            yield "".join(run.text for run in runs), levels.get(element.style, 0)
        else:
            yield from _paragraphs(element, levels)
