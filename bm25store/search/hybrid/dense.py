"""Exact cosine search, streamed from the file a chunk at a time."""

from __future__ import annotations

from bm25store.extras import needs_extra
from bm25store.storage.keys import CHUNK_BYTES

with needs_extra("vectors"):
    import numpy as np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Iterator

    from numpy.typing import NDArray
    from pyroaring import BitMap

    from bm25store.index.pack import Pack
    from bm25store.index.view import View
    from bm25store.search.ranking import Ranking
    from bm25store.storage.stream import Stream
    from bm25store.support.cache import Cache

    Floats = NDArray[np.float32]
    Numbers = NDArray[np.uint32]

# More than single precision can be wrong by, over the most dimensions allowed.
_ROUNDING = 1e-4
# Below this share of a pack, the allowed rows are copied out instead of all being read.
_SPARSE = 0.25
_GATHER_BYTES = 1 << 20


def nearest(view: View, query: array[float], k: int, allowed: BitMap) -> Ranking:
    """`query` is a row as vector_input.py makes it.

    A matrix product may round a row differently at each place in the file. So it only picks
    the candidates, which are then scored one by one in double precision.
    """
    exact = np.array(query, dtype=np.float64)
    exact[-1] = 0  # so that a row's inverse norm adds nothing
    exact /= np.linalg.norm(exact) or 1
    unit = exact.astype(np.float32)
    ranking: Ranking = []
    for pack, cache, numbers, slots in _by_pack(view, allowed) if k else ():
        if len(slots) > k:
            if len(slots) < _SPARSE * pack.slots:
                rough = _gathered(pack.vectors, slots, unit)
            else:
                rough = _scanned(pack.vectors, cache, unit)[slots]
            chosen = rough >= np.partition(rough, -k)[-k] - _ROUNDING
            numbers, slots = numbers[chosen], slots[chosen]
        scores = _gathered(pack.vectors, slots, exact)
        best = np.argsort(-scores, kind="stable")[:k]
        ranking += zip(numbers[best].tolist(), scores[best].tolist(), strict=True)
        ranking.sort(key=lambda pair: -pair[1])
        del ranking[k:]
    return ranking


def _by_pack(view: View, allowed: BitMap) -> Iterator[tuple[Pack, Cache, Numbers, Numbers]]:
    """Each pack that has any of these documents, with their numbers and their slots."""
    for index, bitmap in view.by_segment(allowed):
        segment, first = view.segments[index], 0
        ordinals = np.frombuffer(bitmap.to_array(), dtype=np.uint32)
        for number, info in enumerate(segment.info.packs):
            start, end = ordinals.searchsorted(np.array([first, first + info.held], np.uint32))
            if start < end:
                here = ordinals[start:end]
                slots = here - np.uint32(first)
                if segment.slots.size:
                    slots = np.frombuffer(segment.slots.rows(here.tobytes(), 4), np.uint32)
                yield segment.pack(number), segment.cache, here + view.bases[index], slots
            first += info.held


def _scanned(stream: Stream, cache: Cache, unit: Floats) -> Floats:
    matrix: _Matrix | None = cache.entries.get(stream)
    if matrix is None:
        matrix = _Matrix(stream, len(unit))
        cache.put(stream, matrix, matrix.own_bytes)
    return matrix.cosines(unit)


class _Matrix:
    """A pack's rows: views of those that lie within a chunk. The others are copied for each query.

    The views point into a map, and hold for as long as the stream does.
    """

    def __init__(self, stream: Stream, width: int) -> None:
        self._stream = stream
        row_bytes = 4 * width
        offsets = np.arange(0, stream.size, row_bytes)
        chunks = offsets // CHUNK_BYTES
        crosses = chunks != (offsets + row_bytes - 1) // CHUNK_BYTES
        _, firsts, counts = np.unique(chunks[~crosses], return_index=True, return_counts=True)
        places = zip(offsets[~crosses][firsts].tolist(), (counts * row_bytes).tolist(), strict=True)
        self._blocks = [
            np.frombuffer(stream.borrow(*place), np.float32).reshape(-1, width) for place in places
        ]
        self._inverse_norms = np.concatenate([block[:, -1] for block in self._blocks])
        self._whole, self._crossing = ~crosses, np.flatnonzero(crosses).astype(np.uint32)
        self.own_bytes = 5 * len(offsets) + 700 * len(self._blocks)

    def cosines(self, unit: Floats) -> Floats:
        products = np.concatenate([block.dot(unit) for block in self._blocks])
        cosines = np.empty(len(self._whole), np.float32)
        cosines[self._whole] = products * self._inverse_norms
        if len(self._crossing):
            cosines[self._crossing] = _gathered(self._stream, self._crossing, unit)
        return cosines


def _gathered(stream: Stream, ordinals: Numbers, unit: Floats | NDArray[np.float64]) -> Floats:
    """Cosines in the precision of `unit`."""
    row_bytes = 4 * len(unit)
    step = max(_GATHER_BYTES // row_bytes, 1)
    pieces = []
    for first in range(0, len(ordinals), step):
        data = stream.rows(ordinals[first : first + step].tobytes(), row_bytes)
        rows = np.frombuffer(data, np.float32).reshape(-1, len(unit))
        if unit.dtype == np.float32:
            pieces.append(rows @ unit * rows[:, -1])
        else:
            norms = np.sqrt(np.square(rows[:, :-1], dtype=np.float64).sum(axis=1))
            pieces.append((rows * unit).sum(axis=1) / np.where(norms, norms, 1))
    return np.concatenate(pieces)
