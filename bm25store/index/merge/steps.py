"""Merging neighbouring segments into one, a resumable slice at a time, structure by structure."""

from __future__ import annotations

from bm25store.index.manifest import MergeInfo, SegmentInfo
from bm25store.index.structures.interface import Effort, MergeStep
from bm25store.index.structures.registry import STRUCTURES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from bm25store.index.view import View
    from bm25store.storage.write.staging import Staging

# The most work between two chances to write out what has gathered in memory.
LARGEST_SLICE = 8 << 20


def begin(inputs: list[SegmentInfo], output: int) -> MergeInfo:
    documents = sum(info.documents - info.deleted for info in inputs)
    totals = list(map(sum, zip(*(info.totals for info in inputs), strict=True)))
    return MergeInfo(
        [info.id for info in inputs],
        [info.updates.entries if info.updates else 0 for info in inputs],
        SegmentInfo(output, documents, 0, 0, totals, {}, [], None),
        STRUCTURES[0].NAME,
        None,
    )


def advance(
    merge: MergeInfo,
    inputs: View,
    target: Staging,
    new_id: Callable[[], int],
    budget: int = LARGEST_SLICE,
    effort: Effort = Effort.ROUTINE,
) -> tuple[MergeInfo, bool, int]:
    """Do about `budget` work, in readings of both files: (the merge, whether done, work done)."""
    step = MergeStep(merge, inputs, target, new_id, effort, min(budget, LARGEST_SLICE))
    index = [structure.NAME for structure in STRUCTURES].index(merge.structure)
    while step.budget:
        if STRUCTURES[index].merge(step):
            index, step.progress = index + 1, None
            if index == len(STRUCTURES):
                return merge._replace(output=step.output), True, step.work
    name = STRUCTURES[index].NAME
    merge = merge._replace(output=step.output, structure=name, progress=step.progress)
    return merge, False, step.work
