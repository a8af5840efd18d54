from bm25store.analysis.tokens cimport Token

cdef class QueryTerm:
    cdef readonly Token token
    cdef readonly double weight
    cdef readonly bint strong, stop
    cdef readonly bint required          # by match="all"
    cdef readonly Py_ssize_t start, end  # of the word that it comes from, in the text
    cdef readonly list parts             # of a camelCase word: all together, they match it too
    cdef readonly list synonyms          # the texts that count as one term with it

cdef class Unit:
    cdef readonly Token token
    cdef readonly list inner
    cdef readonly Token pair
