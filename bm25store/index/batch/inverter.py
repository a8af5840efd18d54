"""Turns a batch's tokens into a dictionary and postings.

Tokens are logged as numbers while documents arrive. At the end each distinct word is stemmed
once, and a counting sort gathers every key's occurrences, already in order of document.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis.tokens import form_key
from cython.cimports.bm25store.index.batch.inverter import LOOKAHEAD
from cython.cimports.bm25store.index.batch.key_sort import Ranked, sort_keys
from cython.cimports.bm25store.index.batch.token_log import (
    ADVANCES,
    CONTROL,
    NEXT_DOCUMENT,
    NEXT_ITEM,
    SIZE_SHIFT,
    STEMS,
    VALUED,
)
from cython.cimports.bm25store.index.batch.vocabulary import Vocabulary
from cython.cimports.bm25store.index.codec.postings import DOCUMENT_SHIFT, FIELD_SHIFT, layout_of
from cython.cimports.bm25store.index.codec.postings_writer import PostingsWriter
from cython.cimports.bm25store.index.codec.term_dictionary import TermWriter
from cython.cimports.bm25store.storage.stream import Stream, stream_over
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Loose32,
    Numbers,
    Output,
    Words,
    uint32,
    uint64,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.analysis.stemming import Stem

# Positions skip this far between a list's items: more than any phrase may stretch.
ITEM_GAP = 1024
_GAP = cython.declare(uint32, ITEM_GAP)
_NO_FORM = cython.declare(uint32, 0x7FFFFFFF)


@cython.final
@cython.cclass
class Inverter:
    """`_numbered` is the token log with each key replaced by its number, in the rest of the u32."""

    def __init__(self, expected_keys: cython.size_t) -> None:
        self.vocabulary = Vocabulary(expected_keys)
        self._numbered, self._stemmable = Buffer(), Buffer()
        self._targets, self._scratch = Buffer(), Buffer()

    def memory(self) -> cython.size_t:
        """About how many bytes inverting will need."""
        return 4 * self._numbered.size + self.vocabulary.memory() + 56 * self.vocabulary.count

    def absorb(self, entries: Buffer) -> None:
        """Number a token log's entries. It runs without the GIL."""
        log: Bytes = entries.data
        end: Bytes = log + entries.size
        with cython.nogil:
            while log < end:
                log = self._absorb_some(log, end)

    def _absorb_some(self, log: Bytes, end: Bytes) -> Bytes:
        entries = cython.declare(Bytes[LOOKAHEAD])
        hashes = cython.declare(uint64[LOOKAHEAD])
        count: uint32 = 0
        entry: uint32
        while count < LOOKAHEAD and log < end:
            entries[count], entry = log, cython.cast(Loose32, log).value
            log += 4
            if entry & 3 != CONTROL:
                hashes[count] = self.vocabulary.expect(log, entry >> SIZE_SHIFT)
                log += (entry >> SIZE_SHIFT) + 4 * (entry & 3 == VALUED)
            count += 1

        out: Numbers = cython.cast(Numbers, self._numbered.reserve(8 * count))
        index: uint32
        for index in range(count):
            entry = out[0] = cython.cast(Loose32, entries[index]).value
            if entry & 3 != CONTROL:
                key: Bytes = entries[index] + 4
                known: uint32 = self.vocabulary.count
                number: uint32 = self.vocabulary.intern(key, entry >> SIZE_SHIFT, hashes[index])
                if number == known and entry & STEMS:
                    self._stemmable.append32(number)
                out[0] = number << 2 | (entry & 3)
                if entry & 3 == VALUED:
                    out += 1
                    out[0] = cython.cast(Loose32, key + (entry >> SIZE_SHIFT)).value
            out += 1
        self._numbered.size = cython.cast(Output, out) - self._numbered.data
        return log

    def _intern(self, key: bytes) -> cython.int:
        self._scratch.size = 0
        self._scratch.append(cython.cast(cython.p_char, key), len(key))
        padded: Bytes = self._scratch.data
        return self.vocabulary.intern(padded, len(key), self.vocabulary.expect(padded, len(key)))

    def stem(self, stem: Stem) -> None:
        """Decide which term, and which form if any, each logged number counts for."""
        vocabulary: Vocabulary = self.vocabulary
        self._words = vocabulary.count
        targets: Numbers = cython.cast(Numbers, self._targets.extend(8 * self._words))
        number: uint32
        for number in range(self._words):
            targets[2 * number], targets[2 * number + 1] = number, _NO_FORM
        for number in cython.cast(Numbers, self._stemmable.data)[: self._stemmable.size // 4]:
            form: bytes = cython.cast(cython.p_char, vocabulary.key(number))[
                1 : vocabulary.size(number)
            ]
            term: bytes = stem(form) or form
            if term != form:
                targets[2 * number] = self._intern(b"t" + term)
                targets[2 * number + 1] = self._intern(form_key(form, term))

    def invert(
        self, lengths: Buffer, postings: PostingsWriter, terms: TermWriter, scratch: Buffer
    ) -> None:
        """Write every key's list. Comes after `stem`, and runs without the GIL."""
        vocabulary: Vocabulary = self.vocabulary
        memory: Buffer = Buffer()
        ranking: Buffer = Buffer()
        stream: Stream = stream_over(lengths)
        postings.lengths = cython.address(stream.chunks)
        number: uint32
        with cython.nogil:
            counts: Numbers = cython.cast(Numbers, memory.zeroed(8 * vocabulary.count))
            ends: Numbers = counts + vocabulary.count
            occurrences: Words = cython.cast(
                Words, scratch.reserve(8 * cython.cast(uint64, self._count(counts)))
            )
            keys: cython.pointer[Ranked] = cython.cast(
                cython.pointer[Ranked], ranking.extend(2 * vocabulary.count * cython.sizeof(Ranked))
            )
            used: uint32 = 0
            for number in range(vocabulary.count):
                keys[used].number = number
                used += counts[number] > 0
            sort_keys(vocabulary, keys, keys + vocabulary.count, used, 0)

            total: uint32 = 0
            index: uint32
            for index in range(used):
                ends[keys[index].number] = total
                total += counts[keys[index].number]
            self._scatter(ends, occurrences)

            for index in range(used):
                number = keys[index].number
                postings.begin(layout_of(vocabulary.key(number)[0]))
                postings.write(occurrences, counts[number], True)
                terms.add(vocabulary.key(number), vocabulary.size(number), postings.finish())
                occurrences += counts[number]
        postings.lengths = cython.NULL

    def _count(self, counts: Numbers) -> uint32:
        """Count each key's occurrences, and return their total."""
        targets: Numbers = cython.cast(Numbers, self._targets.data)
        logged: Numbers = counts + self.vocabulary.count  # borrowed until the offsets go there
        entry: Numbers = cython.cast(Numbers, self._numbered.data)
        end: Numbers = entry + self._numbered.size // 4
        while entry < end:
            if entry[0] & 3 != CONTROL:
                logged[entry[0] >> 2] += 1
            entry += 1 + (entry[0] & 3 == VALUED)
        total: uint32 = 0
        target: uint32
        for target in range(2 * self._words):
            if targets[target] != _NO_FORM:
                counts[targets[target]] += logged[target >> 1]
                total += logged[target >> 1]
        return total

    def _scatter(self, cursors: Numbers, occurrences: Words) -> cython.void:
        targets: Numbers = cython.cast(Numbers, self._targets.data)
        entry: Numbers = cython.cast(Numbers, self._numbered.data)
        end: Numbers = entry + self._numbered.size // 4
        document: uint64 = 0
        place: uint64 = 0
        while entry < end:
            kind: uint32 = entry[0] & 3
            number: uint32 = entry[0] >> 2
            entry += 1
            if kind <= ADVANCES:
                term: uint32 = targets[2 * number]
                form: uint32 = targets[2 * number + 1]
                occurrences[cursors[term]] = place
                cursors[term] += 1
                if form != _NO_FORM:
                    occurrences[cursors[form]] = place
                    cursors[form] += 1
                place += kind
            elif kind == VALUED:
                occurrences[cursors[number]] = document | entry[0]
                cursors[number] += 1
                entry += 1
            elif number == NEXT_ITEM:
                place += _GAP
            elif number == NEXT_DOCUMENT:
                document += cython.cast(uint64, 1) << DOCUMENT_SHIFT
                place = document
            else:
                place = document | cython.cast(uint64, number) << FIELD_SHIFT
