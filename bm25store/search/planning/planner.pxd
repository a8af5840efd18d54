from bm25store.analysis.query_terms cimport QueryAnalyzer, QueryTerm
from bm25store.search.planning.plan cimport Plan
from bm25store.search.ranking.formula cimport ScoredTerm

cdef class Planner:
    cdef readonly Plan plan
    cdef readonly QueryAnalyzer analysis
    cdef readonly object match
    cdef bint _prefix, _fuzzy
    cdef bint _scoring      # false under a Not
    cdef object _last_leaf  # the one to complete, or None
    cdef object _stand_ins  # None until a word needs them

    cdef int _begin(self, Plan plan, object match, bint prefix, bint fuzzy) except -1
    cdef int add(self, object query) except -1
    cpdef object read(self, object query)
    cpdef object visit(self, object node, double boost, object match)
    cdef object _side_by_side(self, object nodes, double boost, bint alone)
    cdef bint _only_stop_words(self, object node) except -1
    cdef object _leaf(self, object node, double boost, object match)
    cdef list _in_order(self, list words)
    cdef object _phrase(self, object text, object slop, object field, double boost)
    cdef object _words(self, object text, list words, object field, double boost, object match, bint completing, object edits)
    cdef object _word(self, QueryTerm word, object field, double boost, Py_ssize_t end, object edits, bint marked)
    cdef object _with_tiers(self, ScoredTerm exact, list tiers, double weight, object field)
    cdef object _usual_edits(self)
    cdef object stand_ins(self)

cdef Planner new_planner(Plan plan, object match, bint prefix, bint fuzzy)
