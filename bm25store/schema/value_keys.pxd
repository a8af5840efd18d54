cpdef bytes utf8(object text)
cpdef bytes id_key(object document_id)
cdef int collect_keys(object path, object value, list keys, dict prefixes, int depth) except -1
