"""PDF: the text of each page, under the headings that its bookmarks give."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bm25store.errors import DocumentError
from bm25store.extras import needs_extra
from bm25store.ingest.passages import Block, Content, unwrap

# PDFium's marks for a word hyphenated at the end of a line, and its line ends.
_UNPRINTED = str.maketrans("", "", "\x02\ufffe\r")
# So little text above a page's first heading is its running header, no passage of its own.
_LONGEST_PAGE_HEADER = 48


def read(data: bytes) -> Content:
    with needs_extra("files"):
        import pypdfium2  # type: ignore[import-untyped]
    try:
        with pypdfium2.PdfDocument(data) as document:
            bookmarks = _bookmarks(document)
            blocks = [
                block
                for index in range(len(document))
                for block in _page(_text(document, index), index + 1, bookmarks[index])
            ]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise DocumentError("encrypted; save a copy with no password") from None
        raise DocumentError(f"damaged, or not a PDF ({error})") from None
    if not any(block.text.strip() for block in blocks if not block.level):
        raise DocumentError("no text in it; if it is a scan, run OCR on it first")
    return Content(blocks, {})


def _text(document: Any, index: int) -> str:
    page = document[index]
    try:
        return str(page.get_textpage().get_text_bounded()).translate(_UNPRINTED)
    finally:
        page.close()


def _bookmarks(document: Any) -> defaultdict[int, list[tuple[int, str]]]:
    """The levels and titles of the bookmarks, by the index of their page."""
    pages = defaultdict(list)
    for bookmark in document.get_toc():
        if (target := bookmark.get_dest()) and (title := bookmark.get_title().strip()):
            pages[target.get_index()].append((bookmark.level + 1, title))
    return pages


def _page(text: str, page: int, bookmarks: list[tuple[int, str]]) -> Iterator[Block]:
    start = 0
    for level, title in bookmarks:
        # On the page, a title has a line to itself, perhaps with a number and other spacing.
        spaced = r"\s*".join(map(re.escape, "".join(title.split())))
        found = re.compile(rf"^.{{0,16}}{spaced} *$", re.MULTILINE | re.I).search(text, start)
        shown = title
        if found:
            if start or found.start() > _LONGEST_PAGE_HEADER:
                if before := text[start : found.start()].strip():
                    yield Block(unwrap(before), page=page)
                start = found.start()
            shown, start = text[start : found.end()], found.end()
        yield Block(shown, page=page, level=level, title=title)
    if rest := text[start:].strip():
        yield Block(unwrap(rest), page=page)
