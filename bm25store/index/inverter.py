"""Turns a batch's tokens into a dictionary and postings.

Tokens are logged as numbers while documents arrive. At the end each distinct word is stemmed
once, and a counting sort gathers every key's occurrences, already in order of document.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis import scanner, tokens
from cython.cimports.bm25store.analysis.scanner import Sink, Span
from cython.cimports.bm25store.analysis.tokens import Token, form_key, width_key
from cython.cimports.bm25store.buffer import Buffer
from cython.cimports.bm25store.index.inverter import (
    ADVANCES,
    CONTROL,
    NEXT_DOCUMENT,
    NEXT_ITEM,
    QUEUE,
    QUEUE_BYTES,
    STAYS,
    VALUED,
    Queued,
)
from cython.cimports.bm25store.index.key_sort import Ranked, sort_keys
from cython.cimports.bm25store.index.postings import DOCUMENT_SHIFT, FIELD_SHIFT, layout_of
from cython.cimports.bm25store.index.postings_writer import PostingsWriter
from cython.cimports.bm25store.index.terms import TermWriter
from cython.cimports.bm25store.index.vocabulary import Vocabulary
from cython.cimports.bm25store.native import (
    Bytes,
    FloatBits,
    Floats,
    Loose64,
    Numbers,
    Output,
    Words,
    uint8,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memcpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.analysis.stemming import Stem

# Positions skip this far between a list's items: more than any phrase may stretch.
ITEM_GAP = 1024
_GAP = cython.declare(uint32, ITEM_GAP)
_NO_FORM = cython.declare(uint32, 0x7FFFFFFF)


@cython.final
@cython.cclass
class Inverter(Sink):
    """`length` counts the tokens of the current field that take a position."""

    def __init__(self, expected_keys: cython.size_t) -> None:
        self.vocabulary = Vocabulary(expected_keys)
        self._log, self._stemmable = Buffer(), Buffer()
        self._targets, self._scratch = Buffer(), Buffer()

    def take(self, span: cython.pointer[Span]) -> cython.int:
        advances: cython.bint = span.kind in (
            scanner.WORD,
            scanner.HAN_CHARACTER,
            scanner.CHARACTER,
        )
        self.length += advances
        namespace: uint8 = tokens.COMPOUNDS if span.kind == scanner.COMPOUND else tokens.TERMS
        self._enqueue(namespace, span.text, span.size, ADVANCES if advances else STAYS, span.stems)
        if span.kind == scanner.CAMEL:
            form: bytes = cython.cast(cython.p_char, span.text)[: span.size]
            self.add_key(width_key(b"t" + form, span.width))
        return 0

    def add_token(self, token: Token) -> cython.int:
        text: Bytes = self._padded(token.form)
        span: Span = Span(token.kind, token.stems, token.width, 0, 0, text, len(token.form))
        return self.take(cython.address(span))

    def add_key(self, key: bytes) -> cython.int:
        text: Bytes = self._padded(key)
        return self._enqueue(text[0], text + 1, len(key) - 1, STAYS, False)

    def add_real(self, key: bytes, value: cython.float) -> cython.int:
        converted = cython.declare(FloatBits)
        converted.real = value
        self._log.append32(self._intern(key) << 2 | VALUED)
        return self._log.append32(converted.bits)

    def start_field(self, field: uint32) -> cython.int:
        self.length = 0
        return self._log.append32(field << 2 | CONTROL)

    def start_item(self) -> cython.int:
        return self._log.append32(NEXT_ITEM << 2 | CONTROL)

    def end_document(self) -> cython.int:
        self._log.append32(NEXT_DOCUMENT << 2 | CONTROL)
        self._document_start = self._log.size
        return 0

    def undo_document(self) -> cython.int:
        """Forget all since the last `end_document`."""
        self._drain()
        self._log.size = self._document_start
        return 0

    def memory(self) -> cython.size_t:
        """About how many bytes inverting will need."""
        return 4 * self._log.size + self.vocabulary.memory() + 56 * self.vocabulary.count

    def _enqueue(
        self, namespace: uint8, text: Bytes, size: uint32, kind: uint32, stems: cython.bint
    ) -> cython.int:
        """Log a key. Its number is looked up a little later, when its slot has been fetched."""
        if self._queued == QUEUE or self._queued_bytes + size + 16 > QUEUE_BYTES:
            self._drain()
        key: Output = self._queued_keys + self._queued_bytes
        key[0] = namespace
        offset: uint32 = 0
        while offset < size:  # by words, as a call to memcpy costs more than a short key does
            cython.cast(Loose64, key + 1 + offset).value = cython.cast(Loose64, text + offset).value
            offset += 8
        self._queue[self._queued] = Queued(
            0, self._log.size // 4, self._queued_bytes, size + 1, stems
        )
        self._queued += 1
        self._queued_bytes += size + 1
        if self._log.size + 16 > self._log.capacity:
            self._log.reserve(16)
        cython.cast(Numbers, self._log.data + self._log.size)[0] = kind
        self._log.size += 4
        return 0

    def _drain(self) -> cython.int:
        vocabulary: Vocabulary = self.vocabulary
        index: uint32
        for index in range(self._queued):
            key: Bytes = self._queued_keys + self._queue[index].start
            self._queue[index].mixed = vocabulary.expect(key, self._queue[index].size)
        for index in range(self._queued):
            queued: Queued = self._queue[index]
            known: uint32 = vocabulary.count
            number: uint32 = vocabulary.intern(
                self._queued_keys + queued.start, queued.size, queued.mixed
            )
            if number == known and queued.stems:
                self._stemmable.append32(number)
            cython.cast(Numbers, self._log.data)[queued.entry] |= number << 2
        self._queued = self._queued_bytes = 0
        return 0

    def _padded(self, text: bytes) -> Bytes:
        """A copy with readable bytes after it, good until the next."""
        self._scratch.size = 0
        memcpy(self._scratch.extend(len(text)), cython.cast(cython.p_char, text), len(text))
        return self._scratch.data

    def _intern(self, key: bytes) -> cython.int:
        self._drain()
        text: Bytes = self._padded(key)
        return self.vocabulary.intern(text, len(key), self.vocabulary.expect(text, len(key)))

    def stem(self, stem: Stem) -> None:
        """Decide which term, and which form if any, each logged number counts for."""
        self._drain()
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
        postings.lengths = cython.cast(Floats, lengths.data)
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
                postings.write(occurrences, counts[number])
                terms.add(vocabulary.key(number), vocabulary.size(number), postings.finish())
                occurrences += counts[number]
        postings.lengths = cython.NULL

    def _count(self, counts: Numbers) -> uint32:
        """Count each key's occurrences, and return their total."""
        targets: Numbers = cython.cast(Numbers, self._targets.data)
        logged: Numbers = counts + self.vocabulary.count  # borrowed until the offsets go there
        entry: Numbers = cython.cast(Numbers, self._log.data)
        end: Numbers = entry + self._log.size // 4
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
        entry: Numbers = cython.cast(Numbers, self._log.data)
        end: Numbers = entry + self._log.size // 4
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
