"""Merging neighbouring segments into one, a resumable slice at a time.

A merge trains a dictionary, copies the live documents, then joins the posting lists. All that
it needs to go on is in its `MergeInfo` and in the output's streams so far.
"""

from __future__ import annotations

from bm25store.index import streams
from bm25store.index.codec import compression
from bm25store.index.manifest import MergeInfo, SegmentInfo, empty_segment, live_bytes
from bm25store.index.merge.loops import copy_documents, join_lists, sample_documents
from bm25store.storage import keys
from bm25store.storage.stream import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.index.view import View
    from bm25store.storage.write.staging import Staging

# The most work between two chances to write out what has gathered in memory.
LARGEST_SLICE = 8 << 20
# A commit has to be quick, so its merges train on less than a build does.
_QUICK_SAMPLE_BYTES = 256 << 10
_NOT_BEGUN = -1


def begin(inputs: list[SegmentInfo], output: int) -> MergeInfo:
    fields = len(inputs[0].totals)
    totals = [sum(info.totals[field] for info in inputs) for field in range(fields)]
    info = empty_segment(output, fields)._replace(totals=totals)
    return MergeInfo([info.id for info in inputs], info, _NOT_BEGUN, b"")


def advance(
    merge: MergeInfo, inputs: View, target: Staging, budget: int, *, thorough: bool = False
) -> tuple[MergeInfo, bool, int]:
    """Do about `budget` work, in a reading of `inputs`: (the merge, whether done, work done).

    `inputs` has the deletes that there were when the merge began.
    """
    output = merge.output
    budget = min(budget, LARGEST_SLICE)
    level = compression.THOROUGH_LEVEL if thorough else compression.MERGE_LEVEL
    if merge.next_document == _NOT_BEGUN:
        sample_bytes = compression.THOROUGH_SAMPLE_BYTES if thorough else _QUICK_SAMPLE_BYTES
        dictionary = _train(inputs, sample_bytes, level)
        output = extend(target, output, {streams.DICTIONARY: dictionary})
        return merge._replace(output=output, next_document=0), False, 32 * len(dictionary)

    if merge.next_document < inputs.size:
        size = output.sizes[streams.DICTIONARY]
        with target.reading():
            prefix = keys.stream_prefix(output.id, streams.DICTIONARY)
            dictionary = Stream(target.turn.file, prefix, size).read(0, size)
        added, copied, next_document, work = copy_documents(
            inputs, merge.next_document, budget, output, dictionary, level
        )
        output = extend(target, output, added)._replace(documents=output.documents + copied)
        return merge._replace(output=output, next_document=next_document), False, work

    added, key_count, next_key, work = join_lists(inputs, merge.next_key, budget, output)
    output = extend(target, output, added)._replace(keys=key_count)
    return merge._replace(output=output, next_key=next_key or b""), next_key is None, work


def extend(target: Staging, info: SegmentInfo, added: dict[int, bytes | memoryview]) -> SegmentInfo:
    """Append to the streams of a segment that is not yet published, emptying `added` to free it."""
    sizes = info.sizes[:]
    for stream in sorted(added):
        data = added.pop(stream)
        target.append(keys.stream_prefix(info.id, stream), sizes[stream], data)
        sizes[stream] += len(data)
    return info._replace(sizes=sizes)


def _train(inputs: View, sample_bytes: int, level: int) -> bytes:
    # Documents take about half of a segment, and shrink by about half.
    stride = compression.sample_stride(sum(map(live_bytes, inputs.manifest.segments)), sample_bytes)
    if not stride:
        return b""
    live = inputs.live()
    numbers = [live[rank] for rank in range(0, len(live), stride)]
    return compression.train(sample_documents(inputs, numbers), level)
