"""The packs that hold a segment's documents and vectors.

A merge passes its inputs' packs on as they are. It rewrites only those that are small, and would
otherwise pile up, and those that hold much that is dead or anything that is out of date.
"""

from __future__ import annotations

from collections import namedtuple

import cython
from cython.cimports.bm25store.index.codec.stored_documents import DocumentWriter, Record
from cython.cimports.bm25store.index.segment import Segment
from cython.cimports.bm25store.index.view import Parts, View, is_live
from cython.cimports.bm25store.support.buffer import Buffer, buffer_of
from cython.cimports.bm25store.support.native import uint32, uint64

from bm25store.index import pack
from bm25store.index.codec import compression
from bm25store.index.codec.stored_documents import Neighbours
from bm25store.index.manifest import PackInfo
from bm25store.index.segment import SLOTS
from bm25store.index.stream_set import StreamSet
from bm25store.index.structures.interface import Effort
from bm25store.storage.keys import damaged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.index.batch.batch import Batch
    from bm25store.index.structures.interface import MergeStep, NewSegment
    from bm25store.schema.settings import Settings

NAME = "documents"
IS_ANALYSED = False

# A pack is small below this many bytes, or below such a share of its segment's.
SMALL_BYTES = 4 << 20
_SMALL_SHARE = 1 / 64
# Packs are joined until they reach this, far below the 4 GB that their offsets allow.
_LARGE_BYTES = 256 << 20
# A pack with more of its slots dead than this share is rewritten.
MOST_DEAD = 0.1
# A commit has to be quick, so its merges train on less than a build does.
_QUICK_SAMPLE_BYTES = 256 << 10
_WORK_OF_A_DOCUMENT = cython.declare(uint64, 60)

# Neighbouring documents of the inputs, by number, with the count and the bytes of the live ones.
# `kept` is their pack if it is passed on, and None if they are written anew.
_Run = namedtuple("_Run", "start end live size kept")


def write(batch: Batch, new: NewSegment) -> None:
    new.pack = batch.documents.encode()


def check(segment: Segment, settings: Settings, first: int) -> int:
    """Each document is read, and compared with the postings, when its text is analysed anew."""
    info = segment.info
    has_gaps = any(each.held != each.slots for each in info.packs)
    if (
        sum(each.held for each in info.packs) != info.documents
        or segment.slots.chunks.size != 4 * info.documents * has_gaps
        or any(each.streams[pack.STARTS] != 4 * each.slots for each in info.packs)
    ):
        raise damaged(f"the packs of segment {info.id} disagree with the manifest")
    return 0


def merge(step: MergeStep) -> bool:
    """Its progress is the index of a run, and the number of the next document or None."""
    runs = _plan(step.inputs, step.effort)
    has_gaps = any(run.kept and run.kept.slots != run.live for run in runs)
    index, number = step.progress or (0, None)
    while index < len(runs) and step.budget:
        run = runs[index]
        if number is None:
            number = run.start
            _begin(step, run)
        slots: Buffer = Buffer()
        if not run.kept:
            number = _rewrite(step, number, run.end, slots)
        else:
            number = _list_slots(step, number, run.end, slots) if has_gaps else run.end
        if has_gaps:
            step.append({SLOTS: slots})
        if number == run.end:
            index, number = index + 1, None
    step.progress = [index, number]
    return index == len(runs)


def _plan(inputs: View, effort: Effort) -> list:
    """The output's packs. They depend on nothing that changes while the merge is under way."""
    sources = _sources(inputs, MOST_DEAD if effort is Effort.ROUTINE else 0)
    small = min(max(SMALL_BYTES, _SMALL_SHARE * sum(run.size for run in sources)), _LARGE_BYTES)
    if effort is Effort.THOROUGH:
        sources, small = [run._replace(kept=None) for run in sources], _LARGE_BYTES
    runs: list = []
    group: list = []
    for run in sources:
        if run.size >= small:
            runs, group = runs + _joined(group) + [run], []
        elif sum(each.size for each in group) + run.size >= small:
            runs, group = runs + _joined([*group, run]), []
        else:
            group.append(run)
    return runs + _joined(group)


