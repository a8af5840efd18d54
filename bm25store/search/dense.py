"""Exact cosine search, streamed from the file a chunk at a time."""

from __future__ import annotations

from bm25store.extras import needs_extra
from bm25store.index import streams
from bm25store.storage.keys import CHUNK_BYTES

with needs_extra("vectors"):
    import numpy as np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from numpy.typing import NDArray
    from pyroaring import BitMap

    from bm25store.index.view import View
    from bm25store.search.searcher import Ranking
    from bm25store.storage.stream import Stream

    Floats = NDArray[np.float32]
    Numbers = NDArray[np.uint32]

# More than single precision can be wrong by, over the most dimensions allowed.
_ROUNDING = 1e-4
# Below this share of a segment, the allowed rows are copied out instead of all being read.
_SPARSE = 0.25
_GATHER_BYTES = 1 << 20


def nearest(view: View, query: array[float], k: int, allowed: BitMap) -> Ranking:
    """`query` is a row as vectors.py makes it.

    A matrix product may round a row differently at each place in the file. So it only picks
    the candidates, which are then scored one by one in double precision.
    """
    exact = np.array(query, dtype=np.float64)
    exact[-1] = 0  # so that a row's inverse norm adds nothing
    exact /= np.linalg.norm(exact) or 1
    unit = exact.astype(np.float32)
    ranking: Ranking = []
    for index, bitmap in view.by_segment(allowed) if k else ():
        segment = view.segments[index]
        stream = segment.streams[streams.VECTORS]
        ordinals = np.frombuffer(bitmap.to_array(), dtype=np.uint32)
        if len(ordinals) > k:
            sparse = len(ordinals) < _SPARSE * segment.documents
            rough = (
                _gathered(stream, ordinals, unit) if sparse else _scanned(stream, unit)[ordinals]
            )
            ordinals = ordinals[rough >= np.partition(rough, -k)[-k] - _ROUNDING]
        scores = _gathered(stream, ordinals, exact)
        best = np.argsort(-scores, kind="stable")[:k]
        ranking += zip(
            (ordinals[best] + view.bases[index]).tolist(), scores[best].tolist(), strict=True
        )
        ranking.sort(key=lambda pair: -pair[1])
        del ranking[k:]
    return ranking


def _scanned(stream: Stream, unit: Floats) -> Floats:
    row_bytes = unit.nbytes
    count = stream.size // row_bytes
    products, inverse_norms = np.empty(count, np.float32), np.empty(count, np.float32)
    row = 0
    while row < count:
        offset = row * row_bytes
        whole = min((CHUNK_BYTES - offset % CHUNK_BYTES) // row_bytes, count - row)
        data = stream.borrow(offset, whole * row_bytes) if whole else stream.read(offset, row_bytes)
        rows = np.frombuffer(data, np.float32).reshape(-1, len(unit))
        end = row + len(rows)
        np.dot(rows, unit, out=products[row:end])
        inverse_norms[row:end] = rows[:, -1]
        row = end
    return products * inverse_norms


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
