"""bm25store on ten times the corpus against itself on the corpus, each as one `add` left it.

These calls look up ids or walk the dictionary, so they show what more segments and words cost.
"""

from collections.abc import Iterator

from tools.benchmark.bench import Bench
from tools.benchmark.corpus import Corpus
from tools.benchmark.engines.ours import Ours
from tools.benchmark.race import Entry, Work, race
from tools.benchmark.reading_calls import lookups, searches
from tools.benchmark.rows import COUNT, OURS, Row
from tools.benchmark.workload import calls

TIMES_AS_LONG = 3
SEGMENTS = 12


def run(bench: Bench) -> Iterator[Row]:
    small, large = bench.english, bench.large
    corpora = {OURS: large, f"{OURS} on {len(small):,} documents": small}
    works = {name: _work(bench, corpus) for name, corpus in corpora.items()}
    for label in ("`get`", "`suggest`", "`fuzzy=True`"):
        pair = [
            _entry(name, bench.engine(Ours, corpora[name]), *works[name][label]) for name in works
        ]
        numbers = range(min(len(own[label][1]) for own in works.values()))
        yield race(label, pair, calls(numbers)).at_most(TIMES_AS_LONG)

    segments = bench.engine(Ours, large).store.stats()["segments"]
    yield Row("Segments", {OURS: segments}, COUNT).up_to(SEGMENTS)
    words = small.vocabulary
    sizes: dict[str, float] = {
        name: words.size(len(corpus) // len(small)) for name, corpus in corpora.items()
    }
    yield Row(f"Distinct words, by Heaps' law with exponent {words.exponent:.2f}", sizes, COUNT)


def _work(bench: Bench, corpus: Corpus) -> dict[str, tuple[str, Work]]:
    return searches(bench.workload(corpus, 1 / 10)) | lookups(bench.workload(corpus))


def _entry(name: str, ours: Ours, call: str, work: Work) -> Entry:
    """Takes a call by its number, as each store has ids of its own. Answers are not compared."""
    method = getattr(ours, call)

    def run(number: int) -> None:
        method(*work[number])

    return Entry(name, run)
