from bm25store.index.postings cimport Lists
from bm25store.native cimport Floats, uint32
from bm25store.search.scoring cimport Curve

cdef struct Lane:  # one term's progress through a segment
    Lists lists
    void* cursor
    Floats weights
    Curve curve
    Curve ceiling_curve
    bint strong
    uint32 documents      # live, in the whole view
    uint32 next           # none of its remaining postings comes earlier
    float ceiling         # in this window
    uint32 bounded        # the block that `block_ceiling` is for
    float block_ceiling
    uint32 decoded        # the sparse block that `frequencies` and `at` are for
    uint32 at
    float[136] frequencies

ctypedef Lane* Lanes
