from bm25store.analysis.queries cimport QueryAnalyzer

cdef class Marks:
    # Each item comes with the only field that it applies to, or None.
    cdef public list keys
    cdef public list words     # forms or stems
    cdef public list prefixes  # of keys, or of forms after the same first byte
    cdef public list phrases   # spellings, with their slops
    cdef readonly QueryAnalyzer analysis
    cdef dict _finders

    cpdef list find(self, object text, object field)

cdef Marks new_marks(QueryAnalyzer analysis)
