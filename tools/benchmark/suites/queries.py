"""Boolean queries, phrases, filters, counts, facets, sorting and search as you type."""

from collections.abc import Iterator

from tools.benchmark.bench import Bench
from tools.benchmark.engines.base import entries
from tools.benchmark.engines.ours import Ours
from tools.benchmark.engines.pisa import Pisa
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.race import Summary, percentile_99, race, race_once, race_rounds
from tools.benchmark.rows import Row
from tools.benchmark.workload import calls


def run(bench: Bench) -> Iterator[Row]:
    corpus = bench.english
    pair = bench.engines(corpus, Ours, Tantivy)
    load = bench.workload(corpus)
    short = load.short()

    for kind, queries in {"short queries": short, "words from the corpus": load.drawn()}.items():
        every = entries([*pair, bench.engine(Pisa, corpus)], "all_words")
        row = race(f"AND, {kind}", every, calls(queries))
        yield row.against(Tantivy.name).at_least(2)
        yield row.against(Pisa.name).no_slower()
        row = race(f"Phrase, {kind}", entries(pair, "phrase"), calls(queries)).at_least(2)
        yield row.charted("Phrases" if queries is short else "")
    mixed = calls(load.logged("intersection_union", "negated"))
    yield race("Required, optional and excluded words", entries(pair, "syntax"), mixed).no_slower()

    # The peer visits every match of a question's common words, so a small sample is long enough.
    samples = {"short queries": short, "questions": bench.workload(corpus, 1 / 10).questions()}
    for kind, queries in samples.items():
        for share in (0.001, 0.1, 0.9):
            label = f"Filter that keeps {share * 100:g}%, {kind}"
            rounds = load.filtered(queries, share)
            yield race_rounds(label, entries(pair, "filtered"), rounds).at_least(2)
        for name, call in {"Count": "count", "Facets": "facets", "Sort": "by_bucket"}.items():
            yield race(f"{name}, {kind}", entries(pair, call), calls(queries)).at_least(2)

    typed = bench.workload(corpus, 1 / 6).keystrokes()
    tail: dict[str, Summary] = {"Keystroke with snippets, 99th percentile": percentile_99}
    for row in race_once(entries(pair, "keystroke"), calls(typed), tail):
        yield row.under(0.010)
