"""The other words that may stand in for a query's word: synonyms, completions and corrections.

Each set of them is merged into one list, once for a plan, and has a label for `explain` to show.
"""

from __future__ import annotations

from bm25store.analysis.tokens import LONGEST_PREFIX
from bm25store.search.expansion import prefixes
from bm25store.search.expansion.merged_postings import MergedPostings, postings_of
from bm25store.search.expansion.typos import edits_allowed, near_beginnings, near_words
from bm25store.search.matching.match_sets import union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.analysis.synonyms import Group
    from bm25store.analysis.tokens import Token
    from bm25store.index.view import Postings
    from bm25store.search.planning.plan import Plan

    Labelled = tuple[str, Postings]

_BY_EDITS = (1.0, 1.0, 0.3)


class StandIns:
    """What is `marked` is added to the plan's highlighter."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._view, self._highlighter = plan, plan.view, plan.highlighter
        self._merged: dict[object, Postings] = {}
        self._synonym_terms: dict[object, Labelled] = {}

    def tiers(
        self,
        token: Token,
        field: str | None,
        exact: Postings,
        completes: bool,
        edits: int | None,
        marked: bool,
    ) -> list[Labelled]:
        """Completions and corrections, then guesses, each in documents with nothing better."""
        edits = edits_allowed(token, edits)
        if not (completes or edits):
            return []
        tiers = [self._expansions(token, field, exact, completes, edits, marked)]
        if completes and (slips := min(edits, edits_allowed(token))):
            tiers.append(self._guesses(token, field, slips, marked, exact, tiers[0][1]))
        return tiers

    def _expansions(
        self,
        token: Token,
        field: str | None,
        exact: Postings,
        completes: bool,
        edits: int,
        marked: bool,
    ) -> Labelled:
        name = token.form.decode(errors="replace") + "*" * completes + f"~{edits}" * bool(edits)
        if (name, field) in self._merged:
            return name, self._merged[name, field]
        view, weights = self._view, self._plan.weights(field)
        prefix = token.key[:1] + token.form[:LONGEST_PREFIX]
        near = near_words(view, token.form, edits) if edits else {}
        if marked:
            self._highlighter.words.extend((prefixes.text_of(key), field) for key in near)
            self._highlighter.prefixes += [(prefix, field)] * completes
        if len(token.form.decode(errors="replace")) == 1 and not edits:
            # One letter starts so many words that how often says little, and is dear to count.
            exactly = union(view, [exact], weights if weights.has_zero else None, None)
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
    ) -> Labelled:
        """The words that a begun word with typos may become, in documents with nothing `better`."""
        name = f"{token.form.decode(errors='replace')}~{edits}*"
        if (name, field) not in self._merged:
            merged = MergedPostings(self._view, self._plan.weights(field))
            for beginning in near_beginnings(self._view, token.form, edits):
                prefixes.add_completions(merged, beginning)
                self._highlighter.prefixes += [(beginning, field)] * marked
            self._merged[name, field] = merged.finish(*better)
        return name, self._merged[name, field]

    def synonyms(self, groups: list[Group], field: str | None, marked: bool) -> Labelled:
        """A label and a list, which are made once however many members the query has."""
        asked = (*groups, field, marked)
        if asked not in self._synonym_terms:
            label = " = ".join(dict.fromkeys(text for group in groups for text in group.texts))
            spellings = sorted({spelling for group in groups for spelling in group.spellings})
            keys = [spelling[0][0] for spelling in spellings if len(spelling) == 1]
            phrases = [list(spelling) for spelling in spellings if len(spelling) > 1]
            if marked:
                self._highlighter.keys.extend((key, field) for key in keys)
                self._highlighter.phrases += [((phrase, 0), field) for phrase in phrases]
            if (label, field) not in self._merged:
                merged = MergedPostings(self._view, self._plan.weights(field))
                for key in keys:
                    merged.add(self._plan.postings(key), 1)
                for phrase in phrases:
                    merged.add_phrase(self._plan.phrase_test(phrase, 0, field, None))
                self._merged[label, field] = merged.finish()
            self._synonym_terms[asked] = label, self._merged[label, field]
        return self._synonym_terms[asked]
