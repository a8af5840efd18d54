"""Which segments to merge. Only neighbours are joined, so the order of writing survives.

Sizes are those of the index alone, since a merge mostly leaves the packs where they are.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from bm25store.index.manifest import SegmentInfo

# So many segments are merged whenever the output would be `GROWTH` times the largest of them.
FAN_IN = 8
GROWTH = 3
# Beyond this many segments, fewer and less alike ones are merged too.
MOST_SEGMENTS = 12
CROWDED_GROWTH = 2
# What any merge costs, as bytes of index.
OVERHEAD = 128 << 10
# A merge holds its inputs and its output at once, so its size bounds the free space in the
# file. It is at most a share of the index, though a tiny one may be merged whole.
LARGEST_SHARE = 0.25
TINY = 256 << 10
# The format has 32 bits for an offset in the dictionary or in a list, and 26 for an ordinal.
LARGEST_BYTES = 3 << 30
MOST_DOCUMENTS = (1 << 26) - 1
MOST_DEAD = 0.2
# Every reader of a segment reads all its updates: it may have this many, and one for so many
# documents, since folding them in costs as much as the segment is large.
MOST_UPDATES = 256


def next_merge(segments: list[SegmentInfo], busy: Collection[int]) -> list[SegmentInfo] | None:
    """The cheapest worthwhile run of segments, none of which is in a merge that is under way."""
    if len(segments) >= FAN_IN:
        sizes = list(map(_live_bytes, segments))
        share = max(LARGEST_SHARE * sum(sizes), TINY)
        if busy:  # a new merge goes before those, so it has to be the smaller
            share = sum(s for info, s in zip(segments, sizes, strict=True) if info.id in busy) / 4
        rules: list[tuple[int, float, float]] = [(FAN_IN, GROWTH, share)]
        if len(segments) > MOST_SEGMENTS:
            rules += [(2, CROWDED_GROWTH, share), (2, 1, min(share, TINY) if busy else share)]
            rules += [] if busy else [(2, 1, LARGEST_BYTES)]
        for rule in rules:
            if run := _cheapest(segments, sizes, busy, *rule):
                return run
    for info in () if busy else segments:  # a rewrite waits, since each takes room until it is done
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
    size = documents = 0
    for info in segments:
        size, documents = size + _live_bytes(info), documents + info.documents
        if group and (size > LARGEST_BYTES or documents > MOST_DOCUMENTS):
            yield group
            group, size, documents = [], _live_bytes(info), info.documents
        group.append(info)
    if group:
        yield group


def _cheapest(
    segments: list[SegmentInfo],
    sizes: list[int],
    busy: Collection[int],
    fewest: int,
    growth: float,
    most_bytes: float,
) -> list[SegmentInfo] | None:
    """By its cost for each segment that it removes."""
    best, lowest = None, float("inf")
    for first in range(len(segments) - fewest + 1):
        if growth * sizes[first] > min(most_bytes, sum(sizes[first:])):
            continue
        total = largest = documents = 0
        for last in range(first, min(first + 4 * FAN_IN, len(segments))):
            total, largest = total + sizes[last], max(largest, sizes[last])
            documents += segments[last].documents
            is_too_large = total > min(most_bytes, LARGEST_BYTES) or documents > MOST_DOCUMENTS
            if is_too_large or segments[last].id in busy:
                break
            if last - first + 1 >= fewest and total >= growth * largest:
                cost = (total + OVERHEAD) / (last - first)
                if cost < lowest:
                    best, lowest = segments[first : last + 1], cost
    return best


def _live_bytes(info: SegmentInfo) -> int:
    return sum(info.streams.values()) * (info.documents - info.deleted) // info.documents
