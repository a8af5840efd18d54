cpdef object unpack(object data)
cpdef dict unpack_document(bytes data, bytes row)
