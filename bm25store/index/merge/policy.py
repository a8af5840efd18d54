"""Which segments to merge. Only neighbours are joined, so the order of writing survives.

Sizes are those of the index alone, since a merge mostly leaves the packs where they are. A merge's
*gain* is the entropy of its inputs' sizes: 3 bits for eight alike, and next to none for a small one
with a large one. A byte can gain only so much on its way into the largest segment, so merges of
high gain rewrite the least.
"""

from __future__ import annotations

import cython
from cython.cimports.libc.math import log2

from bm25store.index.structures import documents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator
    from typing import Any

    from bm25store.index.manifest import SegmentInfo

MOST_SEGMENTS = 12
# The gain that is worth a merge, by how many segments are not tiny. Large ones take many commits to
# merge, so that has to begin while there is room for what those commits add.
WORTHWHILE_GAIN = (2.9, 2.9, 2.9, 2.9, 2.9, 2.9, 2.1, 1.5, 0.9, 0.5)
TINY = 256 << 10
# A merge of less mostly fits in one commit, so it waits for the first gain, or for a lack of room.
TRIFLING = 128 << 10
# A new merge goes before those under way, and must not starve them: it gains this, or is quick.
GAIN_TO_INTERRUPT = 1.5
QUICK = 1 << 20
# What each input adds to a merge's cost, as bytes of index. Far below it, segments are all alike.
OVERHEAD = 8 << 10
# A merge holds its inputs and its output at once, so its size bounds the free space in the
# file. It is at most a share of the index, unless it is tiny, or nothing else will do.
LARGEST_SHARE = 0.35
_MOST_INPUTS = cython.declare(cython.Py_ssize_t, 32)
# The format has 32 bits for an offset in the dictionary or in a list, and 26 for an ordinal.
LARGEST_BYTES = 3 << 30
MOST_DOCUMENTS = (1 << 26) - 1
# Above what a rewrite may leave dead, or it would be begun again.
MOST_DEAD = 2 * documents.MOST_DEAD
# Every reader of a segment reads all its updates: it may have this many, and one for so many
# documents, since folding them in costs as much as the segment is large.
MOST_UPDATES = 256


def next_merge(segments: list[SegmentInfo], busy: Collection[int]) -> list[SegmentInfo] | None:
    """The best run of segments, none of which is in a merge that is under way."""
    run = _run_to_join(segments, busy)
    if run or busy:  # rewriting one segment can wait, and would take room meanwhile
        return run
    for info in segments:
        updates = info.updates.entries if info.updates else 0
        is_worn = updates > MOST_UPDATES + info.documents / MOST_UPDATES
        if is_worn or dead_share(info) > MOST_DEAD:
            return [info]
    return None


def dead_share(info: SegmentInfo) -> float:
    """Of the slots of its packs."""
    return 1 - (info.documents - info.deleted) / sum([pack.slots for pack in info.packs])


def compaction_groups(segments: list[SegmentInfo]) -> Iterator[list[SegmentInfo]]:
    group: list[SegmentInfo] = []
    size = count = 0
    for info in segments:
        size, count = size + _live_bytes(info), count + info.documents
        if group and (size > LARGEST_BYTES or count > MOST_DOCUMENTS):
            yield group
            group, size, count = [], _live_bytes(info), info.documents
        group.append(info)
    if group:
        yield group


def _run_to_join(segments: list[SegmentInfo], busy: Collection[int]) -> list[SegmentInfo] | None:
    sizes = [_live_bytes(info) + OVERHEAD for info in segments]
    most_bytes, least_gain = max(LARGEST_SHARE * sum(sizes), TINY), WORTHWHILE_GAIN[-1]
    if busy:
        under_way = [size for info, size in zip(segments, sizes, strict=True) if info.id in busy]
        most_bytes, least_gain = sum(under_way) / 2, GAIN_TO_INTERRUPT
    is_crowded = len(segments) > MOST_SEGMENTS
    if not is_crowded:
        not_tiny = len([size for size in sizes if size >= TINY])
        least_gain = max(least_gain, WORTHWHILE_GAIN[min(not_tiny, len(WORTHWHILE_GAIN) - 1)])
    if len(segments) < 2**least_gain:
        return None
    gain, run = _best(segments, sizes, busy, most_bytes, 0 if is_crowded else WORTHWHILE_GAIN[0])
    if gain >= least_gain:
        return run
    if not is_crowded:
        return None
    return _best(segments, sizes, busy, QUICK if busy else LARGEST_BYTES, 0)[1]


@cython.cfunc
def _best(
    segments: list, sizes: list, busy: Any, most_bytes: cython.double, trifle_gain: cython.double
) -> tuple:
    """The gain and the run of the best merge. One that is trifling has to gain `trifle_gain`."""
    trifling: cython.double = TRIFLING
    best: cython.double = 0
    run = None
    most_bytes = min(most_bytes, LARGEST_BYTES)
    counts: list = [MOST_DOCUMENTS if info.id in busy else info.documents for info in segments]
    first: cython.Py_ssize_t
    last: cython.Py_ssize_t
    for first in range(len(sizes)):
        total: cython.double = 0
        weighted: cython.double = 0
        room: cython.longlong = MOST_DOCUMENTS
        for last in range(first, min(first + _MOST_INPUTS, len(sizes))):
            size: cython.double = sizes[last]
            total += size
            room -= counts[last]
            if total > most_bytes or room <= 0:
                break
            weighted += size * log2(size)
            gain: cython.double = log2(total) - weighted / total
            if total < trifling and gain < trifle_gain:
                continue
            if gain > best + 0.01:  # of those that are as good, the oldest
                best, run = gain, segments[first : last + 1]
    return best, run


def _live_bytes(info: SegmentInfo) -> int:
    return sum(info.streams.values()) * (info.documents - info.deleted) // info.documents
