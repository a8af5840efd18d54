"""Writing posting lists, in the layout that postings.py describes, from sorted occurrences."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.postings import (
    BLOCK,
    DENSE,
    DOCUMENT_SHIFT,
    FIELD_SHIFT,
    LESS_ONE,
    MOST_FIELDS,
    NOTHING_MORE,
    POSITIONS,
    REAL,
    REALS,
    WINDOW,
    WINDOW_WORDS,
    Cursor,
    Lists,
    Skip,
)
from cython.cimports.bm25store.storage.stream import CHUNK_BYTES, copy_out, view
from cython.cimports.bm25store.support.buffer import Buffer, buffer_of, read_varint
from cython.cimports.bm25store.support.native import (
    Bytes,
    FloatBits,
    Floats,
    Loose64,
    Numbers,
    Output,
    Words,
    count_ones,
    trailing_zeros,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# With this many postings a window is stored as bits, which are probed without decoding.
_DENSE_COUNT = cython.declare(uint32, WINDOW // 16)


@cython.final
@cython.cclass
class PostingsWriter:
    """Fills two buffers, which continue streams of `postings_base` and `positions_base` bytes.

    Set `lengths` to the stream of the documents' weighted lengths, for tighter ceilings.
    """

    def __init__(self, weights: Any, postings_base: uint64, positions_base: uint64) -> None:
        self.postings, self.positions, self._skips = Buffer(), Buffer(), Buffer()
        self._documents, self._firsts, self._numbers = Buffer(), Buffer(), Buffer()
        self.postings_base, self.positions_base = postings_base, positions_base
        self._spill = Buffer()
        for field, weight in enumerate(weights):
            self.weights[field] = weight

    def begin(self, layout: cython.int) -> cython.void:
        self.layout, self._next_document, self._needs_skips = layout, 0, False
        self._skips.size = self.list.count = self.list.occurrences = 0
        self.list.start = self.postings_base + self.postings.size
        self.list.positions_start = self.positions_base + self.positions.size

    def write(self, occurrences: Words, count: cython.size_t, is_last: cython.bint) -> cython.int:
        """Add to the list. A document's occurrences must all come in one call."""
        documents: Numbers = cython.cast(Numbers, self._documents.reserve(4 * count))
        firsts: Numbers = cython.cast(Numbers, self._firsts.reserve(4 * (count + 1)))
        total: uint32 = 0
        previous: uint64 = ~cython.cast(uint64, 0)
        index: cython.size_t
        for index in range(count):
            document: uint64 = occurrences[index] >> DOCUMENT_SHIFT
            documents[total], firsts[total] = document, index
            total += document != previous
            previous = document
        firsts[total] = count
        # Most lists are one short block, whose skip is not kept.
        self._may_have_skips = not is_last or self.list.count > 0 or total > BLOCK
        self.list.count += total
        self.list.occurrences += total if self.layout in (NOTHING_MORE, REALS) else count

        while total:
            window_end: uint32 = (documents[0] // WINDOW + 1) * WINDOW
            dense: cython.bint = total >= _DENSE_COUNT and documents[_DENSE_COUNT - 1] < window_end
            size: uint32 = min(total, BLOCK)
            while dense and size < total and documents[size] < window_end:
                size += 1
            self._block(occurrences, documents, firsts, size, dense)
            documents += size
            firsts += size
            total -= size
        return 0

    def copy(self, cursor: Cursor, shift: uint32) -> uint64:
        """Add a list's blocks undecoded, each document `shift` higher, and return their size.

        If it has skips, that is a multiple of a window. If not, it must be all of the new list.
        """
        source: Lists = cython.address(cursor.list)
        size: uint64 = cursor.skips[cursor.blocks - 1].end
        # Only the first block tells where it lies other than by the one before.
        head: Bytes = view(source.postings, source.start, min(size, 6), self._spill)
        has_width: cython.bint = cursor.skips[0].count > 1
        replaced: uint64 = 0
        if not has_width or head[0] != DENSE:
            first: uint64 = 0
            replaced = read_varint(head + has_width, cython.address(first)) - head
            self.postings.append(head, has_width)
            self.postings.append_varint(first + shift - self._next_document)
        moved: uint32 = self.postings_base + self.postings.size - self.list.start - replaced
        positions_moved: uint32 = (
            self.positions_base + self.positions.size - self.list.positions_start
        )
        rest: uint64 = size - replaced
        copy_out(source.postings, source.start + replaced, rest, self.postings.extend(rest))
        positions: Output = self.positions.extend(source.positions_size)
        copy_out(source.positions, source.positions_start, source.positions_size, positions)

        skip: Skip
        for skip in cursor.skips[: cursor.blocks]:
            skip.last += shift
            skip.end += moved
            skip.positions += positions_moved
            self._skips.append(cython.address(skip), cython.sizeof(Skip))
        self._next_document, self._needs_skips = skip.last + 1, source.skips > 0
        self.list.count += source.count
        self.list.occurrences += source.occurrences
        return size + source.positions_size

    def state(self) -> Any:
        """What another writer needs to `resume` the list, as plain values."""
        written = [self.list.start, self.list.positions_start, self.list.count]
        skips = bytes(memoryview(self._skips))
        return [*written, self.list.occurrences, self._next_document, self._needs_skips, skips]

    def resume(self, state: Any) -> None:
        """Comes after `begin`."""
        self.list.start, self.list.positions_start, self.list.count = state[:3]
        self.list.occurrences, self._next_document, self._needs_skips = state[3:6]
        self._skips = buffer_of(state[6])

    def finish(self) -> Lists:
        self.list.skips = 0
        if self._needs_skips or self._skips.size > cython.sizeof(Skip):
            self.list.skips = self._skips.size // cython.sizeof(Skip)
            self.postings.append(self._skips.data, self._skips.size)
        self.list.size = self.postings_base + self.postings.size - self.list.start
        self.list.positions_size = (
            self.positions_base + self.positions.size - self.list.positions_start
        )
        return cython.address(self.list)

    def _block(
        self,
        occurrences: Words,
        documents: Numbers,
        firsts: Numbers,
        count: uint32,
        dense: cython.bint,
    ) -> cython.int:
        out_start: cython.size_t = self.postings.size
        skip = cython.declare(Skip)
        skip.last, skip.count = documents[count - 1], count
        skip.positions = self.positions_base + self.positions.size - self.list.positions_start

        fields: uint64 = 0
        index: uint32
        if self.layout != NOTHING_MORE:
            for index in range(firsts[0], firsts[count]):
                fields |= cython.cast(uint64, 1) << _field(occurrences[index])
        self.postings.extend(count > 1)
        if not dense:
            self.postings.append_varint(documents[0] - self._next_document)
        self.postings.append_varint(fields)
        # The widths are known only once what they describe is written.
        coding: cython.size_t = self.postings.size
        self.postings.extend(count_ones(fields) + (fields != 0))
        width: cython.int = self._write_documents(documents, count, dense)
        if count > 1:
            self.postings.data[out_start] = width

        frequencies = cython.declare(cython.float[WINDOW])
        for index in range(count):
            frequencies[index] = 0 if fields else 1
        remaining: uint64 = fields
        while remaining:
            field: uint32 = trailing_zeros(remaining)
            only: cython.bint = count_ones(fields) == 1
            width = self._write_counts(occurrences, firsts, count, field, only, frequencies)
            self.postings.data[coding] = width
            coding += 1
            remaining &= remaining - 1
        if fields:
            self.postings.data[coding] = self._write_positions(
                occurrences, firsts[0], firsts[count]
            )

        is_bounded: cython.bint = self._may_have_skips and self.lengths != cython.NULL
        highest: cython.float = 0
        for index in range(count):
            highest = max(highest, frequencies[index])
        skip.inverse_tf = 1 / highest
        skip.ratio = self._lowest_ratio(documents, frequencies, count) if is_bounded else 0
        skip.end = self.postings_base + self.postings.size - self.list.start
        self._next_document = skip.last + 1
        self._needs_skips |= dense
        return self._skips.append(cython.address(skip), cython.sizeof(Skip))

    def _lowest_ratio(self, documents: Numbers, frequencies: Floats, count: uint32) -> cython.float:
        lowest: cython.float = 1e30
        index: uint32
        for index in range(count):
            offset: uint32 = 4 * documents[index]
            chunk: Bytes = self.lengths.addresses[offset // CHUNK_BYTES]
            length: Bytes = (
                chunk + offset % CHUNK_BYTES
                if chunk
                else view(self.lengths, offset, 4, self._spill)
            )
            lowest = min(lowest, cython.cast(Floats, length)[0] / frequencies[index])
        return lowest

    def _write_documents(self, documents: Numbers, count: uint32, dense: cython.bint) -> cython.int:
        index: uint32
        if dense:
            bits: Output = self.postings.extend(8 * WINDOW_WORDS)
            memset(bits, 0, 8 * WINDOW_WORDS)
            base: uint32 = documents[0] // WINDOW * WINDOW
            for index in range(count):
                bits[(documents[index] - base) >> 3] |= 1 << (documents[index] & 7)
            return DENSE
        gaps: Numbers = cython.cast(Numbers, self._numbers.reserve(4 * count))
        for index in range(1, count):
            gaps[index - 1] = documents[index] - documents[index - 1] - 1
        return _pack(gaps, count - 1, self.postings)

    def _write_counts(
        self,
        occurrences: Words,
        firsts: Numbers,
        count: uint32,
        field: uint32,
        only_field: cython.bint,
        frequencies: Floats,
    ) -> cython.int:
        """Write one field's counts, add them to `frequencies`, and return their coding."""
        counts: Numbers = cython.cast(Numbers, self._numbers.reserve(4 * count))
        index: uint32
        if self.layout == REALS:
            value = cython.declare(FloatBits)
            for index in range(count):
                value.bits = cython.cast(uint32, occurrences[firsts[index]])
                frequencies[index] = value.real
            self.postings.append(frequencies, 4 * count)
            return 32 | REAL
        for index in range(count):
            times: uint32 = firsts[index + 1] - firsts[index]
            if not only_field:
                other: uint32
                for other in range(firsts[index], firsts[index + 1]):
                    times -= _field(occurrences[other]) != field
            counts[index] = times - only_field
            frequencies[index] += self.weights[field] * cython.cast(cython.int, times)
        return _pack(counts, count, self.postings) | (LESS_ONE if only_field else 0)

    def _write_positions(self, occurrences: Words, first: uint32, end: uint32) -> cython.int:
        if self.layout != POSITIONS:
            return 0
        steps: Numbers = cython.cast(
            Numbers, self._numbers.reserve(4 * cython.cast(uint64, end - first))
        )
        previous: uint64 = ~cython.cast(uint64, 0)
        index: uint32
        for index in range(first, end):
            occurrence: uint64 = occurrences[index]
            same_field: cython.bint = (occurrence ^ previous) >> FIELD_SHIFT == 0
            steps[index - first] = cython.cast(uint32, occurrence - previous * same_field)
            previous = occurrence
        return _pack(steps, end - first, self.positions)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _field(occurrence: uint64) -> uint32:
    return (occurrence >> FIELD_SHIFT) & (MOST_FIELDS - 1)


@cython.cfunc
@cython.nogil
def _pack(numbers: Numbers, count: uint32, buffer: Buffer) -> cython.int:
    """Append the numbers at the least width that holds them all, and return it."""
    combined: uint64 = 0
    index: uint32
    for index in range(count):
        combined |= numbers[index]
    width: uint32 = 0
    while combined >> width:
        width += 1
    if not width:
        return 0
    out: Output = buffer.extend((cython.cast(uint64, count) * width + 7) >> 3)
    pending: uint64 = 0
    filled: uint32 = 0
    for index in range(count):
        pending |= cython.cast(uint64, numbers[index]) << filled
        filled += width
        cython.cast(Loose64, out).value = pending
        out += filled >> 3
        pending >>= filled & ~7
        filled &= 7
    return width
