"""Files to bytes, and bytes to text."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, cast

from bm25store.errors import DocumentError
from bm25store.extras import needs_extra

STANDARD_INPUT = "-"
# Left to choose among all encodings, charset-normalizer misreads short Chinese files.
CANDIDATES = ["utf_16", "gb18030", "big5", "cp1252"]
GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)
_GZIP_MAGIC = b"\x1f\x8b"
_SAMPLE_BYTES = 1 << 20


def plain_name(path: str) -> str:
    """The file's name without `.gz`."""
    name = os.path.basename(path)
    return name[:-3] if name.lower().endswith(".gz") else name


def suffix_of(path: str) -> str:
    return os.path.splitext(plain_name(path))[1].lower()


@contextmanager
def open_bytes(path: str) -> Iterator[BinaryIO]:
    """The file's content, gzipped or not."""
    with ExitStack() as stack:
        own = path != STANDARD_INPUT
        file = stack.enter_context(open(path if own else sys.stdin.fileno(), "rb", closefd=own))
        if file.peek(2).startswith(_GZIP_MAGIC):
            yield cast(BinaryIO, stack.enter_context(gzip.GzipFile(fileobj=file)))
        else:
            yield file


def encoding_of(file: BinaryIO) -> str:
    """The encoding of a file, which this reads from.

    Valid UTF-8 is not put to charset-normalizer: JSONL is read without the `files` extra, and it
    takes some real UTF-8 documents for cp1252.
    """
    head = file.read(_SAMPLE_BYTES)
    try:
        codecs.utf_8_decode(head, "strict", False)
    except UnicodeDecodeError as error:
        line = head.count(b"\n", 0, error.start) + 1
    else:
        return "utf-8"
    with needs_extra("files"):
        from charset_normalizer import from_bytes
    fits = [fit.encoding for fit in from_bytes(head + file.read(), cp_isolation=CANDIDATES)]
    if not fits:
        raise undecodable(line, "UTF-8, UTF-16, GBK, Big5 or Windows-1252")
    # A few characters of GBK often pass for Big5, the rarer of the two.
    return "gb18030" if fits[0] == "big5" and "gb18030" in fits else fits[0]


def undecodable(line: int, encoding: str) -> DocumentError:
    return DocumentError(
        f"line {line} is not {encoding} text; mend it, or name the encoding with --encoding"
    )


def decode(data: bytes, encoding: str | None) -> str:
    """A whole file's text, with `\\n` for every kind of line end."""
    encoding = encoding or encoding_of(io.BytesIO(data))
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().removeprefix("\ufeff")
    except UnicodeError as error:
        raise undecodable(line_of(error, 0), encoding) from None


def line_of(error: UnicodeError, lines_read: int) -> int:
    """The line that would not decode. The error holds the bytes that follow the lines read."""
    before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
    return lines_read + before.count(b"\n") + 1
