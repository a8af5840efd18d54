"""Turns a query into what to score, what must match, and what to highlight."""

from __future__ import annotations

from bm25store import limits
from bm25store.analysis.phrasing import spellings
from bm25store.analysis.tokens import CAMEL_KIND, COMPOUND_KIND, LONGEST_PREFIX, Token
from bm25store.errors import QueryError
from bm25store.query.nodes import And, Fuzzy, Leaf, Not, Or, Phrase, Prefix, Query, Term
from bm25store.search import words
from bm25store.search.blends import Blend, postings_of
from bm25store.search.conditions import AllOf, AnyOf, Condition, Has, HasPhrase, Without
from bm25store.search.marks import Marks
from bm25store.search.phrases import PhraseMatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.analysis.phrasing import Spelling
    from bm25store.analysis.queries import QueryAnalyzer, QueryTerm
    from bm25store.index.view import Postings
    from bm25store.search.scoring import Formula, ScoredTerm, Weights

MATCHES = ("any", "all", "loose")
# Completions and corrections together count as one term of this weight.
_EXPANSION_WEIGHT = 0.5
_BY_EDITS = (1.0, 1.0, 0.3)


def edits_allowed(token: Token, asked: int | None = None) -> int:
    """One from four letters and two from eight, unless `asked`. Never any in a number."""
    if asked == 0 or token.kind > CAMEL_KIND:
        return 0
    text = token.form.decode(errors="surrogatepass")
    if any(map(str.isdigit, text)) or not text[0].isalpha():
        return 0
    return asked or (len(text) >= 4) + (len(text) >= 8)


