"""HTML: the text that a reader sees, without scripts and navigation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bm25store.extras import needs_extra
from bm25store.ingest.passages import Block, Content, unwrap

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_NAMES = (
    "address|article|aside|blockquote|body|caption|dd|details|div|dl|dt|figcaption|figure|footer|"
    "form|h1|h2|h3|h4|h5|h6|header|hr|li|main|ol|p|pre|section|summary|table|tr|ul"
)
_BLOCKS = set(_BLOCK_NAMES.split("|"))
_BLOCK_START = re.compile(rf"<(?:{_BLOCK_NAMES})(?=[\s/>])", re.IGNORECASE)
_SEPARATORS = {"br", "td", "th", "option", "button", "img"}
_UNREAD = "script, style, noscript, template, svg, rt, nav, [role=navigation], a.headerlink"
# Empty in XHTML, but to an HTML parser each would hold the rest of the page.
_SELF_CLOSED = re.compile(r"<(?:script|style|title|textarea|iframe)\b[^<>]*/>")
_LINE = "data-bm25store-line"


def read(text: str) -> Content:
    with needs_extra("files"):
        from selectolax.lexbor import LexborHTMLParser
    page = LexborHTMLParser(_SELF_CLOSED.sub("", _with_line_numbers(text)))
    title = page.css_first("head title")
    unread = {node.mem_id for node in page.css(_UNREAD)}
    blocks = _blocks(page.body, unread) if page.body else []
    return Content(blocks, {"title": title.text()} if title else {})


def _with_line_numbers(text: str) -> str:
    """The parser keeps no positions, so each block's tag is given its line as an attribute."""
    line, counted = 1, 0

    def numbered(tag: re.Match[str]) -> str:
        nonlocal line, counted
        line += text.count("\n", counted, tag.start())
        counted = tag.start()
        return f'{tag[0]} {_LINE}="{line}"'

    return _BLOCK_START.sub(numbered, text)


def _walk(root: LexborNode, unread: set[int]) -> Iterator[tuple[LexborNode, bool]]:
    """Each node as it opens (True), and each element as it closes. Too deep to recurse."""
    stack = [(root, True)]
    while stack:
        node, opens = stack.pop()
        if opens and node.is_element_node:
            if node.mem_id in unread:
                continue
            stack.append((node, False))
            stack += [(child, True) for child in node.iter(include_text=True)][::-1]
        yield node, opens


def _blocks(body: LexborNode, unread: set[int]) -> Iterator[Block]:
    parts: list[str] = []
    line, level, anchor = 1, 0, None
    preformatted = 0
    for node, opens in _walk(body, unread):
        tag = node.tag
        if node.is_text_node:
            parts.append(node.text_content or "")
            if anchor and not level and parts[-1].strip():
                anchor = None  # An id serves a heading only if no text comes between them.
        elif tag in _SEPARATORS:
            parts.append(" ")
        elif tag in _BLOCKS and (not level or tag in _HEADINGS):
            if text := "".join(parts).strip():
                text = text if preformatted else " ".join(unwrap(text).split())
                yield Block(text, line, level=level, title=text, anchor=anchor)
                anchor = None
            parts.clear()
            level = _HEADINGS.get(tag or "", 0) if opens else 0
            if tag == "pre":
                preformatted += 1 if opens else -1
            if opens and (number := node.attributes.get(_LINE) or "").isdecimal():
                line = int(number)
        if opens and node.is_element_node and not (anchor and parts and level):
            anchor = node.id or (node.attributes.get("name") if tag == "a" else None) or anchor
