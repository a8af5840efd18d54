from bm25store.analysis.tokens cimport Token

cdef class Unit:
    cdef readonly Token token
    cdef readonly list inner
    cdef readonly Token pair

cdef class Splitter:
    cdef readonly object analyzer

    cpdef list units(self, object text)
    cpdef list words_in(self, list run)

cdef bytes joined(list units)
