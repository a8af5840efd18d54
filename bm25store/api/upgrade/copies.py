"""Upgrading into another file, which leaves the outdated one untouched."""

from __future__ import annotations

from threading import RLock

from bm25store.analysis import analyzers
from bm25store.api.handle import Handle
from bm25store.api.upgrade.contents import Contents, with_contents
from bm25store.api.upgrade.reindexing import Reindexing
from bm25store.errors import StorageError
from bm25store.storage import keys, private_copy
from bm25store.storage.btree.pages import Pages
from bm25store.storage.platform import forks
from bm25store.storage.private_copy import PrivateCopy
from bm25store.storage.write.writing import Writing

_making = RLock()  # so that threads wait for one copy, instead of each making its own


def copy_of(handle: Handle, pages: Pages) -> PrivateCopy | None:
    """An upgraded copy of this state or a later one. None if the file needs none any longer."""
    copy = private_copy.find(pages)
    if copy is None:
        with _making:
            copy = with_contents(handle, lambda contents: _made(handle, contents))
    if copy is not handle.copy:
        handle.drop_copy()
        handle.copy = copy
    return copy


def _made(handle: Handle, contents: Contents) -> PrivateCopy | None:
    settings, path = contents.settings, handle.database.path
    if contents.format == keys.FORMAT_VERSION and not handle.is_outdated(settings):
        return None
    analyzer = handle.prepared(settings)[1].analyzer
    description = f"upgrading a temporary copy of {path}"
    work = Reindexing(contents, settings, analyzer, handle.progress, description)
    try:
        return private_copy.find(contents.pages) or PrivateCopy(contents.pages, work.into)
    except StorageError as error:
        raise StorageError(
            f"{path!r} is read through an upgraded copy in the temporary folder (TMPDIR), "
            f"but {error}"
        ) from error


def upgrade_into(handle: Handle, target: Writing) -> None:
    """Fill an empty file. If the analyzer is a function that the handle lacks, the documents are
    left for the first handle that has it to analyse.
    """

    def fill(contents: Contents) -> None:
        settings = contents.settings
        analyzer = handle.analyzer(settings) or analyzers.Postponed(settings.fingerprint)
        description = f"upgrading the contents of {handle.database.path}"
        Reindexing(contents, settings, analyzer, handle.progress, description).into(target)

    with_contents(handle, fill, tries=1)


def _after_fork() -> None:
    global _making
    _making = RLock()


forks.in_child(_after_fork)
