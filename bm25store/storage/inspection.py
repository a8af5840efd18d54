"""Refusing a foreign or damaged file, before LMDB can crash on it or leave a lock file by it."""

from __future__ import annotations

from bm25store.errors import CorruptStoreError, FormatError
from bm25store.storage import keys
from bm25store.storage.pages import Pages

# Opening walks the whole tree only if that takes about a millisecond: some 80 MB of data.
MOST_VALUES_WALKED = 1500


def require_sound(descriptor: int, path: str) -> None:
    """Damage counts only if no commit came meanwhile, since a writer reuses old pages."""
    while True:
        pages = Pages(descriptor)
        try:
            return _inspect(pages, path)
        except CorruptStoreError:
            if not pages.outdated():
                raise


def require_ours(pages: Pages, path: str) -> None:
    """Refuse a file that is plainly another program's, or a later bm25store's."""
    marker = b""
    if pages.headers and pages.latest.values:
        key, offset, size = next(pages.values(pages.latest), (None, 0, 0))
        if key is None or (pages.faults and key[:1] in (keys.MANIFEST, keys.SEGMENTS)):
            return  # too damaged to tell
        marker = pages.read(offset, size) if key == keys.FORMAT else b""
    if marker != keys.FORMAT_MARKER:
        refuse_newer(marker, path)
        raise FormatError(
            f"{path!r} is not a bm25store file, or its header is damaged; check the path"
        )


def refuse_newer(marker: bytes, path: str) -> None:
    version = marker.removeprefix(keys.FORMAT_NAME)
    if version != marker and version.isdigit() and marker != keys.FORMAT_MARKER:
        raise FormatError(
            f"{path!r} has format {version.decode()}, and this bm25store reads format "
            f"{keys.FORMAT_VERSION}; upgrade bm25store to open this newer file"
        )


def _inspect(pages: Pages, path: str) -> None:
    require_ours(pages, path)
    header = pages.latest
    pages.check_headers()
    if header.values <= MOST_VALUES_WALKED and len(list(pages.values(header))) != header.values:
        pages.faults.append("some values are missing")
    # Reading past the end would kill the process. A sound file may end early, if in free pages.
    if not pages.faults and pages.file_size < (header.last_page + 1) * pages.page_size:
        pages.faults += _all_faults(path)
    if pages.faults:
        raise keys.damaged(f"{path!r} is cut short or overwritten ({pages.faults[0]})")


def verify_pages(path: str) -> None:
    """Verify all of LMDB's own pages. Call it in a reading, so that no writer reuses them."""
    # A commit at the very start can make sound pages look wrong, but not in the same way twice.
    before, faults = None, _all_faults(path)
    while faults and faults != before:
        before, faults = faults, _all_faults(path)
    if faults:
        raise keys.damaged(f"LMDB's own pages are unsound ({faults[0]})")


def _all_faults(path: str) -> list[str]:
    from lmdb.verify import VerifyError, verify

    try:
        return list(verify(path, subdir=False))  # type: ignore[no-untyped-call]
    except VerifyError as error:
        return [str(error)]
