"""The best k of documents that are offered in order, so that a tie goes to the earlier."""

import cython
from cython.cimports.bm25store.search.ranking.top_heap import Scored
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Words, uint32, uint64
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import qsort


@cython.final
@cython.no_gc
@cython.freelist(4)
@cython.cclass
class TopHeap:
    """A heap with the worst on top. Offer only scores from 0 up that are above `threshold`."""

    def __init__(self, limit: uint32) -> None:
        self._memory = Buffer.__new__(Buffer)
        self.heap = cython.cast(
            cython.pointer[Scored], self._memory.extend((limit + 1) * cython.sizeof(Scored))
        )
        self.limit = limit
        self.clear(-INFINITY)

    def clear(self, threshold: cython.double) -> cython.void:
        self.count, self.threshold = 0, threshold if self.limit else INFINITY

    def offer(self, score: cython.double, number: uint32) -> cython.void:
        item: Scored = Scored(score, number)
        if self.count == self.limit:
            self._sink(item)
        else:
            place: uint32 = self.count
            self.count += 1
            while place and _is_worse(item, self.heap[(place - 1) // 2]):
                self.heap[place] = self.heap[(place - 1) // 2]
                place = (place - 1) // 2
            self.heap[place] = item
        if self.count == self.limit:
            self.threshold = self.heap[0].score

    def by_number(self) -> cython.pointer[Scored]:
        """Empty it, leaving its items at the start of the heap in the order of their numbers."""
        qsort(self.heap, self.count, cython.sizeof(Scored), _by_number)
        self.clear(-INFINITY)
        return self.heap

    def ranking(self) -> list:
        """Empty it into (number, score) pairs, best first."""
        ranking: list = [None] * self.count
        while self.count:
            self.count -= 1
            ranking[self.count] = (self.heap[0].number, self.heap[0].score)
            self._sink(self.heap[self.count])
        return ranking

    def _sink(self, item: Scored) -> cython.void:
        """Put an item in place of the worst."""
        heap: cython.pointer[Scored] = self.heap
        count: cython.size_t = self.count
        heap[count] = item  # so that a last child has a sibling
        place: cython.size_t = 0
        child: cython.size_t = 1
        while child < count:
            child += _is_worse(heap[child + 1], heap[child])
            if not _is_worse(heap[child], item):
                break
            heap[place] = heap[child]
            place, child = child, 2 * child + 1
        heap[place] = item


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_worse(left: Scored, right: Scored) -> cython.bint:
    """Scores that are not negative are in the order of their bits, which compare sooner."""
    left_bits: uint64 = cython.cast(Words, cython.address(left.score))[0]
    right_bits: uint64 = cython.cast(Words, cython.address(right.score))[0]
    return left_bits < right_bits + (left.number > right.number)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _by_number(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    first: uint32 = cython.cast(cython.pointer[Scored], left).number
    second: uint32 = cython.cast(cython.pointer[Scored], right).number
    return (first > second) - (first < second)
