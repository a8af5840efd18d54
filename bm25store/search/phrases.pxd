from bm25store.native cimport Words, uint32, uint64

cdef struct Slot:
    Words next      # its remaining occurrences
    Words end
    uint64 offset   # from the start of the phrase
    uint32 term     # which of the phrase's distinct terms
    int twin        # the nearest earlier slot with the same term, or -1

ctypedef Slot* Slots
