cpdef bytes utf8(object text)
cpdef bytes id_key(object document_id)

cdef class KeyCollector:
    cdef list _keys
    cdef set _notes
    cdef dict _prefixes  # of the paths met so far
    cdef dict _long_text_keys  # by field

    cdef int add(self, object path, object value, int depth) except -1
    cdef int add_field(self, object name, object text) except -1
    cdef list take(self)
    cdef bytes _prefix(self, object path)
