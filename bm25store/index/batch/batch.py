"""Checks documents and gathers them in memory, until they become one segment's streams."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis.scanner import Scanner, shortened
from cython.cimports.bm25store.index.batch.documents import BatchDocuments
from cython.cimports.bm25store.index.batch.inverter import Inverter
from cython.cimports.bm25store.index.batch.token_log import TokenLog
from cython.cimports.bm25store.index.codec.postings import MOST_FIELDS, WINDOW
from cython.cimports.bm25store.index.codec.postings_writer import PostingsWriter
from cython.cimports.bm25store.index.codec.term_dictionary import TermWriter
from cython.cimports.bm25store.schema.validation import require_id, require_text
from cython.cimports.bm25store.schema.value_keys import KeyCollector, id_key, utf8
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import uint32, uint64

from bm25store import limits
from bm25store.analysis.tokens import SPARSE_PREFIX
from bm25store.index.batch.inverter import ITEM_GAP
from bm25store.schema import serialization
from bm25store.schema.validation import (
    LEAST_SPARSE_WEIGHT,
    describe,
    refusal,
    sparse_weights,
)
from bm25store.schema.value_keys import Unstorable
from bm25store.support.background import Worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.analysis.analyzers import Analyzer
    from bm25store.schema.settings import Settings

# What one batch may need at its peak. A writer holds two: one filling, one being encoded.
BATCH_BYTES = 188 << 20
# Enough to be worth the wait for the GIL at each end.
_HAND_OVER_BYTES = cython.declare(cython.size_t, 3 << 20)
_DOCUMENT_BYTES = cython.declare(cython.Py_ssize_t, limits.DOCUMENT_BYTES)
_MANY_WINDOWS = cython.declare(uint32, 6)
_MOST_ITEMS = cython.declare(cython.Py_ssize_t, (1 << 31) // ITEM_GAP)


@cython.final
@cython.cclass
class Batch:
    count = cython.declare(uint32, visibility="readonly")
    lengths = cython.declare(Buffer, visibility="readonly")  # an f32 for each document
    field_lengths = cython.declare(Buffer, visibility="readonly")  # a u32 for each of its fields
    documents = cython.declare(BatchDocuments, visibility="readonly")

    # Whether it is full, or has gathered enough to `hand_over`.
    is_due = cython.declare(cython.bint, visibility="readonly")
    _room: cython.size_t
    _ids: list
    _ordinals: dict
    _indexed: uint32
    _analyzer: Any
    _fields: dict
    _fields_declared: cython.bint
    _weights: cython.double[MOST_FIELDS]
    _collector: KeyCollector
    _not_metadata: set
    _scans: cython.bint
    _pack: Any
    _scanner: Scanner
    _token_log: TokenLog
    _inverter: Inverter
    _worker: Any
    _handed: Buffer  # the entries that the worker has the inverter absorb
    _inverter_bytes: cython.size_t  # before that work
    _documents_before: cython.size_t  # their size then
    _scratch: Buffer  # handed from batch to batch, since fresh memory is slow to touch
    _totals: uint64[MOST_FIELDS]

    def __init__(self, settings: Settings, analyzer: Analyzer, after: Batch | None = None) -> None:
        """It is sized like the batch that it comes `after`, and must be encoded after it."""
        self._fields, self._fields_declared = settings.fields, settings.fields_declared
        for field, weight in enumerate(self._fields.values()):
            self._weights[field] = weight
        self._analyzer, self._scans = analyzer, analyzer.scans
        self._not_metadata = {*self._fields, *limits.RESERVED_KEYS}
        self._pack, self._room = serialization.packer(), BATCH_BYTES
        self._inverter = Inverter(after._inverter.vocabulary.count if after is not None else 0)
        self._token_log, self._handed = TokenLog(), Buffer()
        # A thread keeps the memory that it frees, so each kind of work stays on one.
        self._worker = after._worker if after is not None else Worker()
        self.documents = BatchDocuments(after.documents.worker if after is not None else Worker())
        self._scanner, self._collector = Scanner(), KeyCollector()
        self._scratch = after._scratch if after is not None else Buffer()
        self.lengths, self.field_lengths = Buffer(), Buffer()
        self._ids, self._ordinals = [], {}

    def ordinals(self, key: bytes) -> list[int]:
        """Those written under an id's key, oldest first."""
        while self._indexed < self.count:  # only now, since most batches are never asked
            self._ordinals.setdefault(self._ids[self._indexed], []).append(self._indexed)
            self._indexed += 1
        return self._ordinals.get(key, [])

    @cython.ccall
    def is_full(self, fraction: cython.int = 1) -> cython.bint:
        """Whether it has 1 / `fraction` of what a batch may."""
        held: cython.size_t = 4 * self.documents.memory() + 160 * self.count
        unabsorbed: cython.size_t = self._token_log.entries.size + self._handed.size
        needed: cython.size_t = fraction * (held + self._inverter_bytes + 3 * unabsorbed)
        if self.count < _MANY_WINDOWS * WINDOW:
            return needed >= self._room
        # If it ends with a window, a merge can copy the next segment's blocks as they are.
        if self.count % WINDOW:
            return needed >= self._room + self._room // _MANY_WINDOWS
        return needed + needed // (self.count // WINDOW) >= self._room

    def hand_over(self) -> None:
        self._worker.wait()
        self._inverter_bytes, self._documents_before = self._inverter.memory(), self.documents.size
        self._handed, self.is_due = self._token_log.swap(self._handed), False
        self._worker.start(self._inverter.absorb, self._handed)

    def add(self, document: Any, vector: bytes = b"") -> None:
        """Take a document whole, or raise and take none of it."""
        document_id = require_id(document)
        if type(document) is not dict:
            document = dict(document)
        key: bytes = id_key(document_id)
        self._collect_metadata(document)
        texts: list = require_text(document, self._fields, self._fields_declared)
        for name in self._fields:
            if name in cython.cast(dict, document):
                self._collector.add_field(name, document[name])
        keys: list = self._collector.take()
        sparse = cython.cast(dict, document).get("sparse")
        if sparse is not None:
            try:
                sparse = sparse_weights(sparse)
            except Unstorable as error:
                raise refusal(document, f"has a sparse vector {error}") from None
            document = {**document, "sparse": sparse}
        packed: bytes = self._packed(document, texts)
        lengths = cython.declare(uint32[MOST_FIELDS])
        try:
            self._log(key, keys, texts, lengths)
            for token, weight in sparse.items() if sparse else ():
                if weight >= LEAST_SPARSE_WEIGHT:
                    self._token_log.add_real(sparse_key(token), weight)
        except BaseException:
            self._token_log.undo_document()
            raise
        self._token_log.end_document()

        weighted: cython.double = 0
        field: uint32
        for field in range(len(texts)):
            weighted += self._weights[field] * lengths[field]
            self._totals[field] += lengths[field]
        length: cython.float = weighted
        self.lengths.append(cython.address(length), 4)
        self.field_lengths.append(lengths, 4 * len(texts))
        self.documents.add(document_id, packed, vector)
        self._ids.append(key)
        self.count += 1
        gathered: cython.size_t = max(
            self._token_log.entries.size, self.documents.size - self._documents_before
        )
        self.is_due = gathered >= _HAND_OVER_BYTES or self.is_full()

    @cython.cfunc
    def _collect_metadata(self, document: Any) -> cython.int:
        if self._collector._keys:  # of a document that was refused
            self._collector.take()
        for name, value in cython.cast(dict, document).items():
            if not isinstance(name, str):
                raise refusal(document, f"has the key {describe(name)}; keys must be strings")
            if name not in self._not_metadata:
                try:
                    self._collector.add(name, value, 0)
                except Unstorable as error:
                    raise refusal(
                        document, f"cannot be stored: {name!r} holds a value {error}"
                    ) from None
        return 0

    @cython.cfunc
    def _packed(self, document: Any, texts: list) -> bytes:
        size: cython.Py_ssize_t = 0
        for text in texts:  # a quick refusal, before anything is copied
            size += len(text) if isinstance(text, str) else 0
            if isinstance(text, list) and len(text) > _MOST_ITEMS:
                raise refusal(document, f"has a field of over {_MOST_ITEMS:,} items; split it")
        packed: bytes = b""
        if size <= _DOCUMENT_BYTES:
            stored: dict = cython.cast(dict, document).copy()
            stored["id"] = None  # it is kept beside the compressed documents
            packed = self._pack(stored)
        if max(size, len(packed)) > _DOCUMENT_BYTES:
            raise refusal(
                document, f"is over the limit of {_DOCUMENT_BYTES >> 20} MB; split it into passages"
            )
        return packed

    @cython.cfunc
    def _log(
        self, key: bytes, keys: list, texts: list, lengths: cython.pointer[uint32]
    ) -> cython.int:
        self._token_log.add_key(key)
        for key in keys:
            self._token_log.add_key(key)
        field: uint32
        for field in range(len(texts)):
            self._token_log.start_field(field)
            text = texts[field]
            if isinstance(text, list):
                for item in text:
                    self._log_text(item)
                    self._token_log.start_item()
            elif text is not None:
                self._log_text(text)
            lengths[field] = self._token_log.length
        return 0

    @cython.cfunc
    def _log_text(self, text: Any) -> cython.int:
        exact: str = text if type(text) is str else str.__str__(text)
        if self._scans:
            self._scanner.scan(exact, self._token_log)
        else:
            for token in self._analyzer.tokens(exact):
                self._token_log.add_token(token)
        return 0

    def totals(self) -> list[int]:
        """Each field's length, summed over the documents."""
        return [self._totals[field] for field in range(len(self._fields))]

    def stem(self) -> None:
        """The part of encoding that needs the GIL throughout. No document may follow."""
        self._worker.wait()
        self._inverter.absorb(self._token_log.entries)
        self._inverter.stem(self._analyzer.stemmer())
        self._ids, self._ordinals = [], {}
        self._scanner = self._token_log = self._handed = None

    def invert(self) -> tuple[TermWriter, PostingsWriter]:
        """Comes after `stem`, and runs mostly without the GIL."""
        postings: PostingsWriter = PostingsWriter(self._fields.values(), 0, 0)
        terms: TermWriter = TermWriter(0, 0)
        self._inverter.invert(self.lengths, postings, terms, self._scratch)
        self._inverter = None
        return terms, postings


def sparse_key(token: Any) -> bytes:
    return SPARSE_PREFIX + shortened(utf8(token))
