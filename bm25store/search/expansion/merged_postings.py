"""Many lists as one term, for prefixes, typos and synonyms.

Their weighted frequencies are summed and written out as an ordinary list, in memory, so that
ranking and matching need know nothing of where a term came from.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitpacking import set_bits
from cython.cimports.bm25store.index.codec.bitsets import Bitset, bitset_of, word_of
from cython.cimports.bm25store.index.codec.postings import (
    BLOCK,
    DOCUMENT_SHIFT,
    NOTHING_MORE,
    REALS,
    WINDOW_ROOM,
    WINDOW_WORDS,
    Cursor,
    Lists,
)
from cython.cimports.bm25store.index.codec.postings_writer import PostingsWriter
from cython.cimports.bm25store.index.view import Postings, View
from cython.cimports.bm25store.search.matching.match_sets import Conjunction, remove_dead
from cython.cimports.bm25store.search.ranking.formula import Weights
from cython.cimports.bm25store.search.ranking.phrases import PhraseTest
from cython.cimports.bm25store.storage.stream import Stream, stream_over
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    FloatBits,
    Floats,
    Numbers,
    Output,
    Words,
    uint8,
    uint32,
    uint64,
)
from cython.cimports.libc.stdlib import calloc, free

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap

_EXCLUDED = -1e20  # outweighs any frequency


@cython.final
@cython.cclass
class MergedPostings:
    def __init__(self, view: View, weights: Weights) -> None:
        self.view, self.weights = view, weights
        self._cursor, self._used = Cursor(), Buffer()
        self._used.zeroed(view.size // 64)
        # Pages that are never touched cost nothing.
        self._frequencies = cython.cast(Floats, calloc(view.size + 1, 4))
        if not self._frequencies:
            raise MemoryError

    def __dealloc__(self) -> None:
        free(self._frequencies)

    def add(self, postings: Postings, factor: cython.float) -> None:
        part: uint32
        for part in range(self.view.count):
            self.add_list(part, postings.lists + part, factor)

    def add_list(self, part: uint32, posting_list: Lists, factor: cython.float) -> cython.int:
        found = cython.declare(cython.float[WINDOW_ROOM])
        base: uint32 = self.view.parts[part].base
        frequencies: Floats = self._frequencies + base
        used: Output = self._used.data + base // 64
        cursor: Cursor = self._cursor
        index: uint32
        cursor.open(posting_list)
        while cursor.block < cursor.blocks:
            documents: Numbers = cursor.documents()
            cursor.frequencies(self.weights.values, found)
            for index in range(cursor.count):
                document: uint32 = documents[index]
                frequencies[document] += factor * found[index]
                used[document >> 6] = True
            cursor.block += 1
        return 0

    def add_phrase(self, phrase: PhraseTest) -> None:
        conjunction: Conjunction = Conjunction(self.view, phrase.needed, None, phrase)
        ordinals = cython.declare(uint32[WINDOW_ROOM])
        ordinal: uint32
        count: uint32 = conjunction.next(ordinals)
        while count:
            for ordinal in ordinals[:count]:
                number: uint32 = self.view.parts[conjunction.part].base + ordinal
                self._frequencies[number] += phrase.frequency(ordinal, True)
                self._used.data[number >> 6] = True
            count = conjunction.next(ordinals)

    def finish(self, *without: Postings) -> Postings:
        """The documents of `without` count towards df, but are left out of the list."""
        for postings in without:
            self.add(postings, _EXCLUDED)
        held: Bitset = Bitset(self.view.size)
        flags = cython.declare(uint8[64])
        word: cython.size_t
        bit: cython.size_t
        for word in range(self._used.size):
            if self._used.data[word]:
                for bit in range(64):
                    flags[bit] = self._frequencies[64 * word + bit] != 0
                held.words[word] = word_of(flags)
        remove_dead(self.view, held)
        return _written(self.view, held, self._frequencies)


def postings_of(view: View, live: BitMap, without: BitMap | None = None) -> Postings:
    """A term that these documents have, once each. `without` is as in `MergedPostings.finish`."""
    postings: Postings = _written(
        view, bitset_of(live - without if without else live, view.size), cython.NULL
    )
    postings.documents += len(without or ())
    return postings


@cython.cfunc
def _written(view: View, held: Bitset, frequencies: Floats) -> Postings:
    postings: Postings = view.new_postings()
    writer: PostingsWriter = PostingsWriter([], 0, 0)
    ordinals = cython.declare(uint32[WINDOW_ROOM])
    occurrences: Buffer = Buffer()
    value = cython.declare(FloatBits)
    part: uint32
    ordinal: uint32
    for part in range(view.count):
        base: uint32 = view.parts[part].base
        words: uint32 = (view.parts[part].documents + 63) // 64
        writer.begin(REALS if frequencies else NOTHING_MORE)
        word: uint32 = 0
        while word < words:
            bits: Bytes = cython.cast(Bytes, held.words + base // 64 + word)
            count: uint32 = set_bits(bits, min(words - word, WINDOW_WORDS), 64 * word, ordinals)
            postings.documents += count
            out: Words = cython.cast(Words, occurrences.reserve(8 * count))
            kept: uint32 = 0
            for ordinal in ordinals[:count]:
                value.real = frequencies[base + ordinal] if frequencies else 1
                out[kept] = cython.cast(uint64, ordinal) << DOCUMENT_SHIFT | value.bits
                kept += value.real > 0
            occurrences.size += 8 * kept
            word += WINDOW_WORDS
            if occurrences.size >= 8 * BLOCK or word >= words:
                writer.write(
                    cython.cast(Words, occurrences.data), occurrences.size // 8, word >= words
                )
                occurrences.size = 0
        postings.lists[part] = writer.finish()[0]
    stream: Stream = stream_over(writer.postings)
    postings.storage = stream
    for part in range(view.count):
        postings.lists[part].postings = cython.address(stream.chunks)
    return postings
