"""Search-box syntax. Whatever is not well-formed syntax is text, so parsing cannot fail.

query    = either ...                 side by side: `match` decides, and + or - override it
either   = both (OR both) ...
both     = clause ((AND | NOT) clause) ...
clause   = [NOT] [+ | -] [field:] ( "phrase"[~slop] | word[* | ~[edits]] | (query) ) [^boost]
"""

from __future__ import annotations

import re

from bm25store import limits
from bm25store.errors import QueryError
from bm25store.query.nodes import And, Fuzzy, Leaf, Not, Or, Phrase, Prefix, Query, Term

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# An option, as in `ls -l` or `kill -9`: one digit or Latin, Greek or Cyrillic letter, which is not
# the start of e-mail, c++, c#, a prefix, a fuzzy word or a field's name.
_OPTION = r"""
    -[0-9A-Za-z\u00c0-\u052f][\u0300-\u036f]*+
    (?! [-./@:\\'’]?\w | \+\+ | [\#*~] | :["“(] )
"""
_BOOST = r"(?:\^(?P<boost>[0-9]{1,6}(?:\.[0-9]{1,6})?))?"
_LEXEME = re.compile(
    rf"""
    (?P<close>\)) {_BOOST.replace("boost", "group_boost")}
    | (?:(?<![^\s(])(?!{_OPTION})(?P<sign>[+-])(?=[\w"“(]))?
      (?:(?P<field>[^\W\d][\w.-]{{0,63}}):(?=[\w"“(]))?
      (?: (?P<open>\()
        | ["“](?P<phrase>[^"“”]*)["”](?:~(?P<slop>[0-9]{{1,9}}))? {_BOOST}
        | (?P<word>[^\s()"“]+) )
    """,
    re.VERBOSE,
)
_WORD = re.compile(rf"(?P<text>.*?[^*~^])(?:(?P<star>\*)|(?P<tilde>~)(?P<edits>[012])?)?{_BOOST}")
_OPERATORS = ("AND", "OR", "NOT")
_DEEPEST = 9  # brackets; each may make six levels of nodes

Lexeme = re.Match[str]
Clause = tuple[str | None, Query]  # with its sign


def parse(text: str) -> Query:
    """Read what someone typed in a search box."""
    if not isinstance(text, str):
        raise QueryError(f"parse takes a string, not a {type(text).__name__}")
    if len(text) > limits.QUERY_CHARACTERS:
        return Term(text)  # for `search` to refuse
    lexemes = list(_LEXEME.finditer(text))
    if "(" in text or ")" in text:
        lexemes = _balanced(lexemes)
    if len(lexemes) == 1 and not lexemes[0]["sign"]:
        return _leaf(lexemes[0], lexemes[0]["field"])
    return _Parser(lexemes).query(None)


def _balanced(lexemes: list[Lexeme]) -> list[Lexeme]:
    """Without the brackets that have no partner or lie too deep."""
    opened: list[int] = []
    paired: set[int] = set()
    for index, lexeme in enumerate(lexemes):
        if lexeme["open"]:
            opened.append(index)
        elif lexeme["close"] and opened:
            first = opened.pop()
            if len(opened) < _DEEPEST:
                paired.update((first, index))
    return [
        lexeme
        for index, lexeme in enumerate(lexemes)
        if index in paired or not (lexeme["open"] or lexeme["close"])
    ]


