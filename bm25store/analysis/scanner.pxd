from bm25store.buffer cimport Buffer
from bm25store.native cimport Bytes, Numbers, Output, uint8, uint32

cdef enum:  # the roles of characters.py
    SPACE = 1, LETTER, CAPITAL, DIGIT, HAN, UNSPACED, EMOJI, JOINER, IGNORED, SEVERAL

cdef enum:  # the kinds of tokens.py
    WORD = 0, CAMEL, SUFFIXED, COMPOUND, HAN_CHARACTER, CHARACTER, PAIR

cdef enum:
    LONGEST_TOKEN = 128  # bytes
    KEPT_OF_LONG = 96

cdef struct Span:
    uint32 kind
    bint stems
    uint32 width  # the positions that it covers
    uint32 start
    uint32 end
    Bytes text  # sixteen more bytes are readable after it
    uint32 size

cdef class Sink:
    cdef int take(self, Span* span) except -1

cdef class Scanner:
    cdef Buffer _folded_memory, _origin_memory, _role_memory, _text
    cdef Numbers _folded
    cdef Numbers _origins
    cdef Output _roles  # again, a byte each, so that eight can be compared at once
    cdef bint _is_ascii  # if so, `_text` has all the folded text, and a token is a slice of it
    cdef Sink _sink

    cdef int scan(self, str text, Sink sink) except -1
    cdef uint32 _fold(self, str text) except? 0
    cdef bint _fold_ascii(self, Bytes text, size_t length) noexcept
    cdef uint32 _fold_any(self, str text) except? 0
    cdef uint32 _fold_unusual(self, uint32 code, uint32 origin, uint32 count, size_t remaining) except? 0
    cdef int _reserve(self, uint32 count, size_t extra) except -1
    cdef uint32 _compound(self, uint32 first) except? 0
    cdef uint32 _piece(self, uint32 first, uint32 last) except? 0
    cdef uint32 _unspaced_run(self, uint32 first) except? 0
    cdef int _emit(self, uint32 kind, uint32 first, uint32 last, uint32 width, bint stems) except -1

cpdef bytes shortened(bytes text)
