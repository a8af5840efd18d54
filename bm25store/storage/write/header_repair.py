"""Taking back a header that a commit should not have left in the file."""

from __future__ import annotations

import time

from bm25store.storage import keys
from bm25store.storage.btree.pages import HEADER, NO_ROOT, Header, Pages
from bm25store.storage.btree.survey import faults_in, values_in
from bm25store.storage.open_file import QUIET_SECONDS

_NO_TREE: tuple[int, ...] = (0, 0, 0, 0, 0, NO_ROOT)


def after_failure(descriptor: int, before: Pages) -> None:
    """When LMDB fails to flush a header, it takes back only some of it, which looks like damage."""
    pages, slot = Pages(descriptor), (before.latest.commit + 1) % 2
    if pages.follows(before) and pages.header(slot).data != before.headers[slot].data:
        pages.write_header(slot, before.headers[slot])


def after_collision(descriptor: int, commit: int) -> None:
    """A backup was copied over the file while LMDB waited for the disk, and then lost one of its
    two headers to this commit's. Its other header and its pages say what that one was.
    """
    pages = _once_quiet(descriptor)
    stray, survivor = pages.header(commit % 2), pages.header(1 - commit % 2)
    if stray.commit != commit or not survivor.is_lmdb:
        return
    later = [page for page in range(2, pages.count) if pages.commit_of(page) == survivor.commit + 1]
    if not later:  # the lost one was the older, which is never used
        pages.write_header(commit % 2, survivor.renumbered(max(survivor.commit - 1, 0)))
    elif not faults_in(pages, rebuilt := _rebuilt(pages, survivor, later)):
        pages.write_header(commit % 2, rebuilt)


def _once_quiet(descriptor: int) -> Pages:
    """Sooner than readers give up waiting for the copy."""
    before, pages = None, Pages(descriptor)
    while before is None or before.status.st_mtime_ns != pages.status.st_mtime_ns:
        time.sleep(QUIET_SECONDS / 4)
        before, pages = pages, Pages(descriptor)
    return pages


def _rebuilt(pages: Pages, older: Header, written: list[int]) -> Header:
    """A commit writes the roots of both trees, and no page above them."""
    header = older.renumbered(older.commit + 1)
    header.last_page = pages.count
    subtrees = {}
    for page in written:
        header.root = page
        subtrees[page] = values_in(pages, header)
    inner = {page for survey in subtrees.values() for page in survey.tree_pages[1:]}
    free_list = tree = _NO_TREE
    count = 2
    for root, survey in subtrees.items():
        if not survey.values or root in inner:
            continue
        count += sum(survey.shape[1:4])
        if survey.values[0][0] == keys.FORMAT:
            tree = (*survey.shape, root)
        else:
            free_list = (*survey.shape, root)
            count += sum(size // 8 - 1 for _, _, size in survey.values)
    fields = HEADER.unpack(older.data)
    packed = HEADER.pack(*fields[:4], *free_list, 0, 0, *tree, count - 1, header.commit)
    return Header(packed)