class _Parser:
    def __init__(self, lexemes: list[Lexeme]) -> None:
        self._rest = lexemes[::-1]

    def query(self, field: str | None) -> Query:
        required: list[Query] = []
        excluded: list[Query] = []
        optional: list[Query] = []
        while self._rest and not self._rest[-1]["close"]:
            sign, node = self._either(field)
            (optional if sign is None else required if sign == "+" else excluded).append(node)
        optional = _joining_words(optional)
        nots = map(Not, excluded)
        if required or (excluded and not optional):
            return _requiring(*required, *nots, optional=optional)
        if len(optional) == 1 and not excluded:
            return optional[0]
        return (
            And(Or(*optional, implicit=True), *nots) if excluded else Or(*optional, implicit=True)
        )

    def _either(self, field: str | None) -> Clause:
        clauses = [self._both(field)]
        while self._take("OR"):
            clauses.append(self._both(field))
        return clauses[0] if len(clauses) == 1 else (None, Or(*map(_unsigned, clauses)))

    def _both(self, field: str | None) -> Clause:
        clauses = [self._clause(field)]
        while self._take("AND") or (self._is_operator("NOT") and self._followed_by_operator()):
            clauses.append(self._clause(field))
        return clauses[0] if len(clauses) == 1 else (None, _requiring(*map(_unsigned, clauses)))

    def _followed_by_operator(self) -> bool:
        """`a NOT b OR c` binds tightly; a trailing `NOT b` applies to all before it, as -b does."""
        return len(self._rest) > 3 and self._rest[-3][0] in ("AND", "OR")

    def _clause(self, field: str | None) -> Clause:
        negated = False
        while self._take("NOT"):
            negated = not negated
        lexeme = self._rest.pop()
        node = self._operand(lexeme, lexeme["field"] or field)
        if not negated:
            return lexeme["sign"], node
        return "+" if lexeme["sign"] == "-" else "-", node

    def _operand(self, lexeme: Lexeme, field: str | None) -> Query:
        if lexeme["open"]:
            node = self.query(field)
            boost = _boost(self._rest.pop()["group_boost"])
            grouped = isinstance(node, Leaf) or boost != 1
            return Or(node, implicit=True, boost=boost) if grouped else node
        return _leaf(lexeme, field)

    def _is_operator(self, name: str) -> bool:
        """Whether the next lexeme is this operator, with something to work on after it."""
        rest = self._rest
        if len(rest) < 2 or rest[-1][0] != name or rest[-2]["close"]:
            return False
        return rest[-2][0] not in _OPERATORS or (
            rest[-2][0] == "NOT" and len(rest) > 2 and not rest[-3]["close"]
        )

    def _take(self, name: str) -> bool:
        return self._is_operator(name) and bool(self._rest.pop())


def _leaf(lexeme: Lexeme, field: str | None) -> Leaf:
    if lexeme["phrase"] is not None:
        slop = min(int(lexeme["slop"] or 0), limits.SLOP)
        return Phrase(lexeme["phrase"], slop, field=field, boost=_boost(lexeme["boost"]))
    word = None if lexeme["word"][-1].isalpha() else _WORD.fullmatch(lexeme["word"])
    if word is None:
        return Term(lexeme["word"], field=field)
    boost = _boost(word["boost"])
    if word["tilde"]:
        edits = int(word["edits"]) if word["edits"] else None
        return Fuzzy(word["text"], edits, field=field, boost=boost)
    return (Prefix if word["star"] else Term)(word["text"], field=field, boost=boost)


def _requiring(*nodes: Query, optional: Iterable[Query] = ()) -> And:
    """`+(a b) -c` must not come out as `a b -c` does, which a vector may meet without a or b."""
    node = And(*nodes, optional=optional)
    return And(And(nodes[0]), *nodes[1:]) if node.only_excludes() else node


def _unsigned(clause: Clause) -> Query:
    sign, node = clause
    return Not(node) if sign == "-" else node


def _boost(typed: str | None) -> float:
    return max(float(typed), limits.LOWEST_WEIGHT) if typed else 1.0


def _joining_words(nodes: list[Query]) -> list[Query]:
    """Neighbouring bare words become one text, which then ranks exactly as plain text does."""
    joined: list[Query] = []
    words: list[str] = []
    for node in [*nodes, None]:
        if type(node) is Term and node.field is None and node.boost == 1:
            words.append(node.text)
            continue
        if words:
            joined.append(Term(" ".join(words)))
            words = []
        if node is not None:
            joined.append(node)
    return joined
