"""The term dictionary, with the postings and positions of its keys."""

from __future__ import annotations

from bm25store.index.segment import POSITIONS, POSTINGS, TERM_STARTS, TERMS
from bm25store.index.structures.terms_merge import ListJoiner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.index.batch.batch import Batch
    from bm25store.index.codec.postings_writer import PostingsWriter
    from bm25store.index.codec.term_dictionary import TermWriter
    from bm25store.index.segment import Segment
    from bm25store.index.structures.interface import Contents, MergeStep, NewSegment
    from bm25store.schema.settings import Settings

NAME = "terms"
IS_ANALYSED = True


def write(batch: Batch, new: NewSegment) -> None:
    terms, postings = batch.invert()
    new.streams |= _contents(terms, postings)
    new.info = new.info._replace(keys=terms.count)


def merge(step: MergeStep) -> bool:
    joiner = ListJoiner(step.inputs, step.written())
    step.progress = joiner.join(step.progress, step.budget)
    step.append(_contents(joiner.terms, joiner.postings))
    step.output = step.output._replace(keys=joiner.terms.count)
    step.work += joiner.work
    return step.progress is None


def check(segment: Segment, settings: Settings, first: int) -> int:
    from bm25store.index.structures.terms_check import digest

    return digest(segment, list(settings.fields.values()), first)


def _contents(terms: TermWriter, postings: PostingsWriter) -> Contents:
    return {
        TERMS: terms.terms,
        TERM_STARTS: terms.starts,
        POSTINGS: postings.postings,
        POSITIONS: postings.positions,
    }
