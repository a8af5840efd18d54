from bm25store.analysis.query_terms cimport QueryAnalyzer
from bm25store.index.view cimport View
from bm25store.search.ranking.formula cimport Formula

cdef class Searcher:
    cdef readonly Formula formula
    cdef readonly View view
    cdef readonly QueryAnalyzer analysis
    cdef public object allowed

cdef Searcher new_searcher(Formula formula, QueryAnalyzer analysis, object where)
