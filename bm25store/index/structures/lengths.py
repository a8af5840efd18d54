"""Each document's length: field by field, and as the weighted sum that scoring reads."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitpacking import mixed, narrow_at
from cython.cimports.bm25store.index.segment import Segment
from cython.cimports.bm25store.index.view import Parts, View, is_live
from cython.cimports.bm25store.storage.stream import view
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Loose32,
    Numbers,
    uint32,
    uint64,
)

from bm25store.index.segment import FIELD_LENGTHS, LENGTHS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.index.batch.batch import Batch
    from bm25store.index.structures.interface import MergeStep, NewSegment
    from bm25store.schema.settings import Settings

NAME = "lengths"
IS_ANALYSED = True


def write(batch: Batch, new: NewSegment) -> None:
    wide: Buffer = batch.field_lengths
    numbers: Numbers = cython.cast(Numbers, wide.data)
    combined: uint32 = 0
    length: uint32
    for length in numbers[: wide.size // 4]:
        combined |= length
    narrow: Buffer = Buffer()
    _append_row(wide.data, wide.size // 4, 4, narrow, 4 if combined >> 16 else 2)
    new.streams |= {LENGTHS: batch.lengths, FIELD_LENGTHS: narrow}


def merge(step: MergeStep) -> bool:
    """Its progress is the number of the next document."""
    inputs: View = step.inputs
    fields: uint32 = len(inputs.settings.fields)
    widths: list = [_width(segment) for segment in inputs.segments]
    widest: uint32 = max(widths)
    lengths: Buffer = Buffer()
    field_lengths: Buffer = Buffer()
    spill: Buffer = Buffer()
    first: uint32 = step.progress or 0
    end: uint32 = min(inputs.size, first + step.budget // (2 + fields) + 1)
    number: uint32
    for number in range(first, end):
        index: uint32 = inputs.part_of(number)
        part: Parts = inputs.parts + index
        ordinal: uint64 = number - part.base
        if is_live(part, ordinal):
            lengths.append(view(part.lengths, 4 * ordinal, 4, spill), 4)
            width: uint32 = widths[index]
            row: Bytes = view(part.field_lengths, ordinal * fields * width, fields * width, spill)
            _append_row(row, fields, width, field_lengths, widest)
    step.append({LENGTHS: lengths, FIELD_LENGTHS: field_lengths})
    step.progress = end
    step.work += (end - first) * (2 + fields)
    return end == inputs.size


def check(segment: Segment, settings: Settings, first: uint64) -> int:
    fields: uint32 = len(settings.fields)
    width: uint32 = _width(segment)
    spill: Buffer = Buffer()
    total: uint64 = 0
    ordinal: uint64
    field: uint32
    for ordinal in range(segment.documents):
        weighted: Bytes = view(cython.address(segment.lengths.chunks), 4 * ordinal, 4, spill)
        digest: uint64 = mixed((first + ordinal) << 32 | cython.cast(Loose32, weighted).value)
        row: Bytes = view(
            cython.address(segment.field_lengths.chunks),
            ordinal * fields * width,
            fields * width,
            spill,
        )
        for field in range(fields):
            digest = mixed(digest ^ narrow_at(row, field, width))
        total += digest
    return total


@cython.cfunc
def _width(segment: Segment) -> uint32:
    return segment.field_lengths.chunks.size // segment.documents // len(segment.info.totals)


@cython.cfunc
def _append_row(
    row: Bytes, count: uint64, width: uint32, out: Buffer, wanted: uint32
) -> cython.int:
    start = out.extend(count * wanted)
    index: uint64
    for index in range(count):
        cython.cast(Loose32, start + index * wanted).value = narrow_at(row, index, width)
    return 0
