from bm25store.analysis.tokens cimport Token

cdef class QueryTerm:
    cdef readonly Token token
    cdef readonly double weight
    cdef readonly bint strong, stop
    cdef readonly bint required          # by match="all"
    cdef readonly Py_ssize_t start, end  # of the word that it comes from, in the text
    cdef readonly list parts             # of a camelCase word: all together, they match it too
    cdef readonly list synonyms          # the groups that count as one term with it

cdef class Unit:
    cdef readonly Token token
    cdef readonly list inner
    cdef readonly Token pair

cdef class QueryAnalyzer:
    cdef readonly object analyzer, settings
    cdef frozenset _stop_words
    cdef object _synonyms  # None if there are none

    cpdef list units(self, object text)
    cpdef list terms(self, object text, bint synonyms=*)
    cdef list terms_of(self, list units, bint synonyms)
    cpdef list words_in(self, list run)
    cdef bint is_stop_word(self, list units) except -1
    cdef int _add_units(self, list units, double weight, list terms) except -1
    cdef int _add_word(self, Unit unit, double weight, list terms) except -1
    cdef int _add_run(self, list run, list terms) except -1
