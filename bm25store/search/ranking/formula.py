"""The scorers' common formula (scorers.py), fitted to a view and bounded over blocks."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.postings import Cursor, Skips
from cython.cimports.bm25store.index.view import Parts, Postings, View
from cython.cimports.bm25store.search.ranking.formula import Curve
from cython.cimports.bm25store.storage.stream import view as bytes_at
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Bytes, Floats, Loose32, uint32, uint64

from bm25store.search.ranking.scorers import field_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.search.ranking.scorers import Scorer

# Lifts a ceiling clear of rounding.
_PADDING = cython.declare(cython.float, 1.00001)
_MOST_IDFS = cython.declare(cython.Py_ssize_t, 4096)


@cython.final
@cython.cclass
class Weights:
    """A weight for each field. A term does not count where its field weighs 0."""

    def __init__(self, weights: list) -> None:
        field: uint32
        for field in range(len(weights)):
            self.values[field] = weights[field]
            self.has_zero |= self.values[field] == 0

    def only(self, field: uint32) -> Weights:
        scoped: Weights = Weights.__new__(Weights)
        scoped.values[field], scoped.has_zero = self.values[field], True
        return scoped


@cython.final
@cython.no_gc
@cython.freelist(64)
@cython.cclass
class ScoredTerm:
    """A term of a query, which adds `bonus` to whatever the formula gives where it occurs."""

    if TYPE_CHECKING:
        label: bytes | str | None


@cython.final
@cython.cclass
class Formula:
    """A scorer, fixed to one view's statistics."""

    def __init__(self, view: View, scorer: Scorer) -> None:
        weights: list = field_weights(scorer, view.settings.fields)
        self._idfs = {}
        self.view, self.scorer, self.weights = view, scorer, Weights(weights)
        self.average_length = view.average_length(weights)
        self._floor, self._gain, by_tf, constant, by_length = scorer.curve(self.average_length)
        self._unit = Curve(0, 0, by_tf, constant, by_length)
        self.is_constant = not self._floor and not self._gain

        # Blocks record their extremes under the saved weights. Under others, tf grows by at
        # most the highest ratio, and a length shrinks by at most the lowest.
        highest: cython.double = 0
        lowest: cython.double = 1e30
        for saved in view.settings.fields.values():
            self._exact_weights[self._fields] = weights[self._fields]
            ratio: cython.double = self._exact_weights[self._fields] / cython.cast(
                cython.double, saved
            )
            highest, lowest = max(highest, ratio), min(lowest, ratio)
            self._fields += 1
        self._saved_weights = highest == 1 and lowest == 1
        self._unit_for_ceilings = self._unit
        if highest:
            # Merged lists are weighted already, so for them tf does not shrink.
            self._unit_for_ceilings.constant /= max(highest, 1)
            self._unit_for_ceilings.by_length *= lowest / highest

    def term(self, postings: Postings, label: Any, weights: Weights) -> ScoredTerm:
        term: ScoredTerm = ScoredTerm.__new__(ScoredTerm)
        term.postings, term.label, term.weights = postings, label, weights
        if postings.documents:
            term.idf = self._idf(postings.documents)
        return term

    def _idf(self, df: Any) -> cython.double:
        idf = self._idfs.get(df)
        if idf is None:
            idf = self.scorer.idf(df, self.view.documents)
            if len(self._idfs) < _MOST_IDFS:
                self._idfs[df] = idf
        return idf

    def highest_score(self, term: ScoredTerm) -> float:
        """What the term approaches as tf grows."""
        return term.weight * term.idf * (self._floor + self._gain)

    def curve(self, term: ScoredTerm) -> Curve:
        curve: Curve = self._unit
        curve.floor = term.weight * term.idf * self._floor + term.bonus
        curve.gain = term.weight * term.idf * self._gain
        return curve

    def ceiling_curve(self, term: ScoredTerm) -> Curve:
        curve: Curve = self.curve(term)
        curve.constant = self._unit_for_ceilings.constant
        curve.by_length = self._unit_for_ceilings.by_length
        return curve

    def lengths(
        self, part: Parts, start: uint32, count: uint32, spill: Buffer, out: Buffer
    ) -> Floats:
        """The weighted lengths of some documents in a row."""
        if self._saved_weights:
            return cython.cast(Floats, bytes_at(part.lengths, 4 * start, 4 * count, spill))
        row: uint64 = part.field_lengths.size // part.documents
        width: uint32 = row // self._fields
        low_bits: uint32 = 0xFFFF if width == 2 else ~cython.cast(uint32, 0)
        stored: Bytes = bytes_at(part.field_lengths, start * row, count * row, spill)
        lengths: Floats = cython.cast(Floats, out.reserve(4 * count))
        index: uint32
        field: uint32
        for index in range(count):
            length: cython.double = 0
            for field in range(self._fields):
                length += self._exact_weights[field] * (
                    cython.cast(Loose32, stored).value & low_bits
                )
                stored += width
            lengths[index] = length
        return lengths

    def counts(self, terms: list, number: uint32) -> tuple[float, list[float]]:
        """One document's length, and its tf for each term."""
        index: uint32 = self.view.part_of(number)
        ordinal: uint32 = number - self.view.parts[index].base
        spill: Buffer = Buffer()
        out: Buffer = Buffer()
        length: cython.float = self.lengths(self.view.parts + index, ordinal, 1, spill, out)[0]
        cursor: Cursor = Cursor()
        frequencies: list = []
        term: ScoredTerm
        for term in terms:
            cursor.open(term.postings.lists + index)
            frequencies.append(cursor.frequency(term.weights.values) if cursor.find(ordinal) else 0)
        return length, frequencies


def ceiling(curve: cython.pointer[Curve], first: Skips, end: Skips) -> cython.float:
    """No posting in these blocks scores more."""
    lowest: cython.float = 1e30
    while first < end:
        lowest = min(lowest, curve.constant * first.inverse_tf + curve.by_length * first.ratio)
        first += 1
    if not curve.gain:
        return curve.floor * _PADDING
    return (curve.floor + curve.gain / (curve.by_tf + lowest)) * _PADDING
