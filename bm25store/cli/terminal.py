"""Writing to a terminal or a pipe. Text from documents and file names goes through `printable`."""

from __future__ import annotations

import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TextIO

    from tqdm import tqdm

BOLD, FAINT, MARK, PLACE = "1", "2", "1;31", "36"


def prepare_streams() -> None:
    """Neither a closed stream nor a character that the locale lacks is a reason to fail."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """The text on one line, with what a terminal would obey spelled out, as in `\\x1b`."""
    if text.isprintable():  # as nearly all is, and then a search has one module less to import
        return text
    from bm25store.support.terminal_text import escaped

    return escaped(text)


def has_colour() -> bool:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    if os.name == "nt":
        os.system("")  # Leaves the Windows console reading escape sequences.
    return True


def styled(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if colour and style and text else text


def columns() -> int:
    try:
        return max(os.get_terminal_size(sys.stdout.fileno()).columns or 80, 20)
    except (OSError, ValueError):
        return 80


def progress(
    iterable: Iterable[Any] | None = None, *, total: float | None = None, unit: str = " documents"
) -> tqdm[Any]:
    """A bar on standard error, shown only on a terminal and cleared at the end."""
    from tqdm import tqdm

    scaled = unit == "B"
    return tqdm(iterable, total=total, unit=unit, unit_scale=scaled, disable=None, leave=False)


def note(message: str) -> None:
    """A line on standard error. Work goes on even if nobody reads it any longer."""
    clear_bar = "\r\x1b[K" if "tqdm" in sys.modules and sys.stderr.isatty() else ""
    try:
        print(clear_bar + printable(message), file=sys.stderr, flush=True)
    except BrokenPipeError:
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """Python would otherwise complain of the stream's unwritten output as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def flush_or_silence(stream: TextIO) -> None:
    try:
        stream.flush()
    except OSError:
        silence(stream)


def print_json(values: Iterable[object], file: TextIO | None = None) -> None:
    """A value a line, in UTF-8 whatever the locale."""
    from bm25store.ingest.typed_json import dumps

    file = file or sys.stdout
    if isinstance(file, io.TextIOWrapper):
        file.reconfigure(encoding="utf-8", newline="\n")
    file.writelines(dumps(value) + "\n" for value in values)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.2f} MB"
