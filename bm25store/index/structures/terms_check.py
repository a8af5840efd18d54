"""A segment's postings as one number, which does not depend on how they are cut into blocks."""

import cython
from cython.cimports.bm25store.index.codec.bitpacking import mixed
from cython.cimports.bm25store.index.codec.postings import WINDOW_ROOM, Cursor, Skips, layout_of
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor
from cython.cimports.bm25store.index.segment import Segment
from cython.cimports.bm25store.storage.stream import view
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Floats, Numbers, Words, uint32, uint64

from bm25store.storage.keys import damaged


def digest(segment: Segment, weights: list, first: uint32) -> int:
    """The sum of a hash of each occurrence, with ordinals counted from `first`.

    On the way it checks the order of keys and documents, and each block's `Skip`.
    """
    field_weights = cython.declare(cython.float[64])
    index: uint32
    for index in range(len(weights)):
        field_weights[index] = weights[index]
    spill: Buffer = Buffer()
    lengths: Floats = cython.cast(
        Floats, view(cython.address(segment.lengths.chunks), 0, 4 * segment.documents, spill)
    )
    terms: TermCursor = segment.terms()
    cursor: Cursor = Cursor()
    occurrences: Buffer = Buffer()
    total: uint64 = 0
    keys: uint32 = 0
    previous: bytes = b""
    terms.seek_number(0)
    while terms.valid:
        key: bytes = terms.current()
        if key <= previous or terms.number != keys:
            raise damaged(f"the dictionary of segment {segment.info.id} is out of order")
        seed: uint64 = hash(key) & 0x7FFFFFFFFFFFFFFF
        cursor.open(cython.address(terms.list))
        seen: uint32 = 0
        times: uint64 = 0
        while cursor.block < cursor.blocks:
            documents: Numbers = cursor.documents()
            if documents[cursor.count - 1] >= segment.documents or not _is_bounded(
                cursor, field_weights, lengths
            ):
                raise damaged(
                    f"a block of {key!r} in segment {segment.info.id} disagrees with its summary"
                )
            for index in range(cursor.count):
                occurrences.size = 0
                cursor.occurrences(
                    index, first + documents[index], layout_of(terms.key[0]), occurrences
                )
                occurrence: uint64
                for occurrence in cython.cast(Words, occurrences.data)[: occurrences.size // 8]:
                    total += mixed(occurrence ^ seed)
                times += occurrences.size // 8
            seen += cursor.count
            cursor.block += 1
        if seen != terms.list.count or times != terms.list.occurrences:
            raise damaged(f"{key!r} in segment {segment.info.id} disagrees with its totals")
        previous = key
        keys += 1
        terms.advance()
    if keys != segment.info.keys:
        raise damaged(f"the statistics of segment {segment.info.id} disagree with its contents")
    return total


@cython.cfunc
def _is_bounded(cursor: Cursor, weights: Floats, lengths: Floats) -> cython.bint:
    if not cursor.list.skips:
        return True
    frequencies = cython.declare(cython.float[WINDOW_ROOM])
    documents: Numbers = cursor.documents()
    cursor.frequencies(weights, frequencies)
    skip: Skips = cursor.skips + cursor.block
    index: uint32
    for index in range(cursor.count):
        if 1 / frequencies[index] < skip.inverse_tf * 0.999999:
            return False
        if lengths[documents[index]] / frequencies[index] < skip.ratio * 0.999999:
            return False
    return skip.last == documents[cursor.count - 1]
