"""Which segments to merge. Only neighbours are joined, so the order of writing survives."""

from __future__ import annotations

from bm25store.index.manifest import live_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from bm25store.index.manifest import SegmentInfo

# Segments are merged this many at a time, or fewer if they are large.
FAN_IN = 8
# The output is at least this many times its largest input, which bounds the rewriting.
GROWTH = 3
# A merge holds its inputs and its output at once, so its size bounds the free space in the
# file. It is at most a share of the store, though a tiny one may be merged whole.
LARGEST_MERGE = 64 << 20
LARGEST_SHARE = 0.25
TINY = 256 << 10
LARGEST_COMPACTED = 256 << 20
# A merge keeps eight bytes in memory for each document.
MOST_DOCUMENTS = 1 << 20
MOST_DELETED = 0.2


def next_merge(segments: list[SegmentInfo], busy: Collection[int]) -> list[SegmentInfo] | None:
    """The cheapest worthwhile run of segments, none of which is in `busy`."""
    sizes = [live_bytes(info) for info in segments]
    cap = min(max(LARGEST_SHARE * sum(sizes), TINY), LARGEST_MERGE)
    best: tuple[float, list[SegmentInfo]] | None = None
    # A run cannot start at a segment that is large beside all that follow it, or be enough if
    # those are both few and small.
    starts = [
        first
        for first, size in enumerate(sizes)
        if GROWTH * size <= (most := sum(sizes[first : first + 4 * FAN_IN]))
        and (len(sizes) - first >= FAN_IN or most > cap / 2)
    ]
    for first in starts:
        total = largest = documents = 0
        for last in range(first, min(first + 4 * FAN_IN, len(segments))):
            total += sizes[last]
            documents += segments[last].documents
            if segments[last].id in busy or total > cap or documents > MOST_DOCUMENTS:
                break
            largest = max(largest, sizes[last])
            enough = last - first + 1 >= FAN_IN or total > cap / 2
            if enough and total >= GROWTH * largest:
                cost = total / (last - first)  # for each segment that it removes
                if best is None or cost < best[0]:
                    best = (cost, segments[first : last + 1])
    if best:
        return best[1]
    for info in segments:
        if info.deleted > MOST_DELETED * info.documents and info.id not in busy:
            return [info]
    return None


def compaction_groups(segments: list[SegmentInfo]) -> Iterator[list[SegmentInfo]]:
    group: list[SegmentInfo] = []
    size = documents = 0
    for info in segments:
        size, documents = size + live_bytes(info), documents + info.documents
        if group and (size > LARGEST_COMPACTED or documents > MOST_DOCUMENTS):
            yield group
            group, size, documents = [], live_bytes(info), info.documents
        group.append(info)
    if group:
        yield group
