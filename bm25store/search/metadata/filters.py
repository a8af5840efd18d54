"""A filter's matches: each comparison is a roaring bitmap, and set algebra combines them."""

from __future__ import annotations

from bm25store.errors import QueryError
from bm25store.query.filter_tree import (
    Between,
    Every,
    Some,
    Within,
    Without,
    parse_filter,
    require_key,
)
from bm25store.schema import value_keys
from bm25store.search.metadata.columns import in_ranges, is_single_valued

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap

    from bm25store.index.view import View
    from bm25store.query.filter_tree import Filter, Range, Where


def metadata_prefix(view: View, key: object, purpose: str) -> bytes:
    """Where a key's values are in the dictionary, if it is one that has them."""
    if require_key(key, purpose) in view.settings.fields:
        raise QueryError(
            f"cannot {purpose} {key!r}, which is a searchable field; copy it to a metadata key"
        )
    prefix: bytes = value_keys.path_prefix(key)
    return prefix


def matching(view: View, where: Where) -> BitMap:
    return passing(view, parse_filter(where))


def passing(view: View, node: Filter) -> BitMap:
    """Live documents. The result may be the view's own bitmap: do not change it in place."""
    if isinstance(node, Within):
        return _within(view, node.key, node.ranges)
    if isinstance(node, Without):
        return view.live() - passing(view, node.child)
    if isinstance(node, Between):
        key = node.children[0].key
        if is_single_valued(view, metadata_prefix(view, key, "filter on")):
            lows, highs = zip(*(child.ranges[0] for child in node.children), strict=True)
            return _within(view, key, [(max(lows), min(highs))])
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


def _within(view: View, key: str, ranges: list[Range]) -> BitMap:
    found: BitMap = in_ranges(view, metadata_prefix(view, key, "filter on"), ranges)
    return found
