"""Files to documents: folders of notes and papers, and files of records."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.ingest.folders.sync import FolderReport, index_files, index_folder

__all__ = ["FolderReport", "index_files", "index_folder"]


def __getattr__(name: str) -> object:
    # On demand, because `bm25store search` needs only `typed_json` from this package.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from bm25store.ingest.folders import sync

    return getattr(sync, name)
