from bm25store.support.buffer cimport Buffer
from bm25store.index.codec.postings cimport MOST_FIELDS, Skips
from bm25store.index.view cimport Parts, Postings, View
from bm25store.support.native cimport Floats, uint32

cdef class Weights:
    cdef float[MOST_FIELDS] values
    cdef readonly bint has_zero

cdef class ScoredTerm:
    cdef readonly Postings postings
    cdef readonly Weights weights
    cdef readonly object label
    cdef readonly double idf
    cdef public double weight, bonus
    cdef public bint strong, required

cdef struct Curve:
    float floor, gain, by_tf, constant, by_length

cdef class Formula:
    cdef readonly View view
    cdef readonly object scorer
    cdef readonly Weights weights
    cdef readonly double average_length
    cdef readonly bint is_constant  # every match scores 1
    cdef double[MOST_FIELDS] _exact_weights
    cdef double _floor, _gain
    cdef Curve _unit, _unit_for_ceilings
    cdef uint32 _fields
    cdef bint _saved_weights
    cdef dict _idfs  # by df

    cpdef ScoredTerm term(self, Postings postings, object label, Weights weights)
    cdef double _idf(self, object df) except? -1
    cdef Curve curve(self, ScoredTerm term) noexcept
    cdef Curve ceiling_curve(self, ScoredTerm term) noexcept
    cdef Floats lengths(self, Parts part, uint32 start, uint32 count, Buffer spill, Buffer out) except NULL nogil

cdef float ceiling(Curve* curve, Skips first, Skips end) noexcept nogil
