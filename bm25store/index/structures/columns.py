"""The columns of the metadata keys that many documents have, made from the segment's postings."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.columns import Column
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor
from cython.cimports.bm25store.index.segment import Segment
from cython.cimports.bm25store.storage.stream import Stream
from cython.cimports.bm25store.support.buffer import Buffer, buffer_of
from cython.cimports.bm25store.support.native import Bytes, uint8, uint32, uint64
from cython.cimports.libc.string import memcmp

from bm25store.index.codec.columns import BLOCKS, HEADS, STRETCH
from bm25store.schema import value_keys
from bm25store.storage.keys import damaged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from bm25store.index.batch.batch import Batch
    from bm25store.index.structures.interface import MergeStep, NewSegment
    from bm25store.schema.settings import Settings

NAME = "columns"
IS_ANALYSED = False

# A column is stored if its key has this many postings, and one for so many documents. Any other
# would be mostly empty, and is quick to derive.
LEAST_POSTINGS = 1024
_MOST_DOCUMENTS_TO_A_POSTING = 16
_WORK_OF_A_KEY = cython.declare(uint64, 3)


def write(batch: Batch, new: NewSegment) -> None:
    heads, blocks = Buffer(), Buffer()
    if batch.count >= LEAST_POSTINGS:
        segment: Segment = new.written()
        for column in _stored(segment):
            column.write(segment.terms(), heads, blocks, 0)
    new.streams |= {HEADS: heads, BLOCKS: blocks}


def check(segment: Segment, settings: Settings, first: int) -> int:
    heads, blocks, stored = Buffer(), Buffer(), segment.streams
    offset, is_sound = 0, True
    for column in _stored(segment):
        column.write(segment.terms(), heads, blocks, offset)
        expected = blocks.take()
        is_sound = is_sound and stored[BLOCKS].read(offset, len(expected)) == expected
        offset += len(expected)
    is_sound &= stored[HEADS].read(0, stored[HEADS].size) == heads.take()
    if not is_sound or offset != stored[BLOCKS].size:
        raise damaged(f"the columns of segment {segment.info.id} disagree with its postings")
    return 0


def _stored(segment: Segment) -> Iterator[Column]:
    key = value_keys.NAMESPACE
    while (prefix := _next_stored(segment, key, 1 << 62)[0]) is not None:
        yield Column(segment.terms(), prefix, segment.documents)
        key = prefix + value_keys.END


def merge(step: MergeStep) -> bool:
    """A column's postings are set down in a scratch stream for each stretch of documents, and each
    of those is then encoded. Its progress is the path, the next rank and the next stretch; or,
    between columns, the key to look on from and a rank of 0.
    """
    if step.output.documents < LEAST_POSTINGS:
        return True
    key, rank, stretch = step.progress or (value_keys.NAMESPACE, 0, 0)
    output: Segment = step.written()
    if not rank:
        prefix, key, work = _next_stored(output, key, step.budget)
        step.progress = [key, 0, 0] if prefix is None else [prefix, 1, 0]
        step.work += work
        return key is None

    column: Column = Column(output.terms(), key, output.documents)
    if rank <= column.values:
        stretches, rank, work = column.gather(output.terms(), rank, step.budget)
        step.append({_scratch(column, index): pairs for index, pairs in enumerate(stretches)})
    else:
        scratch: Stream = output.streams[_scratch(column, stretch)]
        heads, blocks, work = Buffer(), Buffer(), 1 + scratch.chunks.size // 8
        pairs = buffer_of(scratch.read(0, scratch.chunks.size))
        column.encode(stretch, pairs, heads, blocks, output.streams[BLOCKS].size)
        step.append({HEADS: heads, BLOCKS: blocks})
        stretch += 1
    step.work += work
    step.progress = [key, rank, stretch]
    if stretch * STRETCH >= output.documents:
        step.discard(_scratch(column, ""))
        step.progress = [key + value_keys.END, 0, 0]
    return False


@cython.cfunc
def _scratch(column: Column, stretch: Any) -> str:
    return f"column pairs {column.first} {stretch}"


@cython.cfunc
def _next_stored(segment: Segment, start: bytes, budget: uint64) -> tuple:
    """Look from a key for a path with a stored column: (its prefix or None, key, work done).

    The key is where to go on from if the budget ran out, and None at the end of the dictionary.
    """
    if segment.documents < LEAST_POSTINGS:
        return None, None, 0
    least: uint64 = max(LEAST_POSTINGS, segment.documents // _MOST_DOCUMENTS_TO_A_POSTING)
    other: uint8 = value_keys.OTHER[0]
    work: uint64 = 0
    terms: TermCursor = segment.terms()
    terms.seek(cython.cast(Bytes, cython.cast(cython.p_char, start)), len(start))
    while terms.valid and terms.key[0] == value_keys.NAMESPACE[0]:
        prefix: bytes = value_keys.split(terms.current())[0]
        if work > budget:
            return None, prefix, work
        size: uint32 = len(prefix)
        postings: uint64 = 0
        while terms.valid and not memcmp(terms.key, cython.cast(cython.p_char, prefix), size):
            postings += terms.list.count * (terms.key[size] < other)
            work += _WORK_OF_A_KEY
            if postings >= least:
                return prefix, prefix, work
            terms.advance()
        work += 10 * _WORK_OF_A_KEY
    return None, None, work
