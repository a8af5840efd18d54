"""Which documents a query matches, as exact set logic over bitmaps of live documents."""

from __future__ import annotations

from bm25store.search.matching.match_sets import intersection, union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap

    from bm25store.index.view import Postings, View
    from bm25store.search.ranking.formula import Weights
    from bm25store.search.ranking.phrases import PhraseTest

_UNKNOWN = 1 << 62


class Condition:
    __slots__ = ()

    def estimate(self) -> int:
        """About how many documents match. The rarest condition goes first."""
        raise NotImplementedError

    def matching(self, view: View, within: BitMap | None) -> BitMap:
        """The matches among `within`, or among all live documents."""
        raise NotImplementedError


class Has(Condition):
    """A term, in a field that `scope` gives a weight, or in any if it is None."""

    __slots__ = ("postings", "scope")

    def __init__(self, postings: Postings, scope: Weights | None) -> None:
        self.postings, self.scope = postings, scope

    def estimate(self) -> int:
        return int(self.postings.documents)

    def matching(self, view: View, within: BitMap | None) -> BitMap:
        return union(view, [self.postings], self.scope, within)


class HasPhrase(Condition):
    __slots__ = ("test",)

    def __init__(self, test: PhraseTest) -> None:
        self.test = test

    def estimate(self) -> int:
        return _UNKNOWN // 2  # dear to check, so it waits for cheaper conditions

    def matching(self, view: View, within: BitMap | None) -> BitMap:
        return intersection(view, self.test.needed, within, self.test)


class AllOf(Condition):
    __slots__ = ("children",)

    def __init__(self, children: list[Condition]) -> None:
        self.children = _flattened(children, AllOf)

    def estimate(self) -> int:
        return min((child.estimate() for child in self.children), default=_UNKNOWN)

    def matching(self, view: View, within: BitMap | None) -> BitMap:
        terms, others = _terms_and_others(self.children)
        if terms:
            within = intersection(view, terms, within)
        for child in sorted(others, key=lambda child: child.estimate()):
            if within is None or within:
                within = child.matching(view, within)
        return view.live() if within is None else within


class AnyOf(Condition):
    __slots__ = ("children",)

    def __init__(self, children: list[Condition]) -> None:
        self.children = _flattened(children, AnyOf)

    def estimate(self) -> int:
        return sum(child.estimate() for child in self.children)

    def matching(self, view: View, within: BitMap | None) -> BitMap:
        terms, others = _terms_and_others(self.children)
        found = union(view, terms, None, within) if terms or not others else None
        for child in others:
            more = child.matching(view, within)
            found = more if found is None else found | more
        assert found is not None
        return found


class Without(Condition):
    __slots__ = ("child",)

    def __init__(self, child: Condition) -> None:
        self.child = child

    def estimate(self) -> int:
        return _UNKNOWN

    def matching(self, view: View, within: BitMap | None) -> BitMap:
        return (view.live() if within is None else within) - self.child.matching(view, within)


def _flattened(children: list[Condition], kind: type[AllOf | AnyOf]) -> list[Condition]:
    flat: list[Condition] = []
    for child in children:
        if isinstance(child, AllOf | AnyOf) and (type(child) is kind or len(child.children) == 1):
            flat += child.children
        else:
            flat.append(child)
    return flat


def _terms_and_others(children: list[Condition]) -> tuple[list[Postings], list[Condition]]:
    """Unscoped terms, each once, are handled together in one compiled call."""
    terms: dict[Postings, None] = {}
    others: list[Condition] = []
    for child in children:
        if type(child) is Has and child.scope is None:
            terms[child.postings] = None
        else:
            others.append(child)
    return list(terms), others
