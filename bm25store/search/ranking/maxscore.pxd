from bm25store.index.codec.bitsets cimport Bitset
from bm25store.search.ranking.phrases cimport PhraseTest
from bm25store.search.ranking.formula cimport Formula
from bm25store.support.native cimport uint32

cdef list top_k(Formula formula, list terms, uint32 k, Bitset allowed, PhraseTest phrase, bint any_term)
cpdef list scores_of(Formula formula, list terms, list numbers)
