"""Listing a folder's files, less those that are hidden or ignored."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from bm25store.extras import needs_extra

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# The rules of each .gitignore with the folder that it is in, deepest first.
_Rules = list[tuple[str, "GitIgnoreSpec"]]


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # Word keeps ~$name beside a document that is open.


def with_separator(folder: str) -> str:
    return os.path.join(folder, "")


def walk(root: str, unreadable: Callable[[str, OSError], None]) -> Iterator[str]:
    """The regular files under `root`, a real path, in order. An unreadable `root` raises.

    Links are not followed: what they lead to is either outside, or is found under its own name.
    """
    pending = [(root, _rules_above(root))]
    while pending:
        folder, rules = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            rules = _rules_in(folder) + rules
        except OSError as error:
            if folder == root:
                raise
            unreadable(folder, error)
            continue
        folders = []
        for entry in entries:
            if is_hidden(entry.name) or _is_hidden_or_junction_on_windows(entry):
                continue
            if entry.is_dir(follow_symlinks=False):
                if not _is_ignored(with_separator(entry.path), rules):
                    folders.append((entry.path, rules))
            elif entry.is_file(follow_symlinks=False) and not _is_ignored(entry.path, rules):
                yield entry.path
        pending += reversed(folders)


def _is_hidden_or_junction_on_windows(entry: os.DirEntry[str]) -> bool:
    if os.name != "nt":
        return False
    attributes = getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0)
    is_junction = entry.is_dir() and os.path.realpath(entry.path) != entry.path
    return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN) or is_junction


def _rules_in(folder: str) -> _Rules:
    path = os.path.join(folder, ".gitignore")
    if not os.path.isfile(path):
        return []
    with needs_extra("files"):
        from pathspec import GitIgnoreSpec
    patterns: list[Any] = []
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as lines:
        for line in lines.read().splitlines():
            try:
                patterns += GitIgnoreSpec.from_lines([line]).patterns
            except ValueError:
                continue  # To git, a malformed pattern matches nothing.
    return [(with_separator(folder), GitIgnoreSpec(patterns))]


def _rules_above(root: str) -> _Rules:
    """The rules of the repository around `root`, unless they exclude what was asked for by name."""
    above, folder = [], root
    while not os.path.exists(os.path.join(folder, ".git")):
        if os.path.dirname(folder) == folder:
            return []
        folder = os.path.dirname(folder)
        above.append(folder)
    rules = [rule for folder in above for rule in _rules_in(folder)]
    return [] if _is_ignored(with_separator(root), rules) else rules


def _is_ignored(path: str, rules: _Rules) -> bool:
    for folder, spec in rules:
        verdict = spec.check_file(path[len(folder) :]).include
        if verdict is not None:
            return verdict
    return False