class Plan:
    """`terms` score. `condition` says what matches; if None, that is any strong term."""

    def __init__(
        self, formula: Formula, analysis: QueryAnalyzer, match: str, prefix: bool, fuzzy: bool
    ) -> None:
        self.formula, self.view, self.analysis = formula, formula.view, analysis
        self.terms: dict[tuple[object, str | None], ScoredTerm] = {}
        self.condition: Condition | None = None
        self.marks = Marks(analysis)
        self._match, self._prefix, self._fuzzy = match, prefix, fuzzy
        self._postings: dict[object, Postings] = {}
        self._scoring = True
        self._last_leaf: Query | None = None

    def add(self, query: str | Query | None) -> None:
        if query is None:
            self.condition = AllOf([])
            return
        if isinstance(query, str):
            simple = self._match != "all" and not (self._prefix or self._fuzzy)
            if simple and self._add_plain(self.analysis.terms(query)):
                return
            query = Term(query)
        self._last_leaf = _last_leaf(query)
        self._adopt(self._node(query, 1, self._match) or AnyOf([]))

    def _add_plain(self, terms: list[QueryTerm]) -> bool:
        """The commonest kind of query needs no condition. False if this is not of that kind."""
        weights = self.formula.weights
        if weights.has_zero or any(term.parts or term.synonyms for term in terms):
            return False
        loose = self._match == "loose"
        for term, postings in zip(
            terms, self._look_up([term.token.key for term in terms]), strict=True
        ):
            key = term.token.key
            scored = self.score(key, postings, term.weight)
            if term.strong or loose:
                scored.strong = True
                self.marks.keys.add((key, None))
        return True

    def _adopt(self, condition: Condition) -> None:
        """A union needs no list of its matches: top k can be driven by its terms."""
        children = condition.children if isinstance(condition, AnyOf) else [condition]
        drivers = {
            child.postings for child in children if isinstance(child, Has) and not child.scope
        }
        others = [child for child in children if not (isinstance(child, Has) and not child.scope)]
        if others and not (
            drivers and all(isinstance(child, AllOf | HasPhrase) for child in others)
        ):
            self.condition = condition
            return
        for term in self.terms.values():
            term.strong = term.postings in drivers and not term.weights.has_zero
        if others:
            rest = postings_of(self.view, AnyOf(others).matching(self.view, None))
            self.score(None, rest, 0).strong = True

    def score(
        self, label: object, postings: Postings, weight: float, field: str | None = None
    ) -> ScoredTerm:
        """Count a term towards the score, once more. `label` is its key, or a text to show."""
        term = self.terms.get((label, field))
        if term is None:
            term = self.terms[label, field] = self.formula.term(
                postings, label, self._weights(field)
            )
        term.weight += weight
        return term

    def matcher(self) -> Condition:
        return self.condition or AnyOf(
            [Has(term.postings, None) for term in self.terms.values() if term.strong]
        )

    def exclusions(self, query: Query) -> Condition | None:
        """What the query rules out as a whole, for lists that it does not otherwise shape."""
        nots = [c for c in query.children if isinstance(c, Not)] if isinstance(query, And) else []
        return self._node(And(*nots), 1, "all")

    def _look_up(self, keys: list[bytes]) -> list[Postings]:
        missing = [key for key in dict.fromkeys(keys) if key not in self._postings]
        self._postings.update(zip(missing, self.view.look_up(missing), strict=True))
        return [self._postings[key] for key in keys]

    def _weights(self, field: str | None) -> Weights:
        weights: Weights = self.formula.weights
        return (
            weights if field is None else weights.only(list(self.view.settings.fields).index(field))
        )

    # Nodes. One that has no words gives None, and is passed over.

    def _node(self, node: Query, boost: float, match: str) -> Condition | None:
        if isinstance(node, Not):
            scoring, self._scoring = self._scoring, False
            child = self._node(node.child, boost, "all")
            self._scoring = scoring
            return child and Without(child)
        if not isinstance(node, And | Or | Leaf):
            raise QueryError(
                f"{node!r} is not a query; give a string, None, or what `parse` returns"
            )
        boost = min(max(boost * node.boost, limits.LOWEST_WEIGHT), limits.HIGHEST_WEIGHT)
        if isinstance(node, Leaf):
            return self._leaf(node, boost, match)
        if isinstance(node, And):
            required = [self._node(child, boost, "all") for child in node.children]
            optional = self._side_by_side(node.optional, boost, alone=not any(required))
            if self._match == "all" or not any(required):
                required.append(optional)
            return _combined(AllOf, required)
        if node.implicit:
            return self._side_by_side(node.children, boost, alone=True)
        return _combined(AnyOf, [self._node(child, boost, self._match) for child in node.children])

    def _side_by_side(
        self, nodes: tuple[Query, ...], boost: float, *, alone: bool
    ) -> Condition | None:
        """As in plain text, stop words make a match only if there is nothing else."""
        found = [self._node(node, boost, self._match) for node in nodes]
        if self._match != "loose" and (len(nodes) > 1 or not alone):
            telling = [
                c for c, node in zip(found, nodes, strict=True) if not self._only_stop_words(node)
            ]
            found = telling if any(telling) or not alone else found
        return _combined(AllOf if self._match == "all" else AnyOf, found)

    def _only_stop_words(self, node: Query) -> bool:
        if type(node) is not Term or node.field or (self._prefix and node is self._last_leaf):
            return False
        return all(term.stop or not term.strong for term in self.analysis.terms(node.text))

    def _leaf(self, node: Leaf, boost: float, match: str) -> Condition | None:
        text, field = node.text, node.field
        if field is not None and field not in self.view.settings.fields:
            text, field = f"{field}:{text}", None  # not a field after all, so it is text
        if isinstance(node, Phrase):
            return self._phrase(text, node.slop, field, boost)
        terms = self.analysis.terms(text, synonyms=type(node) is Term)
        self._look_up([term.token.key for term in terms])
        completing = isinstance(node, Prefix) or (self._prefix and node is self._last_leaf)
        end = terms[-1].end if completing and terms else -1
        edits = (
            node.edits if isinstance(node, Fuzzy) else None if self._fuzzy and self._scoring else 0
        )
        conditions = []
        for term in terms:
            completes = term.end == end and term.token.kind <= COMPOUND_KIND
            counts = term.required if match == "all" else term.strong or match == "loose"
            counts |= completes and (match != "all" or term.token.kind != COMPOUND_KIND)
            condition = self._word(
                term, field, boost, end if completes else -1, edits if counts else 0, counts
            )
            if counts:
                conditions.append(condition)
        return _combined(AllOf if match == "all" else AnyOf, list(conditions))

    def _word(
        self,
        term: QueryTerm,
        field: str | None,
        boost: float,
        end: int,
        edits: int | None,
        marked: bool,
    ) -> Condition:
        """`end` is where the word to complete ends in the text, or -1."""
        token, weights = term.token, self._weights(field)
        marked &= self._scoring
        label: object = token.key
        if term.synonyms:
            label = " = ".join(dict.fromkeys(term.synonyms))
            exact = self._synonyms(label, term.synonyms, field, marked)
        else:
            (exact,) = self._look_up([token.key])
            if marked:
                self.marks.keys.add((token.key, field))
        scored = self.score(label, exact, boost * term.weight, field) if self._scoring else None
        ways: list[Condition] = [Has(exact, weights if weights.has_zero else None)]

        edits = edits_allowed(token, edits)
        if term.end == end or edits:
            name, blend = self._expansions(term, field, exact, term.end == end, edits, marked)
            ways.append(Has(blend, None))
            if scored and blend.documents > exact.documents:
                weight = boost * _EXPANSION_WEIGHT * (term.weight if term.strong else 1)
                expansion = self.score(name, blend, weight, field)
                # The exact word earns all that an expansion ever could, and its own score too.
                scored.bonus += self.formula.highest_score(expansion) * weight / expansion.weight
        if term.parts:
            ways.append(
                AllOf([self._word(part, field, boost, end, 0, marked) for part in term.parts])
            )
        return AnyOf(ways)

    def _expansions(
        self,
        term: QueryTerm,
        field: str | None,
        exact: Postings,
        completes: bool,
        edits: int,
        marked: bool,
    ) -> tuple[str, Postings]:
        token = term.token
        name = token.form.decode(errors="replace") + "*" * completes + f"~{edits}" * bool(edits)
        if (name, field) not in self._postings:
            blend = Blend(self.view, self._weights(field))
            prefix = token.key[:1] + token.form[:LONGEST_PREFIX]
            near = words.near_words(self.view, token.form, edits) if edits else {}
            if completes:
                words.add_completions(blend, prefix)
            for key, postings in zip(near, self.view.look_up(list(near)), strict=True):
                blend.add(postings, _BY_EDITS[near[key]])
            if marked:
                self.marks.words.update((words.text_of(key), field) for key in near)
                self.marks.prefixes += [(prefix, field)] * completes
            self._postings[name, field] = blend.finish(without=exact)
        return name, self._postings[name, field]

    def _synonyms(
        self, label: object, texts: list[str], field: str | None, marked: bool
    ) -> Postings:
        found = {tuple(spelling) for text in texts for spelling in self._spellings(text, 0)[:1]}
        if marked:
            self.marks.phrases += [(list(spelling), 0, field) for spelling in found]
        if (label, field) not in self._postings:
            blend = Blend(self.view, self._weights(field))
            for spelling in sorted(found):
                matcher = PhraseMatcher(list(spelling), 0)
                if len(spelling) == 1:
                    blend.add(self._look_up(matcher.keys)[0], 1)
                else:
                    matcher.count_into(blend, self._look_up(matcher.keys))
            self._postings[label, field] = blend.finish()
        return self._postings[label, field]

    def _spellings(self, text: str, slop: int) -> list[Spelling]:
        return spellings(
            self.analysis,
            text,
            sloppy=slop > 0,
            keys_starting=lambda prefix: words.keys_starting(self.view, prefix),
        )

    def _phrase(self, text: str, slop: int, field: str | None, boost: float) -> Condition | None:
        ways: list[Condition | None] = []
        for spelling in self._spellings(text, slop):
            matcher = PhraseMatcher(spelling, slop)
            ways.append(HasPhrase(matcher, self._look_up(matcher.keys), self._weights(field)))
            if self._scoring:
                self.marks.phrases.append((spelling, slop, field))
        if self._scoring:
            terms = [
                part
                for term in self.analysis.terms(text, synonyms=False)
                for part in (term, *(term.parts or ()))
            ]
            for term, postings in zip(
                terms, self._look_up([term.token.key for term in terms]), strict=True
            ):
                self.score(term.token.key, postings, boost * term.weight, field)
        return _combined(AnyOf, ways)


def _combined(kind: type[AllOf | AnyOf], conditions: list[Condition | None]) -> Condition | None:
    present = [condition for condition in conditions if condition is not None]
    return kind(present) if len(present) > 1 else present[0] if present else None


def _last_leaf(node: Query) -> Query | None:
    """The words still being typed, as far as the nodes can tell."""
    while isinstance(node, And | Or):
        children = (node.optional if isinstance(node, And) else ()) or node.children
        wanted = [child for child in children if not isinstance(child, Not)]
        if not wanted:
            return None
        node = wanted[-1]
    return node
