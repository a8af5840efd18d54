"""The inner loops of a merge: copying live documents, and joining posting lists.

Both stop once they have done `budget` units of work, a unit being about 10 ns: a byte of a
document, or an occurrence of a term.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.postings import Cursor, layout_of
from cython.cimports.bm25store.index.codec.postings_writer import PostingsWriter
from cython.cimports.bm25store.index.codec.stored_documents import DocumentWriter, Record
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor, TermWriter
from cython.cimports.bm25store.index.term_union import TermUnion
from cython.cimports.bm25store.index.view import Parts, View
from cython.cimports.bm25store.storage.stream import Source
from cython.cimports.bm25store.storage.stream import view as bytes_at
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Floats, Loose32, Numbers, Words, uint32, uint64

from bm25store.index import streams
from bm25store.index.codec.stored_documents import Neighbours

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.index.manifest import SegmentInfo

_GONE = cython.declare(uint32, 0x7FFFFFFF)
_WORK_OF_A_KEY = cython.declare(uint64, 24)
_WORK_OF_A_DOCUMENT = cython.declare(uint64, 60)
# A long list is written in pieces of this many bytes of occurrences, to bound memory.
_PIECE_BYTES = cython.declare(cython.size_t, 8 << 20)


def copy_documents(
    inputs: View, number: uint32, budget: uint64, output: SegmentInfo, dictionary: bytes, level: int
) -> tuple:
    """Go on from a number: (the streams' additions, documents copied, next number, work done)."""
    writer: DocumentWriter = DocumentWriter()
    lengths: Buffer = Buffer()
    field_lengths: Buffer = Buffer()
    spill: Buffer = Buffer()
    neighbours = Neighbours()
    vectors: list = []
    work: uint64 = 0
    while number < inputs.size and work < budget:
        part: Parts = inputs.parts + inputs.part_of(number)
        ordinal: uint32 = number - part.base
        if _is_live(part, ordinal):
            record: Record = inputs.record_with(number, spill)
            before: cython.size_t = writer.size()
            neighbours.copy(record, writer)
            vectors.append(record.row)
            _copy_row(part.lengths, part.documents, ordinal, lengths, spill)
            _copy_row(part.field_lengths, part.documents, ordinal, field_lengths, spill)
            work += writer.size() - before + len(record.row) // 4 + _WORK_OF_A_DOCUMENT
        number += 1
    added = {
        streams.LENGTHS: memoryview(lengths),
        streams.FIELD_LENGTHS: memoryview(field_lengths),
        streams.VECTORS: b"".join(vectors),
    }
    if writer.count:
        blocks, starts = writer.finish(
            dictionary, level, output.documents, output.sizes[streams.DOCUMENTS]
        )
        added[streams.DOCUMENTS] = memoryview(blocks)
        added[streams.DOCUMENT_STARTS] = memoryview(starts)
    return added, writer.count, number, work


def sample_documents(inputs: View, numbers: Any) -> list[bytes]:
    writer: DocumentWriter = DocumentWriter()
    neighbours = Neighbours()
    for number in numbers:
        neighbours.copy(inputs.record(number), writer)
    return writer.samples(1)


def join_lists(inputs: View, start: bytes, budget: uint64, output: SegmentInfo) -> tuple:
    """Go on from a key: (the streams' additions, keys in all, next key or None, work done)."""
    sizes = output.sizes
    postings: PostingsWriter = PostingsWriter(
        inputs.settings.fields.values(), sizes[streams.POSTINGS], sizes[streams.POSITIONS]
    )
    terms: TermWriter = TermWriter(sizes[streams.TERMS], output.keys)
    renumbering: Buffer = Buffer()
    lengths: Buffer = Buffer()
    _renumber(inputs, renumbering, lengths)
    postings.lengths = cython.cast(Floats, lengths.data)

    merged: TermUnion = TermUnion(inputs, 0, start)
    cursor: Cursor = Cursor()
    occurrences: Buffer = Buffer()
    next_key = None
    work: uint64 = 0
    part: uint32
    while merged.advance():
        first: TermCursor = merged.cursor(merged.holding[0])
        if work >= budget:
            next_key = first.current()
            break
        layout: cython.int = layout_of(first.key[0])
        postings.begin(layout)
        for part in merged.holding[: merged.holders]:
            holder: TermCursor = merged.cursor(part)
            cursor.open(cython.address(holder.list))
            ordinals: Numbers = cython.cast(Numbers, renumbering.data) + inputs.parts[part].base
            work += _WORK_OF_A_KEY + _copy_list(cursor, layout, ordinals, occurrences, postings)
        work += _write(occurrences, postings)
        if postings.list.count:
            terms.add(first.key, first.size, postings.finish())
    added = {
        streams.TERMS: memoryview(terms.terms),
        streams.TERM_STARTS: memoryview(terms.starts),
        streams.POSTINGS: memoryview(postings.postings),
        streams.POSITIONS: memoryview(postings.positions),
    }
    return added, terms.count, next_key, work


@cython.cfunc
def _copy_list(
    cursor: Cursor,
    layout: cython.int,
    ordinals: Numbers,
    occurrences: Buffer,
    postings: PostingsWriter,
) -> uint64:
    """Gather a list's live occurrences; return how many had to be written on the way."""
    written: uint64 = 0
    index: uint32
    while cursor.block < cursor.blocks:
        documents: Numbers = cursor.documents()
        for index in range(cursor.count):
            if ordinals[documents[index]] != _GONE:
                cursor.occurrences(index, ordinals[documents[index]], layout, occurrences)
                if occurrences.size >= _PIECE_BYTES:
                    written += _write(occurrences, postings)
        cursor.block += 1
    return written


@cython.cfunc
def _write(occurrences: Buffer, postings: PostingsWriter) -> uint64:
    count: uint64 = occurrences.size // 8
    postings.write(cython.cast(Words, occurrences.data), count)
    occurrences.size = 0
    return count


@cython.cfunc
def _renumber(inputs: View, renumbering: Buffer, lengths: Buffer) -> cython.int:
    """List each input document's ordinal in the output, and each output document's length."""
    ordinals: Numbers = cython.cast(Numbers, renumbering.extend(4 * inputs.size))
    kept: Numbers = cython.cast(Numbers, lengths.extend(4 * inputs.documents))
    spill: Buffer = Buffer()
    count: uint32 = 0
    index: uint32
    ordinal: uint32
    for index in range(inputs.count):
        part: Parts = inputs.parts + index
        old = cython.cast(Loose32, bytes_at(part.lengths, 0, part.lengths.size, spill))
        for ordinal in range(part.documents):
            live: cython.bint = _is_live(part, ordinal)
            ordinals[part.base + ordinal] = count if live else _GONE
            kept[count] = old[ordinal].value
            count += live
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_live(part: Parts, ordinal: uint32) -> cython.bint:
    return ordinal < part.documents and not (
        part.dead and (part.dead[ordinal >> 6] >> (ordinal & 63)) & 1
    )


@cython.cfunc
def _copy_row(source: Source, rows: uint32, row: uint32, out: Buffer, spill: Buffer) -> cython.int:
    size: uint64 = source.size // rows
    return out.append(bytes_at(source, row * size, size, spill), size)
