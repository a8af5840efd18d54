"""Readers, each from one kind of file to its paragraphs and headings."""

from bm25store.errors import DocumentError
from bm25store.ingest import decoding
from bm25store.ingest.formats import html, pdf, text, word
from bm25store.ingest.passages import Content

_SUFFIXES = {
    "markdown": "md markdown mdx mdown qmd rmd",
    "text": "txt text rst rest adoc asciidoc org tex srt vtt",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "word": "docx",
    "code": """
        asm bash bat c cc cfg clj cmake conf cpp cs css csv cu cxx dart el erl ex exs fish go gradle
        graphql groovy h hpp hs ini java jl js json jsonl jsx kt kts less lisp lua m mjs mk ml mm
        ndjson nix php pl pm proto ps1 pxd py pyi pyx r rb rs s scala scss sh sql svelte swift tcl
        tf toml ts tsv tsx vb vim vue xml yaml yml zig zsh
    """,
}
_KINDS = {f".{suffix}": kind for kind, names in _SUFFIXES.items() for suffix in names.split()}
_TEXT_READERS = {
    "markdown": text.read_markdown,
    "text": text.read_prose,
    "code": text.read_code,
    "html": html.read,
}
_BINARY_READERS = {"pdf": pdf.read, "word": word.read}
# Files are read whole. Most of a large PDF or Word file is pictures.
_LARGEST_TEXT = 64 << 20
_LARGEST_BINARY = 512 << 20
_SNIFFED_BYTES = 8192


def kind_of(path: str) -> str | None:
    """The kind of file that the name suggests, or None if there is no reader for it."""
    suffix = decoding.suffix_of(path)
    return _KINDS.get(suffix) if suffix else "text"


def read(path: str, kind: str, encoding: str | None) -> Content:
    """A file's content. A `DocumentError` gives the reason that it cannot be read."""
    limit = _LARGEST_BINARY if kind in _BINARY_READERS else _LARGEST_TEXT
    try:
        with decoding.open_bytes(path) as file:
            data = file.read(_SNIFFED_BYTES)
            if b"\0" in data and not decoding.suffix_of(path):
                return Content([], {})  # A program, not a README.
            data += file.read(limit)
    except decoding.GZIP_ERRORS as error:
        raise DocumentError(f"the gzip data is damaged ({error})") from None
    if len(data) > limit:
        raise DocumentError(f"larger than the limit of {limit >> 20} MB; split it")
    if kind in _BINARY_READERS:
        return _BINARY_READERS[kind](data)
    content = decoding.decode(data, encoding)
    if content.count("\0") > len(content) // 8 + 1:
        raise DocumentError("binary data, not text; if it is UTF-16, say so with --encoding")
    return _TEXT_READERS[kind](content)
