"""A filter's matches: each comparison is a roaring bitmap, and set algebra combines them."""

from __future__ import annotations

from bm25store.query.filter_tree import (
    Between,
    Every,
    Some,
    Within,
    Without,
    parse_filter,
)
from bm25store.search.metadata.key_values import KeyValues

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap

    from bm25store.index.view import View
    from bm25store.query.filter_tree import Filter, Where


def matching(view: View, where: Where) -> BitMap:
    return passing(view, parse_filter(where))


def passing(view: View, node: Filter) -> BitMap:
    """Live documents. The result may be the view's own bitmap: do not change it in place."""
    if isinstance(node, Within):
        return KeyValues(view, node.key, "filter on").within(node.ranges)
    if isinstance(node, Without):
        return view.live() - passing(view, node.child)
    if isinstance(node, Between):
        values = KeyValues(view, node.children[0].key, "filter on")
        if values.is_single_valued():
            lows, highs = zip(*(child.ranges[0] for child in node.children), strict=True)
            return values.within([(max(lows), min(highs))])
    if isinstance(node, Some):
        from pyroaring import BitMap

        joined = BitMap()
        for child in node.children:
            joined |= passing(view, child)
        return joined
    assert isinstance(node, Every)
    common = None
    for child in node.children:
        common = passing(view, child) if common is None else common & passing(view, child)
    return view.live() if common is None else common
