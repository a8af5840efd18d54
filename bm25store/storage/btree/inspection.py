"""Refusing a file that is foreign, damaged or cut short, by name and without mapping it."""

from __future__ import annotations

from bm25store.errors import CorruptStoreError, FormatError, StorageError, StoreNotFoundError
from bm25store.storage import keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.storage.btree.pages import Pages

_CHECK_THE_PATH = "check the path, or put back a backup with `bm25store restore`"


class OutdatedFile(StorageError):
    """A file of format 1, or one that other versions analysed. api/upgrade takes it from here.

    A user sees it only if the file became so under a snapshot or a transaction.
    """

    pages: Pages
    format: int


def outdated(pages: Pages, path: str, format: int) -> OutdatedFile:
    error = OutdatedFile(
        f"{path!r} has been overwritten by a store from other versions since this snapshot, "
        "iteration or transaction began; begin a new one"
    )
    error.pages, error.format = pages, format
    return error


def require_headers(pages: Pages, path: str) -> None:
    if not pages.file_size:
        raise StoreNotFoundError(f"{path!r} is an empty file, not yet a store; index into it")
    fault = pages.header_fault()
    if fault:
        raise refusal(pages, path, fault)


def is_short(pages: Pages) -> bool:
    return pages.count <= pages.latest.last_page


def require_sound(pages: Pages, path: str) -> None:
    """Verify all of LMDB's own pages. The verdict counts only if the state lasted meanwhile."""
    from bm25store.storage.btree.survey import faults_in

    faults = faults_in(pages, pages.latest)
    if faults:
        raise refusal(pages, path, faults[0])


def refusal(pages: Pages, path: str, fault: str) -> CorruptStoreError:
    require_ours(pages, path)
    return keys.damaged(f"{path!r} is cut short or overwritten ({fault})")


def require_ours(pages: Pages, path: str, remedy: str = _CHECK_THE_PATH) -> None:
    """Refuse a file that is plainly another program's, or a later bm25store's."""
    from bm25store.storage.btree.survey import values_in

    marker = b""
    if pages.headers and any(pages.latest.shape):
        survey = values_in(pages, pages.latest)
        found = {key: place for key, *place in survey.values}
        if not found or (survey.faults and keys.FORMAT not in found):
            return  # too damaged to tell
        if keys.FORMAT in found:
            marker = pages.read(*found[keys.FORMAT])
        refuse_newer(marker, path)
        if keys.chunk_key(keys.MANIFEST, 0) in found:
            return
    if marker not in (keys.FORMAT_MARKER, keys.FORMAT_1_MARKER):
        raise FormatError(f"{path!r} is not a bm25store file, or its header is damaged; {remedy}")


def refuse_newer(marker: bytes, path: str) -> None:
    version = marker.removeprefix(keys.FORMAT_NAME)
    if version != marker and version.isdigit() and int(version) > keys.FORMAT_VERSION:
        raise FormatError(
            f"{path!r} has format {version.decode()}, and this bm25store reads format "
            f"{keys.FORMAT_VERSION}; upgrade bm25store to open this newer file"
        )
