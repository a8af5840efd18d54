"""One ranking from one or more lists, which is the same however much of it is read.

The first `candidates` of each list are fused. Every other document follows by its best rank in
any list, so the first n need no list deeper than n.
"""

from __future__ import annotations

from itertools import islice, zip_longest

from bm25store.search.hybrid.fusion import fuse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap

    from bm25store.search.hybrid.fusion import Fusion
    from bm25store.search.hybrid.sources import Source
    from bm25store.search.ranking import Ranking

    Ranks = dict[str, tuple[int, float]]

_DEEPENING = 4


class JoinedRanking:
    def __init__(
        self,
        sources: dict[str, Source],
        allowed: BitMap | None,
        fusion: Fusion | None,
        candidates: int,
        depth: int,
    ) -> None:
        """`depth` is a guess at how much will be read."""
        self._sources, self._allowed = sources, allowed
        self._fusion, self._candidates = fusion, candidates
        self._matches: BitMap | None = None
        self._read(max(depth, candidates, 1))

    def best(self, k: int, among: BitMap | None = None) -> Ranking:
        """Leaving out what is not `among` these documents changes no rank and no score."""
        while True:
            wanted = (pair for pair in self._ranking if among is None or pair[0] in among)
            found = list(islice(wanted, min(k, len(self._ranking))))
            if len(found) == k or self._is_whole or len(found) == self._count(among):
                return found
            self._read(_DEEPENING * self._depth)

    def ranks(self, numbers: list[int]) -> list[Ranks]:
        """For each, its rank and score in the lists that gave it its place, and in their fusion."""
        found: dict[int, Ranks] = {number: {} for number in numbers}
        for name, listed in self._lists.items():
            for rank, (number, score) in enumerate(listed, 1):
                if number in found:
                    found[number][name] = (rank, score)
        if len(self._lists) > 1:
            for place, (number, score) in enumerate(self._ranking, 1):
                if number in found:
                    # A deeper rank is known only if a list happens to have been read that far.
                    deepest = max(self._candidates, min(found[number].values())[0])
                    ranks = {name: at for name, at in found[number].items() if at[0] <= deepest}
                    found[number] = ranks | {"fused": (place, score)}
        return list(found.values())

    def _read(self, depth: int) -> None:
        self._lists = {
            name: source.rank(depth, self._allowed) for name, source in self._sources.items()
        }
        lists = list(self._lists.values())
        self._depth, self._is_whole = depth, all(len(listed) < depth for listed in lists)
        self._ranking = lists[0] if len(lists) == 1 else self._joined(lists)

    def _joined(self, lists: list[Ranking]) -> Ranking:
        fused = fuse([listed[: self._candidates] for listed in lists], self._fusion)
        scores = dict(sorted(fused, key=lambda pair: (-pair[1], pair[0])))
        lowest = min(scores.values(), default=0.0)
        for level in zip_longest(*(listed[self._candidates :] for listed in lists)):
            for number, _ in filter(None, level):
                scores.setdefault(number, lowest)
        return list(scores.items())

    def _count(self, among: BitMap | None) -> int:
        """Knowing that nothing more is to be found saves reading every list to its end."""
        if self._matches is None:
            first, *others = (source.matching(self._allowed) for source in self._sources.values())
            self._matches = first.union(*others) if others else first
        return len(self._matches if among is None else self._matches & among)
