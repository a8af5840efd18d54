"""Records documents' keys as they come, for the inverter to absorb on another thread.

An entry is a u32: its kind, STEMS, and the size of the key that follows. A VALUED key is
followed by an f32. A CONTROL entry has no key, and the rest of it says what comes next.
"""

import cython
from cython.cimports.bm25store.analysis import scanner, tokens
from cython.cimports.bm25store.analysis.folding import PADDING
from cython.cimports.bm25store.analysis.scanner import Sink, Span
from cython.cimports.bm25store.analysis.tokens import Token, width_key
from cython.cimports.bm25store.index.batch.token_log import (
    ADVANCES,
    CONTROL,
    NEXT_DOCUMENT,
    NEXT_ITEM,
    SIZE_SHIFT,
    STAYS,
    STEMS,
    VALUED,
)
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Bytes, Loose32, Output, uint32
from cython.cimports.libc.string import memcpy


@cython.final
@cython.cclass
class TokenLog(Sink):
    """`length` counts the tokens of the current field that take a position."""

    def __cinit__(self) -> None:
        self.entries = Buffer()

    def take(self, span: cython.pointer[Span]) -> cython.int:
        advances: cython.bint = scanner.POSITIONED >> span.kind & 1
        self.length += advances
        size: uint32 = span.size
        if self.entries.size + size + 32 > self.entries.capacity:
            self.entries.reserve(size + 32)
        out: Output = self.entries.data + self.entries.size
        self.entries.size += 5 + size
        flags: uint32 = (ADVANCES if advances else STAYS) | (STEMS if span.stems else 0)
        cython.cast(Loose32, out).value = (size + 1) << SIZE_SHIFT | flags
        out[4] = tokens.COMPOUNDS if span.kind == scanner.COMPOUND else tokens.TERMS
        memcpy(out + 5, span.text, PADDING)  # of a fixed size, it is one instruction
        if size > PADDING:
            memcpy(out + 5, span.text, size)
        if span.kind == scanner.CAMEL:
            form: bytes = cython.cast(cython.p_char, span.text)[:size]
            self.add_key(width_key(b"t" + form, span.width))
        return 0

    def add_token(self, token: Token) -> cython.int:
        padded: bytes = token.form + bytes(PADDING)
        text: Bytes = cython.cast(Bytes, cython.cast(cython.p_char, padded))
        span: Span = Span(token.kind, token.stems, token.width, 0, 0, text, len(token.form))
        return self.take(cython.address(span))

    def add_key(self, key: bytes) -> cython.int:
        self.entries.append32(len(key) << SIZE_SHIFT | STAYS)
        return self.entries.append(cython.cast(cython.p_char, key), len(key))

    def add_real(self, key: bytes, value: cython.float) -> cython.int:
        self.entries.append32(len(key) << SIZE_SHIFT | VALUED)
        self.entries.append(cython.cast(cython.p_char, key), len(key))
        return self.entries.append(cython.address(value), 4)

    def start_field(self, field: uint32) -> cython.int:
        self.length = 0
        return self.entries.append32(field << 2 | CONTROL)

    def start_item(self) -> cython.int:
        return self.entries.append32(NEXT_ITEM << 2 | CONTROL)

    def end_document(self) -> cython.int:
        self.entries.append32(NEXT_DOCUMENT << 2 | CONTROL)
        self._document_start = self.entries.size
        return 0

    def undo_document(self) -> cython.void:
        """Forget all since the last `end_document`."""
        self.entries.size = self._document_start

    def swap(self, empty: Buffer) -> Buffer:
        """Between documents: hand over the entries, and go on in `empty`."""
        full: Buffer = self.entries
        self.entries, empty.size, self._document_start = empty, 0, 0
        return full
