from bm25store.index.codec.term_dictionary cimport TermCursor
from bm25store.index.view cimport View
from bm25store.support.native cimport uint32

cdef int seek(TermCursor cursor, View view, uint32 part, bytes key) except -1
cdef bint is_annotated(TermCursor cursor) noexcept
cdef bint is_word(TermCursor cursor) noexcept
