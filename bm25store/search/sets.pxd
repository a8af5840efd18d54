from bm25store.index.masks cimport Mask
from bm25store.index.postings cimport Cursor
from bm25store.index.view cimport View
from bm25store.native cimport Numbers, uint32
from bm25store.search.phrases cimport PhraseTest

cdef class Conjunction:
    cdef list _cursors
    cdef View _view
    cdef list _postings
    cdef Mask _within
    cdef uint32 part
    cdef PhraseTest _phrase
    cdef uint32 _opened, _lead_block
    cdef list _order

    cdef int next(self, Numbers out) except -1
    cdef int _open_next_part(self) except -1

cdef int remove_dead(View view, Mask mask) except -1
