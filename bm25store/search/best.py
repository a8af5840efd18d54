"""The best k of documents that are offered in order, so that a tie goes to the earlier."""

import cython
from cython.cimports.bm25store.buffer import Buffer
from cython.cimports.bm25store.native import uint32
from cython.cimports.bm25store.search.best import Scored
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import qsort


@cython.final
@cython.no_gc
@cython.freelist(4)
@cython.cclass
class Best:
    """A heap with the worst on top. Offer only what scores above `threshold`."""

    def __init__(self, limit: uint32) -> None:
        self._memory = Buffer.__new__(Buffer)
        self.heap = cython.cast(
            cython.pointer[Scored], self._memory.extend(limit * cython.sizeof(Scored))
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
        place: uint32 = 0
        while 2 * place + 1 < self.count:
            child: uint32 = 2 * place + 1
            child += child + 1 < self.count and _is_worse(heap[child + 1], heap[child])
            if _is_worse(item, heap[child]):
                break
            heap[place] = heap[child]
            place = child
        heap[place] = item


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_worse(left: Scored, right: Scored) -> cython.bint:
    return (left.score < right.score) | ((left.score == right.score) & (left.number > right.number))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _by_number(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    first: uint32 = cython.cast(cython.pointer[Scored], left).number
    second: uint32 = cython.cast(cython.pointer[Scored], right).number
    return (first > second) - (first < second)
