"""What a terminal makes of a text: the characters that it obeys, and the columns that it fills."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Controls, line separators, overrides of the writing direction, and lone surrogates.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def escaped(text: str, spell: Callable[[str], str] | None = None) -> str:
    """The text on one line, with each unsafe character spelled out: by default, as in `\\x1b`."""
    if text.isprintable():
        return text
    import re

    return re.sub(_UNSAFE, lambda found: (spell or _as_in_python)(found[0]), text)


def width(text: str) -> int:
    """In columns, of a text that has been `escaped`."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # its tables take longer to import than a search takes

    return int(wcswidth(text))


def _as_in_python(character: str) -> str:
    return ascii(character)[1:-1]
