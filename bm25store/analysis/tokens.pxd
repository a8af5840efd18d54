from bm25store.support.native cimport Bytes, uint32, uint64

cdef enum:  # the first byte of a key in a segment's dictionary
    COMPOUNDS = 0x63  # c
    FORMS = 0x66      # f
    SPARSE = 0x73     # s
    TERMS = 0x74      # t
    VALUES = 0x76     # v

cdef class Token:
    cdef readonly int kind
    cdef readonly bint stems
    cdef readonly bytes form, key
    cdef readonly Py_ssize_t start, end, position, width

cdef class Choice:
    cdef uint64[256] _seconds  # by first byte: a bit for each second byte, modulo 64

    cdef int allow(self, bytes start) except -1
    cdef bint may_accept(self, Bytes text, uint32 size) noexcept
    cpdef bint accepts(self, bytes form, bytes key) except -1

cpdef bytes form_key(bytes form, bytes stem)
cpdef bytes width_key(bytes key, Py_ssize_t width)