def _sources(inputs: View, most_dead: float) -> list:
    """A run for each pack that has anything live."""
    runs = []
    for segment, dead, base in zip(inputs.segments, inputs.deletes, inputs.bases, strict=True):
        updates, first = segment.updates(), 0
        for info in segment.info.packs:
            end = first + info.held
            live = info.held - (dead.bitmap.range_cardinality(first, end) if dead else 0)
            is_stale = updates is not None and updates.documents.range_cardinality(first, end)
            kept = None if is_stale or info.slots - live > most_dead * info.slots else info
            size = sum(info.streams.values()) * live // info.slots
            runs += [_Run(base + first, base + end, live, size, kept)] * bool(live)
            first = end
    return runs


def _joined(group: list) -> list:
    """One that outweighs all those after it is left alone, so that little is rewritten often."""
    if not group:
        return []
    first, rest = group[0], sum(run.size for run in group[1:])
    if first.kept and first.size > 2 * rest:
        return [first, *_joined(group[1:])]
    live = sum(run.live for run in group)
    return [_Run(first.start, group[-1].end, live, first.size + rest, None)]


def _begin(step: MergeStep, run: Any) -> None:
    info = run.kept._replace(held=run.live) if run.kept else PackInfo(step.new_id(), 0, 0, {})
    step.output = step.output._replace(packs=[*step.output.packs, info])
    if run.kept:
        return
    is_thorough = step.effort is Effort.THOROUGH
    sample_bytes = compression.THOROUGH_SAMPLE_BYTES if is_thorough else _QUICK_SAMPLE_BYTES
    # Documents shrink by about half.
    size = 2 * (run.size - 4 * run.live * (step.inputs.settings.dimension or 0))
    if stride := compression.sample_stride(size, sample_bytes):
        inputs: View = step.inputs
        live, writer, neighbours = inputs.live(), DocumentWriter(), Neighbours()
        before = live.range_cardinality(0, run.start)
        for rank in range(before, before + run.live, stride):
            neighbours.copy(inputs.record(live[rank]), writer)
        dictionary = compression.train(writer.samples(1), _level(step))
        step.append_to_pack({pack.COMPRESSION_DICTIONARY: buffer_of(dictionary)}, 0)
        step.work += 32 * len(dictionary)


@cython.cfunc
def _rewrite(step: MergeStep, number: uint32, end: uint32, slots: Buffer) -> uint32:
    """Copy some live documents into the output's last pack, and return the next number."""
    inputs: View = step.inputs
    info = step.output.packs[-1]
    first: uint32 = info.slots
    writer: DocumentWriter = DocumentWriter()
    vectors: Buffer = Buffer()
    spill: Buffer = Buffer()
    neighbours = Neighbours()
    budget: uint64 = step.budget
    work: uint64 = 0
    while number < end and work <= budget:
        part: Parts = inputs.parts + inputs.part_of(number)
        if is_live(part, number - part.base):
            record: Record = inputs.record_with(number, spill)
            slots.append32(first + writer.count)
            neighbours.copy(record, writer)
            vectors.append(cython.cast(cython.p_char, record.row), len(record.row))
            work = writer.size() + vectors.size // 4 + _WORK_OF_A_DOCUMENT * writer.count
        number += 1
    if writer.count:
        stream = StreamSet(step.file, info.id, info.streams)[pack.COMPRESSION_DICTIONARY]
        blocks, starts = writer.finish(
            stream.read(0, stream.size), _level(step), first, info.streams.get(pack.BLOCKS, 0)
        )
        added = {pack.BLOCKS: blocks, pack.STARTS: starts, pack.VECTORS: vectors}
        step.append_to_pack(added, writer.count)
    step.work += work
    return number


@cython.cfunc
def _list_slots(step: MergeStep, number: uint32, end: uint32, slots: Buffer) -> uint32:
    """Of some live documents in a pack that is passed on. Returns the next number."""
    inputs: View = step.inputs
    index: uint32 = inputs.part_of(number)
    segment: Segment = inputs.segments[index]
    part: Parts = inputs.parts + index
    spill: Buffer = Buffer()
    end = min(end, number + step.budget // 2 + 1)
    slot: uint32 = 0
    ordinal: uint32
    for ordinal in range(number - part.base, end - part.base):
        if is_live(part, ordinal):
            segment.locate(ordinal, cython.address(slot), spill)
            slots.append32(slot)
    step.work += 2 * (end - number)
    return end


def _level(step: MergeStep) -> int:
    return compression.THOROUGH_LEVEL if step.effort is Effort.THOROUGH else compression.MERGE_LEVEL
