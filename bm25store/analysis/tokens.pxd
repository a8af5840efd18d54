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

cpdef bytes form_key(bytes form, bytes stem)
cpdef bytes width_key(bytes key, Py_ssize_t width)
