"""Fills a plan from query nodes, and from text that needs more than its plain words."""

from __future__ import annotations

from bm25store import limits
from bm25store.analysis.tokens import COMPOUND_KIND, LONGEST_PREFIX, SUFFIXED_KIND
from bm25store.errors import QueryError
from bm25store.query.nodes import And, Fuzzy, Leaf, Not, Or, Phrase, Prefix, Query, Term
from bm25store.search.expansion import prefixes
from bm25store.search.expansion.merged_postings import MergedPostings, postings_of
from bm25store.search.expansion.typos import edits_allowed, near_beginnings, near_words
from bm25store.search.matching.conditions import AllOf, AnyOf, Condition, Has, HasPhrase, Without

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.analysis.query_terms import QueryAnalyzer, QueryTerm
    from bm25store.analysis.synonyms import Group
    from bm25store.analysis.tokens import Token
    from bm25store.index.view import Postings
    from bm25store.search.planning.plan import Plan
    from bm25store.search.ranking.formula import ScoredTerm

# Completions and corrections together count as one term of this weight.
_EXPANSION_WEIGHT = 0.5
# Words that only begin nearly as typed are many, so they are a term apart, which ranks below.
_GUESS_WEIGHT = 0.25
_BY_EDITS = (1.0, 1.0, 0.3)


