"""Keeping only the hits that share no value of a key with a better one that was kept."""

from __future__ import annotations

from pyroaring import BitMap

from bm25store.schema import value_keys
from bm25store.search.metadata.key_values import KeyValues

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from bm25store.index.view import View
    from bm25store.schema.serialization import Document
    from bm25store.search.ranking import Ranking
    from bm25store.search.results.hit import Hit


def collapsed(
    view: View,
    rank: Callable[[int, BitMap | None], Ranking],
    k: int,
    within: BitMap | None,
    key: str,
    unsettled: Sequence[tuple[int, float]] = (),
) -> Ranking:
    """The best k that are kept, among `within` or else among all live documents.

    `unsettled` hits lead the others, in an order that a reranker has yet to give. The result
    then has all of those, and enough others for `collapsed_hits` to keep k whatever the order.
    """
    values = KeyValues(view, key, "collapse on")
    claims = _Claims()
    claims.admit_in_any_order([_values(view.record(n).document(), key) for n, _ in unsettled])
    kept, read = list(unsettled), unsettled
    ruled_out: set[bytes] = set()
    depth = 2 * k + 16
    while claims.kept < k:
        if read:
            ranges = [(value, value + b"\0") for value in claims.taken - ruled_out]
            passed = BitMap(number for number, _ in read) | values.within(ranges, reads_texts=False)
            within = (view.live() if within is None else within) - passed
            ruled_out |= claims.taken
        read, before = rank(depth, within), claims.kept
        for number, score in read:
            if claims.kept < k and claims.admit(_values(view.record(number).document(), key)):
                kept.append((number, score))
        if len(read) < depth:
            break
        if claims.kept == before:  # long texts are not ruled out until they are met
            depth *= 2
    return kept


def collapsed_hits(hits: list[Hit], key: str) -> list[Hit]:
    claims = _Claims()
    return [hit for hit in hits if claims.admit(_values(hit.doc, key))]


class _Claims:
    """The values that kept hits have. There is doubt only after `admit_in_any_order`."""

    def __init__(self) -> None:
        self.kept = 0  # at least
        self.taken: set[bytes] = set()
        self._in_doubt: set[bytes] = set()

    def admit(self, own: set[bytes]) -> bool:
        """Whether the next hit, which has these values, may be kept."""
        if own & self.taken:
            return False
        if own & self._in_doubt:
            self._doubt(own)
        else:
            self.kept += 1
            self.taken |= own
        return True

    def admit_in_any_order(self, hits: list[set[bytes]]) -> None:
        order_matters = any(len(own) > 1 for own in hits)
        for own in hits:
            if order_matters:
                self._doubt(own)
            else:
                self.admit(own)

    def _doubt(self, own: set[bytes]) -> None:
        # A lone value is taken either way: by this hit, or by the one that it gives way to.
        (self.taken if len(own) == 1 else self._in_doubt).update(own)


def _values(document: Document, key: str) -> set[bytes]:
    """None and NaN are no values."""
    return set(map(value_keys.encode, value_keys.values_at(document, key))) - {
        value_keys.NONE,
        value_keys.OTHER,
    }
