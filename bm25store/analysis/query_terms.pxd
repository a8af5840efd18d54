from bm25store.analysis.tokens cimport Token
from bm25store.analysis.units cimport Splitter, Unit

cdef class QueryTerm:
    cdef readonly Token token
    cdef readonly double weight
    cdef readonly bint strong, stop
    cdef readonly bint required          # by match="all"
    cdef readonly Py_ssize_t start, end  # of the word that it comes from, in the text
    cdef readonly list parts             # of a camelCase word: all together, they match it too
    cdef readonly list synonyms          # the groups that count as one term with it

cdef class QueryAnalyzer(Splitter):
    cdef readonly object settings
    cdef frozenset _stop_words
    cdef object _synonyms  # None if there are none

    cpdef list terms(self, object text, bint synonyms=*)
    cdef list terms_of(self, list units, bint synonyms)
    cdef bint is_stop_word(self, list units) except -1
    cdef int _add_units(self, list units, double weight, list terms) except -1
    cdef int _add_word(self, Unit unit, double weight, list terms) except -1
    cdef int _add_run(self, list run, list terms) except -1