class Planner:
    def __init__(
        self, plan: Plan, analysis: QueryAnalyzer, match: str, prefix: bool, fuzzy: bool
    ) -> None:
        self.plan, self.view, self.highlighter, self.analysis = (
            plan,
            plan.view,
            plan.highlighter,
            analysis,
        )
        self._match, self._prefix, self._fuzzy = match, prefix, fuzzy
        self._merged: dict[object, Postings] = {}
        self._synonym_terms: dict[object, tuple[str, Postings]] = {}
        self._scoring = True
        self._last_leaf: Query | None = None

    def add(self, query: str | Query | None) -> None:
        if query is None:
            self.plan.condition = AllOf([])
            return
        condition = self.condition(query) or AnyOf([])
        while isinstance(condition, AnyOf) and len(condition.children) == 1:
            condition = condition.children[0]
        if isinstance(condition, AnyOf):
            self._adopt_any(condition)
        else:
            self._adopt_all(condition.children if isinstance(condition, AllOf) else [condition])

    def condition(self, query: str | Query) -> Condition | None:
        """What a match must meet, or None if the query has no words. Its terms join the plan."""
        node = Term(query) if isinstance(query, str) else query
        self._last_leaf = _last_leaf(node) if self._prefix else None
        return self._node(node, 1, self._match)

    # Top k can apply plain terms and a phrase as it goes, which beats listing every match first.

    def _adopt_any(self, condition: AnyOf) -> None:
        drivers = {child.postings for child in condition.children if _is_plain(child)}  # type: ignore[attr-defined]
        others = [child for child in condition.children if not _is_plain(child)]
        if others and not (drivers and all(isinstance(c, AllOf | HasPhrase) for c in others)):
            self.plan.condition = condition
            return
        for term in self.plan.terms.values():
            term.strong = term.postings in drivers and not term.weights.has_zero
        if others:
            rest = postings_of(self.view, AnyOf(others).matching(self.view, None))
            self.plan.score(None, rest, 0, None).strong = True

    def _adopt_all(self, children: list[Condition]) -> None:
        plan = self.plan
        scored = {term.postings: term for term in plan.terms.values() if not term.weights.has_zero}
        others: list[Condition] = []
        for child in children:
            if isinstance(child, Has) and child.scope is None and child.postings in scored:
                scored[child.postings].required = plan.requires = True
            elif not (isinstance(child, HasPhrase) and plan.demand(child.test)):
                others.append(child)
        if others or not plan.requires:
            plan.condition = AllOf(others)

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
            if not any(required):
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
            tests = self.plan.add_phrase(text, node.slop, field, boost, self._scoring)
            return _combined(AnyOf, [HasPhrase(test) for test in tests])
        terms = self.analysis.terms(text, synonyms=type(node) is Term)
        completing = isinstance(node, Prefix) or (self._prefix and node is self._last_leaf)
        end = max(term.end for term in terms) if completing and terms else -1
        edits = (
            node.edits if isinstance(node, Fuzzy) else None if self._fuzzy and self._scoring else 0
        )
        conditions = []
        for term in terms:
            kind = term.token.kind  # a name such as C++ is finished
            completes = term.end == end and kind <= COMPOUND_KIND and kind != SUFFIXED_KIND
            counts = term.required if match == "all" else term.strong or match == "loose"
            counts |= completes and (match != "all" or kind != COMPOUND_KIND)
            if term.synonyms and term.end > term.token.end:
                condition = self._word(term, field, boost, -1, 0, counts)  # not its first word's
                if completes:  # new york may be on its way to new yorker
                    typed = Prefix(text[term.start : term.end], field=field)
                    begun = self._leaf(typed, boost * _EXPANSION_WEIGHT, "all")
                    condition = AnyOf([condition, begun] if begun else [condition])
            else:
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
        token, weights = term.token, self.plan.weights(field)
        marked &= self._scoring
        label: object = token.key
        if term.synonyms:
            label, exact = self._synonyms(term.synonyms, field, marked)
        else:
            exact = self.plan.postings(token.key)
            if marked:
                self.highlighter.keys.append((token.key, field))
        scored = (
            self.plan.score(label, exact, boost * term.weight, field) if self._scoring else None
        )
        ways: list[Condition] = [Has(exact, weights if weights.has_zero else None)]

        edits = edits_allowed(token, edits)
        if term.end == end or edits:
            name, merged = self._expansions(term, field, exact, term.end == end, edits, marked)
            tiers = [(name, merged, _EXPANSION_WEIGHT)]
            if term.end == end and (slips := min(edits, edits_allowed(token))):
                tiers.append(
                    (*self._guesses(token, field, slips, marked, exact, merged), _GUESS_WEIGHT)
                )
            ways += [Has(postings, None) for _, postings, _ in tiers]
            if scored:
                self._score_below(scored, tiers, boost * (term.weight if term.strong else 1), field)
        if term.parts:
            if marked:  # only together, so that JavaScript does not mark Java
                spelling = [(part.token.key, offset) for offset, part in enumerate(term.parts)]
                self.highlighter.phrases.append(((spelling, 0), field))
            ways.append(
                AllOf([self._word(part, field, boost, end, 0, False) for part in term.parts])
            )
        return AnyOf(ways)

    def _score_below(
        self,
        exact: ScoredTerm,
        tiers: list[tuple[str, Postings, float]],
        weight: float,
        field: str | None,
    ) -> None:
        """Each term earns all that the tiers after it ever could, and its own score too."""
        above = [exact]
        for name, postings, share in tiers:
            if not postings.is_empty():
                term = self.plan.score(name, postings, weight * share, field)
                most = self.plan.formula.highest_score(term) * (weight * share) / term.weight
                for better in above:
                    better.bonus += most
                above.append(term)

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
        if (name, field) in self._merged:
            return name, self._merged[name, field]
        view, weights = self.view, self.plan.weights(field)
        prefix = token.key[:1] + token.form[:LONGEST_PREFIX]
        near = near_words(view, token.form, edits) if edits else {}
        if marked:
            self.highlighter.words.extend((prefixes.text_of(key), field) for key in near)
            self.highlighter.prefixes += [(prefix, field)] * completes
        if len(token.form.decode(errors="replace")) == 1 and not edits:
            # One letter starts so many words that how often says little, and is dear to count.
            exactly = Has(exact, weights if weights.has_zero else None).matching(view, None)
            found = postings_of(view, prefixes.with_completion(view, prefix, weights), exactly)
        else:
            merged = MergedPostings(view, weights)
            if completes:
                prefixes.add_completions(merged, prefix)
            for key, distance in near.items():
                merged.add(view.look_up(key), _BY_EDITS[distance])
            found = merged.finish(exact)
        self._merged[name, field] = found
        return name, found

    def _guesses(
        self, token: Token, field: str | None, edits: int, marked: bool, *better: Postings
    ) -> tuple[str, Postings]:
        """The words that a begun word with typos may become, in documents with nothing `better`."""
        name = f"{token.form.decode(errors='replace')}~{edits}*"
        if (name, field) not in self._merged:
            merged = MergedPostings(self.view, self.plan.weights(field))
            for beginning in near_beginnings(self.view, token.form, edits):
                prefixes.add_completions(merged, beginning)
                self.highlighter.prefixes += [(beginning, field)] * marked
            self._merged[name, field] = merged.finish(*better)
        return name, self._merged[name, field]

    def _synonyms(
        self, groups: list[Group], field: str | None, marked: bool
    ) -> tuple[str, Postings]:
        """A label and a list, which are made once however many members the query has."""
        asked = (*groups, field, marked)
        if asked not in self._synonym_terms:
            label = " = ".join(dict.fromkeys(text for group in groups for text in group.texts))
            spellings = sorted({spelling for group in groups for spelling in group.spellings})
            keys = [spelling[0][0] for spelling in spellings if len(spelling) == 1]
            phrases = [list(spelling) for spelling in spellings if len(spelling) > 1]
            if marked:
                self.highlighter.keys.extend((key, field) for key in keys)
                self.highlighter.phrases += [((phrase, 0), field) for phrase in phrases]
            if (label, field) not in self._merged:
                merged = MergedPostings(self.view, self.plan.weights(field))
                for key in keys:
                    merged.add(self.plan.postings(key), 1)
                for phrase in phrases:
                    merged.add_phrase(self.plan.phrase_test(phrase, 0, field, None))
                self._merged[label, field] = merged.finish()
            self._synonym_terms[asked] = label, self._merged[label, field]
        return self._synonym_terms[asked]


def _is_plain(condition: Condition) -> bool:
    return isinstance(condition, Has) and condition.scope is None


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
