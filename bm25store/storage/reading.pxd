from bm25store.storage.platform.locks cimport SharedLocks
from bm25store.storage.btree.tree cimport Tree

cdef class Values:
    cdef readonly Tree tree

cdef class Reading(Values):
    cdef readonly object file
    cdef readonly unsigned long thread
    cdef object _database, _pin, _unwritten, _held
    cdef SharedLocks _shared

    cdef int begin(self) except -1
    cdef bint _enter(self, object file) except -1
    cdef int end(self, object error) except -1
    cpdef bint hold(self, object lock) except -1
    cdef int _let_go(self) except -1
