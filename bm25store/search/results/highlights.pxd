from bm25store.analysis.query_terms cimport QueryAnalyzer

cdef class Highlighter:
    # Each item comes with the only field that it applies to, or None.
    cdef public list keys
    cdef public list words     # forms or stems
    cdef public list prefixes  # of keys, or of forms after the same first byte
    cdef public list phrases   # spellings, with their slops
    cdef readonly QueryAnalyzer analysis
    cdef dict _finders

    cpdef list find(self, object text, object field)

cdef Highlighter new_highlighter(QueryAnalyzer analysis)
