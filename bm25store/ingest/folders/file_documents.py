"""One file as documents: its passages, each with its place and the file's state."""

import hashlib
import os
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from bm25store.ingest import decoding, formats
from bm25store.ingest.formats.text import read_markdown
from bm25store.ingest.passages import Block, Content, Passage, cut
from bm25store.limits import RESERVED_KEYS

# Front matter cannot set these.
_OWN_KEYS = {
    *("title", "text", "path", "folder", "kind", "heading", "anchor", "line", "page"),
    *("modified", "stamp", *RESERVED_KEYS),
}
_LONGEST_HEADING = 200
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class File(NamedTuple):
    path: str
    kind: str
    modified: float
    stamp: str  # Differs whenever the file must be read again.


def examine(path: str, kind: str, encoding: str | None) -> File:
    status = os.stat(path)
    # ctime tells apart two files of one size and date, such as those of an unpacked archive.
    state = (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, encoding)
    stamp = hashlib.blake2b(ascii(state).encode(), digest_size=10).hexdigest()
    return File(path, kind, status.st_mtime, stamp)


def documents(file: File, folder: str, encoding: str | None) -> list[dict[str, Any]]:
    return _documents(formats.read(file.path, file.kind, encoding), file, folder)


def sample_documents() -> list[dict[str, Any]]:
    """Those of an imaginary file with nothing unusual in it."""
    content = read_markdown("# One\n\nSome words.\n\n# Two\n\nSome more words.\n")
    return _documents(content, File("sample.md", "markdown", 0.0, "sample"), "samples")


def _documents(content: Content, file: File, folder: str) -> list[dict[str, Any]]:
    passages = list(cut(content))
    if not passages and content.metadata:
        passages = [Passage("", Block("", line=1), ())]
    name = _short(str(content.metadata.get("title") or "")) or _name(file)
    shared = {
        "path": file.path,
        "folder": folder,
        "kind": file.kind,
        "modified": _EPOCH + timedelta(seconds=file.modified),
        "stamp": file.stamp,
    } | {key: value for key, value in content.metadata.items() if key not in _OWN_KEYS}
    return [
        {"id": f"{file.path}#{number}"} | _own_values(passage, name, file.kind) | shared
        for number, passage in enumerate(passages, 1)
    ]


def _name(file: File) -> str:
    name = decoding.plain_name(file.path)
    return name if file.kind == "code" else os.path.splitext(name)[0].removesuffix(".rst")


def _short(title: str) -> str:
    return " ".join(title[: 8 * _LONGEST_HEADING].split())[:_LONGEST_HEADING]


def _own_values(passage: Passage, name: str, kind: str) -> dict[str, Any]:
    headings = [_short(heading.title) for heading in passage.headings]
    # A web page's title tends to be its first heading and then the site's name.
    repeated = name[: len(headings[0])] if headings and kind == "html" else name
    repeats_name = headings and headings[0].casefold() == repeated.casefold()
    values = {
        "title": " › ".join(headings if repeats_name else [name, *headings]),
        "text": passage.text,
        "heading": headings[-1] if headings else "",
        "anchor": passage.headings[-1].anchor if headings else None,
        "line": passage.first.line,
        "page": passage.first.page,
    }
    return {key: value for key, value in values.items() if value is not None}
