from bm25store.analysis.folding cimport FoldedText
from bm25store.support.buffer cimport Buffer
from bm25store.support.native cimport Bytes, Numbers, uint32

cdef enum:  # the kinds of tokens.py
    WORD = 0, CAMEL, SUFFIXED, COMPOUND, HAN_CHARACTER, CHARACTER, PAIR

cdef enum:  # a bit for each kind that takes a position
    POSITIONED = 1 << WORD | 1 << HAN_CHARACTER | 1 << CHARACTER

cdef enum:
    LONGEST_TOKEN = 128  # bytes
    KEPT_OF_LONG = 96

cdef struct Span:
    uint32 kind
    bint stems
    uint32 width  # the positions that it covers
    uint32 start
    uint32 end
    Bytes text  # PADDING more bytes are readable after it
    uint32 size

cdef class Sink:
    cdef int take(self, Span* span) except -1

cdef class Scanner:
    cdef FoldedText _source
    cdef Numbers _folded  # its characters
    cdef Buffer _encoded
    cdef Sink _sink

    cdef int scan(self, str text, Sink sink) except -1
    cdef uint32 _compound(self, uint32 first) except? 0
    cdef uint32 _piece(self, uint32 first, uint32 last) except? 0
    cdef uint32 _unspaced_run(self, uint32 first) except? 0
    cdef int _emit(self, uint32 kind, uint32 first, uint32 last, uint32 width, bint stems) except -1

cpdef bytes shortened(bytes text)
