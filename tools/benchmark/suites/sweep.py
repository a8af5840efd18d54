"""Every reading call, on stores of every shape, beside each peer that can do the same."""

from collections.abc import Iterator
from dataclasses import replace

from tools.benchmark.bench import Bench
from tools.benchmark.corpus import Corpus
from tools.benchmark.engines.base import Engine, entries
from tools.benchmark.engines.bm25s_numba import Bm25s
from tools.benchmark.engines.fts5 import Fts5
from tools.benchmark.engines.ours import Ours
from tools.benchmark.engines.pisa import Pisa
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.race import race, race_once, race_rounds
from tools.benchmark.reading_calls import lookups, searches
from tools.benchmark.rows import Row
from tools.benchmark.workload import Workload, calls

# Above this many documents FTS5 is far from the best at any search, and too slow to wait for.
FTS5_SEARCH_LIMIT = 10_000
CHURNED_SHARE = 1 / 8
CHURN_COMMIT = 250


def sizes(bench: Bench) -> list[Corpus]:
    whole = bench.english
    return [*(whole.thinned(size) for size in (100, 10_000) if size < len(whole)), whole]


def in_section(section: str, rows: Iterator[Row]) -> Iterator[Row]:
    return (replace(row, section=section, chart="") for row in rows)


def run(bench: Bench) -> Iterator[Row]:
    for corpus in [*sizes(bench), bench.english.books()]:
        engines = bench.engines(corpus, Ours, Tantivy, Fts5, Pisa, Bm25s)
        yield from in_section(str(corpus), reading(bench, engines, 1 / 10))
    engines = bench.engines(bench.chinese, Ours, Tantivy, Bm25s)
    yield from in_section(str(bench.chinese), reading(bench, engines, 1 / 10))
    yield from in_section(f"{bench.english}, after churn", _churned(bench))


def _churned(bench: Bench) -> Iterator[Row]:
    """Peers that cannot update an index sit this out, and nothing is merged by hand afterwards."""
    corpus = bench.english
    docs = Workload(bench.options, corpus, int(len(corpus) * CHURNED_SHARE)).documents("churn")
    commits = calls([docs[at : at + CHURN_COMMIT] for at in range(0, len(docs), CHURN_COMMIT)])
    label = f"The churn: replace {len(docs):,} documents, {CHURN_COMMIT} to a commit"
    with bench.copies(corpus, Ours, Tantivy, Fts5) as engines:
        for row in race_once(entries(engines, "replace"), commits, {label: sum}):
            yield row.no_slower()
        for engine in engines:
            engine.settle()
        yield from reading(bench, engines, 1 / 10)


def reading(bench: Bench, engines: list[Engine], share: float) -> Iterator[Row]:
    corpus = engines[0].corpus
    load = bench.workload(corpus, share)
    small = len(corpus) <= FTS5_SEARCH_LIMIT
    searchers = [engine for engine in engines if small or not isinstance(engine, Fts5)]

    # Batch peers need many queries to spread the fixed cost of a call.
    many = bench.workload(corpus, share * 10)
    fastest = [engine for engine in engines if corpus.tiny or not isinstance(engine, Fts5)]
    for kind, queries in {"short queries": many.short(), "questions": many.questions()}.items():
        yield race(f"`search`, {kind}", entries(fastest, "search"), calls(queries, 10)).no_slower()
    rounds = load.filtered(load.short(), 0.1)
    yield race_rounds("`where=`, keeping 10%", entries(searchers, "filtered"), rounds).no_slower()
    for label, (call, work) in searches(load).items():
        yield race(label, entries(searchers, call), work).no_slower()
    for label, (call, work) in lookups(many).items():
        yield race(label, entries(engines, call), work).no_slower()
