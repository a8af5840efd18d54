"""Why a document scores what it does, or does not match."""

from __future__ import annotations

from dataclasses import dataclass, field

from pyroaring import BitMap

from bm25store.search.ranking.maxscore import scores_of
from bm25store.support import terminal_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.search.planning.plan import Plan
    from bm25store.search.searcher import Searcher

_BAR = 20


@dataclass(frozen=True)
class TermShare:
    """One query term's part in a score. `tf` is weighted by field; `share` is from 0 to 1."""

    term: str
    weight: float
    tf: float
    df: int
    idf: float
    length_factor: float
    score: float
    share: float


@dataclass(frozen=True)
class Explanation:
    """`str` gives it as a table. `reason` says why the document is no match, if it is none."""

    id: str | int
    matched: bool
    score: float = 0.0
    reason: str | None = None
    length: float = 0.0
    average_length: float = 0.0
    documents: int = 0
    terms: list[TermShare] = field(default_factory=list)

    def __str__(self) -> str:
        verdict = f"scores {self.score:.4f}" if self.matched else f"does not match: {self.reason}"
        lines = [f"{self.id!r} {verdict}"]
        if not self.terms:
            return lines[0]
        lines.append(
            f"length {self.length:g}, average {self.average_length:.1f}, "
            f"{self.documents:,} documents"
        )
        names = [terminal_text.escaped(term.term) for term in self.terms]
        width = max(map(terminal_text.width, ["term", *names]))
        lines.append(f"{'term':{width}}  weight      tf         df     idf  length    score  share")
        for name, term in zip(names, self.terms, strict=True):
            lines.append(
                f"{name}{' ' * (width - terminal_text.width(name))}  {term.weight:6.2f} "
                f"{term.tf:7.4g} {term.df:10,} "
                f"{term.idf:7.3f} {term.length_factor:7.3f} {term.score:8.4f} {term.share:6.0%} "
                f"{'█' * round(_BAR * term.share)}".rstrip()
            )
        return "\n".join(lines)


def explain(searcher: Searcher, plan: Plan, document_id: str | int, key: bytes) -> Explanation:
    number = searcher.number_of(key)
    if number is None:
        # One answer for both, so that a filter hides even whether a document exists.
        filtered = "" if searcher.allowed is None else " that passes the filter"
        return Explanation(
            document_id, False, reason=f"there is no document with this id{filtered}"
        )
    formula = plan.formula
    shown = {name: term for name, term in plan.terms.items() if term.label is not None}
    length, frequencies = formula.counts(list(shown.values()), number)
    scores = [scores_of(formula, [term], [number])[0] for term in shown.values()]
    matches = plan.matching(BitMap([number]))
    total = sum(scores)
    factor = formula.scorer.length_factor(length, formula.average_length)
    terms = [
        TermShare(
            _name(*name),
            term.weight,
            tf,
            term.postings.documents,
            term.idf,
            factor,
            score,
            score and score / total,
        )
        for (name, term), tf, score in zip(shown.items(), frequencies, scores, strict=True)
    ]
    return Explanation(
        id=searcher.view.record(number).id(),
        matched=bool(matches),
        score=plan.scores([number])[0] if matches else 0.0,
        reason=None if matches else _reason(plan, terms),
        length=length,
        average_length=formula.average_length,
        documents=searcher.view.documents,
        terms=sorted(terms, key=lambda term: -term.score),
    )


def _reason(plan: Plan, terms: list[TermShare]) -> str:
    if not terms and plan.condition is None:
        return "the query has no words"
    if terms and not any(term.tf for term in terms):
        return "it has none of the query's words"
    if plan.condition is None and not plan.requires:
        return 'it has only weak terms, such as stop words, which match only with match="loose"'
    missing = ", ".join(repr(term.term) for term in terms if not term.tf)
    if missing:
        return f"it does not meet the query's conditions; it lacks {missing}"
    return "it has the words, but not as the phrase asked for, or has something that is excluded"


def _name(label: object, scope: str | None) -> str:
    text = label[1:].decode(errors="replace") if isinstance(label, bytes) else str(label)
    return f"{scope}:{text}" if scope else text
