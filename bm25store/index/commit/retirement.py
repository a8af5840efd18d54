"""Removing the segments, packs and updates that are out of use, once nobody reads them.

Never in the commit that retires them, since a reader may take hold of them until it is visible.
"""

from __future__ import annotations

from bm25store.index import stream_set
from bm25store.storage import keys
from bm25store.storage.platform.locks import STATES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.index.manifest import Manifest
    from bm25store.storage.write.staging import Staging


def remove_unread(committed: Manifest, staging: Staging) -> list[int]:
    """Returns the retired ids that have to stay."""
    staying: list[int] = []
    if not committed.retired:
        return staying
    with staging.reading() as reading:
        for id in committed.retired:
            prefix = keys.stream_prefix(id, stream_set.LAST_STATE)
            is_noted = bool(reading.blob_mark(prefix))
            last = int.from_bytes(reading.blob(prefix)) if is_noted else committed.state - 1
            # A state's number is above all its ids.
            if not reading.file.shared.is_taken(STATES + id + 1, STATES + last):
                staging.remove(keys.id_prefix(id), is_unread=True)
                continue
            staying.append(id)
            if not is_noted:  # or readers of later states would seem to need it too
                staging.put_blob(prefix, last.to_bytes(8))
    return staying
