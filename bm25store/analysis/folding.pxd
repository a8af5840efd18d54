from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Bytes, Numbers, Output, uint32

cdef enum:  # the roles of characters.py
    SPACE = 1, LETTER, CAPITAL, DIGIT, HAN, UNSPACED, EMOJI, JOINER, IGNORED, SEVERAL

cdef enum:
    ROLE_SHIFT = 24
    CODE = 0x1FFFFF
    PADDING = 16  # readable bytes after `roles`, `ascii` and any token

cdef class FoldedText:
    cdef Numbers characters
    cdef Numbers origins  # each one's index in the text
    cdef Output roles     # again, a byte each, so that eight can be compared at once
    cdef Output ascii     # the folded text, if it `is_ascii`
    cdef bint is_ascii
    cdef Buffer _character_memory, _origin_memory, _role_memory, _ascii_memory

    cdef uint32 fold(self, str text) except? 0
    cdef bint _fold_ascii(self, Bytes text, size_t length) noexcept
    cdef uint32 _fold_any(self, str text) except? 0
    cdef uint32 _fold_unusual(self, uint32 code, uint32 origin, uint32 count, size_t remaining) except? 0
    cdef int _reserve(self, uint32 count, size_t extra) except -1
