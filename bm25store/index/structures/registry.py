"""The structures of a segment, in the order that they are written and merged."""

from __future__ import annotations

from bm25store.index.structures import columns, documents, lengths, terms
from bm25store.index.structures.interface import NewSegment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from bm25store.index.batch.batch import Batch
    from bm25store.index.structures.interface import Structure

STRUCTURES: list[Structure] = [lengths, terms, columns, documents]


def write(batch: Batch, structures: Sequence[Structure] = STRUCTURES) -> NewSegment:
    """Comes after `batch.stem`."""
    new = NewSegment(batch)
    for structure in structures:
        structure.write(batch, new)
    return new
