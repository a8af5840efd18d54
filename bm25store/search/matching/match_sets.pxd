from bm25store.index.codec.bitsets cimport Bitset
from bm25store.index.codec.postings cimport Cursor
from bm25store.index.view cimport View
from bm25store.support.native cimport Numbers, uint32
from bm25store.search.ranking.phrases cimport PhraseTest

cdef class Conjunction:
    cdef list _cursors
    cdef View _view
    cdef list _postings
    cdef Bitset _within
    cdef uint32 part
    cdef PhraseTest _phrase
    cdef uint32 _opened, _lead_block
    cdef list _order

    cdef int next(self, Numbers out) except -1
    cdef int _open_next_part(self) except -1

cdef int remove_dead(View view, Bitset bitset) except -1
