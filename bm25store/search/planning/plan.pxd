from bm25store.analysis.query_terms cimport QueryAnalyzer
from bm25store.index.view cimport Postings, View
from bm25store.search.results.highlights cimport Highlighter
from bm25store.search.ranking.phrases cimport PhraseTest
from bm25store.search.ranking.formula cimport Formula, ScoredTerm, Weights

cdef class Group:
    cdef list clauses
    cdef bint every

cdef class Plan:
    cdef readonly Formula formula
    cdef readonly View view
    cdef readonly list words
    cdef readonly dict terms  # by label and field
    cdef readonly Highlighter highlighter
    cdef readonly bint requires
    cdef readonly object phrase  # only if it `requires` its terms
    cdef public object condition
    cdef dict _in_phrases  # postings by key; None until there is a phrase

    cpdef Postings postings(self, bytes key)
    cpdef Weights weights(self, object field)
    cpdef PhraseTest phrase_test(self, list spelling, object slop, object field, PhraseTest alternative)
    cdef Postings _for_phrase(self, bytes key)
    cpdef ScoredTerm score(self, object label, Postings postings, double weight, object field)
    cdef int match_any(self, list clauses) except -1
    cdef int match_all(self, list clauses) except -1
    cdef bint _require_phrase(self, PhraseTest test) except -1
    cpdef list rank(self, object k, object within)

cdef Plan new_plan(Formula formula, QueryAnalyzer analysis)
cdef object combined(list clauses, bint every)
cpdef object condition_of(object clause)
