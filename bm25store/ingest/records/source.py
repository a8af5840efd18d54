"""What every file of records has in common: a name, an encoding and a place being read."""

import io
import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from bm25store.errors import DocumentError
from bm25store.ingest import decoding

Record = dict[str, Any]


class SourceError(DocumentError):
    """An error that names its file and line."""


class Source:
    """A file of records. Iterate it once; meanwhile `line` is where the latest record begins."""

    def __init__(self, path: str, encoding: str | None, note: Callable[[str], None]) -> None:
        self.path = path
        self.name = "standard input" if path == decoding.STANDARD_INPUT else path
        self.line = 0
        self._given_encoding = encoding
        self._note = note
        self._is_file = path != decoding.STANDARD_INPUT and os.path.isfile(path)
        self.size = os.path.getsize(path) if self._is_file else 0
        self._descriptor = -1

    def __iter__(self) -> Iterator[Record]:
        raise NotImplementedError

    @property
    def position(self) -> int:
        """How many of the file's `size` bytes have been read."""
        return os.lseek(self._descriptor, 0, os.SEEK_CUR) if self._descriptor >= 0 else self.size

    def note(self, message: str) -> None:
        self._note(f"{self.name}: {message}")

    def error(self, problem: object, line: int | None = None) -> SourceError:
        return SourceError(f"{self.name}, line {line or self.line}: {problem}")

    @cached_property
    def _encoding(self) -> str:
        if self._given_encoding or not self._is_file:  # A pipe cannot be read twice.
            return self._given_encoding or "utf-8"
        with decoding.open_bytes(self.path) as file:
            try:
                encoding = decoding.encoding_of(file)
            except DocumentError as error:
                raise SourceError(f"{self.name}, {error}") from None
        if not encoding.startswith("utf"):
            self.note(f"read as {encoding}; if that is wrong, name the encoding with --encoding")
        return encoding

    @contextmanager
    def lines(self, lines_read: Callable[[], int]) -> Iterator[Iterator[str]]:
        """The file's lines from its start. `lines_read` places a failure to decode."""
        try:
            with (
                decoding.open_bytes(self.path) as file,
                io.TextIOWrapper(file, self._encoding) as text,
            ):
                self._descriptor = file.fileno() if self._is_file else -1
                yield itertools.chain([text.readline().removeprefix("\ufeff")], text)
        except UnicodeError as error:
            problem = decoding.undecodable(decoding.line_of(error, lines_read()), self._encoding)
            raise SourceError(f"{self.name}, {problem}") from None
        except decoding.GZIP_ERRORS as error:
            raise self.error(f"the gzip data is damaged ({error})", lines_read() + 1) from None
        finally:
            self._descriptor = -1
