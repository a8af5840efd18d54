cdef class SharedLocks:
    cdef object _descriptor, _path, _turn, _lingering, _process
    cdef dict _counts

    cpdef int take(self, object byte) except -1
    cpdef int release(self, object byte) except -1
    cpdef int linger(self, object byte) except -1
    cpdef bint is_ours(self) except -1
    cdef bint _try(self, object byte) except -1
