from bm25store.native cimport uint64

cdef class Values:
    pass

cdef class Reading(Values):
    cdef readonly object database
    cdef readonly uint64 state  # the commit that it sees
    cdef readonly unsigned long thread
    cdef object _pin, _transaction, _unwritten

    cdef int begin(self) except -1
    cdef int end(self, object error) except -1
    cdef int _leave(self, object error) except -1
