"""Reading a posting list: which documents hold a term, how often in each field, and where.

A list is blocks, then a `Skip` for each; a lone sparse block has none. A block is

    u8       unless it has one document: the width of a gap, or DENSE
    varint   sparse only: the first document, less the one after the block before
    varint   a bit for each field that occurs
    u8 each  the width of that field's counts, with LESS_ONE or REAL
    u8       if any field occurs: the width of a position
    bytes    sparse: the other documents' gaps less one; dense: a bit for each in the window
    bytes    each field's counts

Numbers are packed from the lowest bit, and each run is padded to a byte. Positions have a
stream of their own: by document, then field, each less the one before it in that field.
"""

import cython
from cython.cimports.bm25store.analysis import tokens
from cython.cimports.bm25store.index.codec.bitpacking import (
    add_weighted,
    list_dense,
    packed_sum,
    unpack_gaps,
)
from cython.cimports.bm25store.index.codec.postings import (
    COUNTS,
    DENSE,
    DOCUMENT_SHIFT,
    FIELD_SHIFT,
    LESS_ONE,
    NOTHING_MORE,
    POSITIONS,
    REAL,
    REALS,
    TABLE,
    WIDTH,
    WINDOW,
    WINDOW_ROOM,
    WINDOW_WORDS,
    FieldCounts,
    Lists,
    Skip,
    Skips,
)
from cython.cimports.bm25store.storage.stream import view
from cython.cimports.bm25store.support.buffer import Buffer, read_varint
from cython.cimports.bm25store.support.native import (
    Bytes,
    FloatBits,
    Floats,
    Loose64,
    Numbers,
    Words,
    count_ones,
    prefetch,
    trailing_zeros,
    uint8,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memcpy, memset

_NONE = cython.declare(uint32, 0x7FFFFFFF)
_ONE = cython.declare(uint64, 1)


@cython.final
@cython.no_gc
@cython.cclass
class Cursor:
    """Moves over one list at a time. Output arrays need room for eight more than a block."""

    def __cinit__(self) -> None:
        self._skip_spill, self._block_spill = Buffer.__new__(Buffer), Buffer.__new__(Buffer)
        self._position_spill, self._documents = Buffer.__new__(Buffer), Buffer.__new__(Buffer)

    def open(self, posting_list: Lists) -> cython.int:
        self.list = posting_list[0]
        self.block, self._loaded = 0, _NONE
        self.blocks = posting_list.skips
        if self.blocks:
            size: uint64 = self.blocks * cython.sizeof(Skip)
            start: uint64 = posting_list.start + posting_list.size - size
            self.skips = cython.cast(Skips, view(self.list.postings, start, size, self._skip_spill))
        elif posting_list.count:
            self._only_skip = Skip(_NONE, posting_list.size, 0, 0, 0, posting_list.count)
            self.skips, self.blocks = cython.address(self._only_skip), 1
        return 0

    def seek(self, document: uint32) -> cython.bint:
        """Go to the only block that could hold the document; False if it is past them all."""
        block: uint32 = self.block
        while block and self.skips[block - 1].last >= document:
            block -= 1
        while block + 16 < self.blocks and self.skips[block + 16].last < document:
            block += 16
        while block < self.blocks and self.skips[block].last < document:
            block += 1
        self.block = block
        return block < self.blocks

    def load(self) -> cython.int:
        """Read the header of the current block."""
        if self._loaded == self.block:
            return 0
        skip: Skips = self.skips + self.block
        start: uint32 = skip[-1].end if self.block else 0
        data: Bytes = view(
            self.list.postings, self.list.start + start, skip.end - start, self._block_spill
        )
        index: uint32
        for index in range(1, min(skip.end - start, 512) // 64 + 1):  # so that the waits overlap
            prefetch(data + 64 * index)
        self.count, self._gap_width = skip.count, data[0] if skip.count > 1 else 0
        data += skip.count > 1
        number: uint64 = 0
        if self._gap_width != DENSE:
            data = read_varint(data, cython.address(number))
            self._first = number + (skip[-1].last + 1 if self.block else 0)
        data = read_varint(data, cython.address(number))
        codings: Bytes = data
        self._field_count = count_ones(number)
        if number:
            self._position_width = data[self._field_count]
            data += self._field_count + 1

        if self._gap_width == DENSE:
            self.bits = data
            data += 8 * WINDOW_WORDS
        else:
            self.bits, self._gaps = cython.NULL, data
            data += ((self.count - 1) * self._gap_width + 7) >> 3
        for index in range(self._field_count):
            self._fields[index] = FieldCounts(data, trailing_zeros(number), codings[index])
            number &= number - 1
            data += (self.count * (codings[index] & WIDTH) + 7) >> 3
        self._has_documents, self._ranked = False, 0
        self._counted = self._occurrences_counted = 0
        self._loaded = self.block
        for index in range(3):  # most often the next block is wanted next
            prefetch(data + 64 * index)
        return 0

    def window_start(self) -> uint32:
        """The document that the first of a dense block's `bits` stands for."""
        return self.skips[self.block].last // WINDOW * WINDOW

    def documents(self) -> Numbers:
        """Load the current block and list its documents. A very large number follows them."""
        self.load()
        if self._has_documents:
            return cython.cast(Numbers, self._documents.data)
        out: Numbers = cython.cast(Numbers, self._documents.reserve(4 * (self.count + 9)))
        if self.bits:
            list_dense(self.bits, 8 * WINDOW_WORDS, self.window_start(), out)
        else:
            out[0] = self._first
            unpack_gaps(self._gaps, self._gap_width, self.count - 1, self._first, out + 1)
        out[self.count] = _NONE
        self._has_documents = True
        return out

    def frequencies(self, weights: Floats, out: Floats) -> cython.void:
        """The loaded block's counts, weighted by field and summed."""
        index: uint32
        if not self._field_count:
            for index in range(self.count):
                out[index] = 1
        elif self._fields[0].coding & REAL:
            memcpy(out, self._fields[0].data, 4 * self.count)
        else:
            memset(out, 0, 4 * (self.count + 8))
            for index in range(self._field_count):
                field: FieldCounts = self._fields[index]
                least: cython.bint = field.coding & LESS_ONE != 0
                weight: cython.float = weights[field.field]
                add_weighted(field.data, field.coding & WIDTH, self.count, least, weight, out)

    def probe(
        self, candidates: Numbers, count: uint32, weights: Floats, found: Numbers, out: Floats
    ) -> cython.int:
        """Keep the sorted candidates that the list holds, with their frequencies if `weights`.

        `found` may be `candidates` itself. Returns how many were kept.
        """
        indexes = cython.declare(uint32[WINDOW_ROOM])
        end: Numbers = candidates + count
        total: uint32 = 0
        while candidates < end and self.seek(candidates[0]):
            self.load()
            last: uint32 = self.skips[self.block].last
            count = end - candidates
            if end[-1] > last:
                count = _lower_bound(candidates, count, last + 1)
            hits: uint32
            if self.bits:
                hits = self._probe_dense(candidates, count, found, indexes, weights != cython.NULL)
            else:
                hits = self._probe_sparse(candidates, count, found, indexes)
            if weights:
                self.weigh(indexes, hits, weights, out + total)
            candidates += count
            found += hits
            total += hits
        return total

    def _probe_dense(
        self,
        candidates: Numbers,
        count: uint32,
        found: Numbers,
        indexes: Numbers,
        ranked: cython.bint,
    ) -> uint32:
        """Keep candidates, none past the loaded block; if `ranked`, with their indexes in it."""
        words: Loose64 = cython.cast(Loose64, self.bits)
        base: uint32 = self.window_start()
        end: Numbers = candidates + count
        while candidates < end and candidates[0] < base:
            candidates += 1
        hits: cython.size_t = 0
        document: uint32
        for document in candidates[: end - candidates]:
            found[hits] = document
            hits += (words[(document - base) >> 6].value >> (document & 63)) & 1
        hit: cython.size_t
        if ranked and hits:
            self._rank_words(found[hits - 1] - base)
            for hit in range(hits):
                indexes[hit] = self._rank(found[hit] - base)
        return hits

    def _probe_sparse(
        self, candidates: Numbers, count: uint32, found: Numbers, indexes: Numbers
    ) -> cython.int:
        documents: Numbers = self.documents()
        size: uint32 = self.count
        # For many candidates, a table of indexes by a document's low bits beats searching. What
        # else is in it does no harm, since each index is checked.
        table = cython.declare(uint8[TABLE])
        tabled: cython.bint = count >= 6 and documents[size - 1] - documents[0] < TABLE
        index: uint32
        for index in range(size if tabled else 0):
            table[documents[index] & (TABLE - 1)] = index
        hits: cython.size_t = 0
        document: uint32
        for document in candidates[:count]:
            if tabled:
                index = min(table[document & (TABLE - 1)], size)
            else:
                index = _lower_bound(documents, size, document)
            found[hits], indexes[hits] = document, index
            hits += documents[index] == document
        return hits

    def find(self, document: uint32) -> cython.int:
        """Whether the list holds a document. If so, `found` is its index in the loaded block."""
        if not self.seek(document):
            return False
        self.load()
        if not self.bits:
            documents: Numbers = self.documents()
            self.found = _lower_bound(documents, self.count, document)
            return documents[self.found] == document
        offset: uint32 = document - self.window_start()
        if offset >= WINDOW or not (self.bits[offset >> 3] >> (offset & 7)) & 1:
            return False
        self._rank_words(offset)
        self.found = self._rank(offset)
        return True

    def frequency(self, weights: Floats) -> cython.float:
        """Of the document that was `found`."""
        weighted: cython.float = 0
        self.weigh(cython.address(self.found), 1, weights, cython.address(weighted))
        return weighted

    def times(self, index: uint32) -> uint64:
        """One posting's counts, summed over the fields. The list must have counts."""
        total: uint64 = 0
        slot: uint32
        for slot in range(self._field_count):
            total += _count_at(self._fields[slot], index)
        return total

    def occurrences(
        self, index: uint32, document: uint32, layout: cython.int, out: Buffer
    ) -> cython.int:
        """Append one posting of the loaded block as the occurrences that would write it again."""
        head: uint64 = cython.cast(uint64, document) << DOCUMENT_SHIFT
        if layout in (NOTHING_MORE, REALS):
            value: uint32 = _count_at(self._fields[0], index) if layout == REALS else 0
            cython.cast(Words, out.extend(8))[0] = head | value
            return 0
        width: uint32 = self._position_width
        start: uint64 = self.list.positions_start + self.skips[self.block].positions
        bit: uint64 = self._occurrences_before(index) * width
        slot: uint32
        for slot in range(self._field_count):
            count: uint64 = _count_at(self._fields[slot], index)
            if not count:
                continue
            size: uint64 = ((bit & 7) + count * width + 7) >> 3
            data: Bytes = cython.NULL
            if width:
                data = view(self.list.positions, start + (bit >> 3), size, self._position_spill)
            occurrence: uint64 = head | cython.cast(uint64, self._fields[slot].field) << FIELD_SHIFT
            written: Words = cython.cast(Words, out.extend(8 * count))
            number: uint64
            for number in range(count):
                if width:
                    occurrence += _bits_at(data, (bit & 7) + number * width, width)
                written[number] = occurrence
            bit += count * width
            self._occurrences_counted += count
        self._counted += 1
        return 0

    def _rank_words(self, offset: uint32) -> cython.void:
        """Count the bits before each word, as far as the one that has `offset`."""
        word: uint32 = self._ranked
        rank: uint32 = self._ranks[word]
        while word < offset >> 6:
            rank += count_ones(cython.cast(Loose64, self.bits)[word].value)
            word += 1
            self._ranks[word] = rank
        self._ranked = word

    def _rank(self, offset: uint32) -> uint32:
        """How many of a dense block's bits are set before this one."""
        word: uint64 = cython.cast(Loose64, self.bits)[offset >> 6].value
        return self._ranks[offset >> 6] + count_ones(word << (63 - (offset & 63))) - 1

    def weigh(self, indexes: Numbers, count: uint32, weights: Floats, out: Floats) -> cython.void:
        """`frequencies` for just some of the postings, with the same arithmetic."""
        slot: uint32
        hit: uint32
        value = cython.declare(FloatBits)
        for hit in range(count):
            out[hit] = 0 if self._field_count else 1
        for slot in range(self._field_count):
            field: FieldCounts = self._fields[slot]
            weight: cython.float = weights[field.field]
            if field.coding & REAL:
                for hit in range(count):
                    value.bits = _count_at(field, indexes[hit])
                    out[hit] = value.real
            else:
                for hit in range(count):
                    out[hit] += weight * cython.cast(cython.int, _count_at(field, indexes[hit]))

    def _occurrences_before(self, index: uint32) -> uint64:
        """Carries on from the last call, since postings are mostly visited in order."""
        if index < self._counted:
            self._counted = self._occurrences_counted = 0
        total: uint64 = self._occurrences_counted
        slot: uint32
        for slot in range(self._field_count if index > self._counted else 0):
            field: FieldCounts = self._fields[slot]
            total += packed_sum(field.data, field.coding & WIDTH, self._counted, index)
            total += (index - self._counted) * (field.coding & LESS_ONE != 0)
        self._counted, self._occurrences_counted = index, total
        return total


def layout_of(namespace: uint8) -> cython.int:
    """What the lists under a key's first byte record."""
    if namespace == tokens.TERMS:
        return POSITIONS
    if namespace == tokens.SPARSE:
        return REALS
    return NOTHING_MORE if namespace == tokens.VALUES else COUNTS


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bits_at(data: Bytes, bit: uint64, width: uint32) -> uint32:
    word: uint64 = cython.cast(Loose64, data + (bit >> 3)).value
    return (word >> (bit & 7)) & ((_ONE << width) - 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_at(field: FieldCounts, index: uint32) -> uint32:
    width: uint32 = field.coding & WIDTH
    return _bits_at(field.data, index * width, width) + (field.coding & LESS_ONE != 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _lower_bound(numbers: Numbers, count: uint32, target: uint32) -> uint32:
    """The index of the first number at or above `target`, found without branching on them."""
    low: uint32 = 0
    while count > 1:
        half: uint32 = count >> 1
        low += half * (numbers[low + half - 1] < target)
        count -= half
    return low + (numbers[low] < target)
