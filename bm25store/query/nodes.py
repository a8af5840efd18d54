"""What a query is made of. The text in a node is analysed as plain text is."""

from __future__ import annotations

from bm25store import limits
from bm25store.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class Query:
    """The base of the nodes. They compare by value; treat them as immutable."""

    # In characters and in levels, so that a limit can be checked without a walk.
    __slots__ = ("__dict__", "depth", "size")
    size: int
    depth: int

    def _measure(self, children: tuple[Query, ...]) -> None:
        self.size = sum(child.size for child in children)
        self.depth = 1 + max((child.depth for child in children), default=0)
        if self.depth > limits.NESTING:
            raise QueryError(f"the query is nested more than {limits.NESTING} deep; flatten it")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((type(self), *vars(self).values()))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({arguments})"

    def plain_text(self) -> str:
        """The words that are looked for, as an embedder or a reranker should see them."""
        raise NotImplementedError


class Leaf(Query):
    def __init__(self, text: str, *, field: str | None = None, boost: float = 1.0) -> None:
        if not isinstance(text, str) or not (field is None or isinstance(field, str)):
            raise QueryError(f"the text and field of a {type(self).__name__} must be strings")
        self.text, self.field, self.boost = text, field, _checked_boost(boost)
        self.size, self.depth = len(text), 0

    def plain_text(self) -> str:
        return self.text


class Term(Leaf):
    """Words. Directly under `And` or `Not` all must occur; elsewhere `match` decides."""


class Prefix(Leaf):
    """Words of which the last is only begun."""


class Phrase(Leaf):
    """Words in order, or up to `slop` moves from it; swapping two neighbours takes two."""

    def __init__(
        self, text: str, slop: int = 0, *, field: str | None = None, boost: float = 1.0
    ) -> None:
        super().__init__(text, field=field, boost=boost)
        if not isinstance(slop, int) or not 0 <= slop <= limits.SLOP:
            raise QueryError(f"slop={slop!r} must be an integer from 0 to {limits.SLOP:,}")
        self.slop = slop


class Fuzzy(Leaf):
    """Words that may have up to `edits` typos each; by default, as many as their length allows."""

    def __init__(
        self, text: str, edits: int | None = None, *, field: str | None = None, boost: float = 1.0
    ) -> None:
        super().__init__(text, field=field, boost=boost)
        if edits not in (None, 0, 1, 2):
            raise QueryError(f"edits={edits!r} must be 0, 1, 2 or None")
        self.edits = edits


class And(Query):
    """Every child must match. The `optional` ones only add to the score."""

    def __init__(
        self, *children: Query | str, optional: Iterable[Query | str] = (), boost: float = 1.0
    ) -> None:
        self.children, self.optional = _nodes(children), _nodes(optional)
        self._measure(self.children + self.optional)
        self.boost = _checked_boost(boost)

    def plain_text(self) -> str:
        return _joined(self.children + self.optional)

    def only_excludes(self) -> bool:
        """Whether this is as `a b -c` is read: words side by side, and then what is ruled out."""
        if self.optional or len(self.children) < 2:
            return False
        words, *rest = self.children
        return isinstance(words, Or) and words.implicit and all(type(n) is Not for n in rest)


class Or(Query):
    """Any child may match. `implicit` children were only typed side by side: `match` decides."""

    def __init__(self, *children: Query | str, implicit: bool = False, boost: float = 1.0) -> None:
        self.children, self.implicit = _nodes(children), implicit
        self._measure(self.children)
        self.boost = _checked_boost(boost)

    def plain_text(self) -> str:
        return _joined(self.children)


class Not(Query):
    """Every document that the child does not match. It adds nothing to a score."""

    def __init__(self, child: Query | str) -> None:
        (self.child,) = _nodes([child])
        self._measure((self.child,))

    def plain_text(self) -> str:
        return ""


def _nodes(children: Iterable[Query | str] | Query) -> tuple[Query, ...]:
    children = [children] if isinstance(children, str | Query) else children
    nodes = tuple(Term(child) if isinstance(child, str) else child for child in children)
    for node in nodes:
        if not isinstance(node, Query):
            raise QueryError(
                f"a {type(node).__name__} cannot be part of a query; give nodes or strings, "
                "each as its own argument"
            )
    return nodes


def _joined(nodes: tuple[Query, ...]) -> str:
    return " ".join(filter(None, (node.plain_text() for node in nodes)))


def _checked_boost(boost: float) -> float:
    if (
        not isinstance(boost, (int, float))
        or not limits.LOWEST_WEIGHT <= boost <= limits.HIGHEST_WEIGHT
    ):
        raise QueryError(
            f"boost={boost!r} must be a number "
            f"from {limits.LOWEST_WEIGHT:g} to {limits.HIGHEST_WEIGHT:g}"
        )
    return boost
