"""argparse, with errors of one line and room for queries that begin with a dash."""

from __future__ import annotations

import argparse

from bm25store.cli import terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

# No argument can hold a NUL, so one in front hides a value's dash from argparse.
_VALUE = "\0"


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, formatter_class=_Formatter, **options)

    def error(self, message: str) -> NoReturn:
        terminal.note(f"{self.prog}: {message.replace(_VALUE, '')} (see {self.prog} --help)")
        self.exit(2)

    def parse_anywhere(self, argv: list[str]) -> argparse.Namespace:
        """Options may stand before, between or after the other arguments, up to a `--`."""
        end = argv.index("--") if "--" in argv else len(argv)
        words = [
            _VALUE + word if self._is_dashed_text(word, previous) else word
            for previous, word in zip(["", *argv], argv[:end], strict=False)
        ]
        args = self.parse_intermixed_args(words + [_VALUE + word for word in argv[end + 1 :]])
        return argparse.Namespace(**{name: _plain(value) for name, value in vars(args).items()})

    def _is_dashed_text(self, word: str, previous: str) -> bool:
        """In a command with a query, `-word` and `--sort -year` are values, not unknown options."""
        if not word.startswith("-") or all(action.dest != "query" for action in self._actions):
            return False
        known = self._option_string_actions
        if previous in known and known[previous].type:
            return False
        return word.partition("=")[0] not in known and not word.removeprefix("-k").isdigit()


class _Formatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        # Left to find the width, argparse imports shutil and its three compression libraries.
        super().__init__(prog, max_help_position=30, width=terminal.columns() - 2)


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.removeprefix(_VALUE) if isinstance(value, str) else value
