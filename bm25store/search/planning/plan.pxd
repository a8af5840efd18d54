from bm25store.analysis.query_terms cimport QueryAnalyzer
from bm25store.index.view cimport Postings, View
from bm25store.search.results.highlights cimport Highlighter
from bm25store.search.ranking.phrases cimport PhraseTest
from bm25store.search.ranking.formula cimport Formula, ScoredTerm, Weights

cdef class Plan:
    cdef readonly Formula formula
    cdef readonly View view
    cdef readonly dict terms  # by label and field
    cdef readonly Highlighter highlighter
    cdef public bint requires
    cdef public object phrase  # only if it `requires` its terms
    cdef public object condition
    cdef dict _postings

    cdef bint add_plain(self, list words, object match) except -1
    cpdef list spellings(self, list units, object slop)
    cpdef PhraseTest phrase_test(self, list spelling, object slop, object field, PhraseTest alternative)
    cpdef Postings postings(self, bytes key)
    cpdef ScoredTerm score(self, object label, Postings postings, double weight, object field)
    cpdef Weights weights(self, object field)
    cpdef list rank(self, object k, object within)

cdef Plan new_plan(Formula formula, QueryAnalyzer analysis)
