from bm25store.index.masks cimport Mask
from bm25store.search.phrases cimport PhraseTest
from bm25store.search.scoring cimport Formula
from bm25store.native cimport uint32

cdef list top_k(Formula formula, list terms, uint32 k, Mask allowed, PhraseTest phrase, bint any_term)
cpdef list scores_of(Formula formula, list terms, list numbers)
