"""Writes the saved results into two Markdown pages, between their marker comments.

The summary has the headline rows and the losses. The full tables have every row.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from tools.benchmark import losses
from tools.benchmark.results import Run
from tools.benchmark.rows import OURS, Row, show
from tools.benchmark.suites import TITLES

START, END = "<!-- results -->", "<!-- end of results -->"
FULL_HEADER = ["Work", OURS, "Peers, best first", "Ratio", "Target"]
FIGURES = {OURS, "Ratio", "Rows lost", "Ten times the corpus", "The corpus"}  # aligned to the right


class ReportError(Exception):
    """There is nothing to report, or nowhere to put it."""


def write(summary: Path, tables: Path, runs: dict[str, Run]) -> None:
    """Neither page changes unless both can."""
    texts = {summary: _filled(summary, _summary(runs)), tables: _filled(tables, _full(runs))}
    for page, text in texts.items():
        page.write_text(text, encoding="utf-8")


def headline(runs: dict[str, Run]) -> list[Row]:
    return [row for suite in TITLES if suite in runs for row in runs[suite].rows if row.chart]


def _filled(page: Path, blocks: Iterable[str]) -> str:
    text = page.read_text(encoding="utf-8") if page.is_file() else ""
    before, start, rest = text.partition(START)
    _, end, after = rest.partition(END)
    if not (start and end):
        raise ReportError(f"{page} has no place for the tables; add {START} and then {END}")
    return "\n\n".join([before + START, *blocks, END + after])


def _summary(runs: dict[str, Run]) -> Iterator[str]:
    yield "## Results"
    settings = " and ".join(sorted({f"`{run.settings}`" for run in runs.values()}))
    machines = " and on ".join(sorted({run.machine for run in runs.values()}))
    yield f"Measured with {settings} on {machines}."
    yield from _coverage(runs)
    if rows := headline(runs):
        cells = ([row.chart, *_beside_best_peer(row), row.judgement] for row in rows)
        yield _table(["Work", OURS, "Best peer", "Difference", "Target"], cells)
    if "growth" in runs:
        yield f"### {TITLES['growth']}"
        header = ["Work", "Ten times the corpus", "The corpus", "Target"]
        yield _table(header, map(_growth_cells, runs["growth"].rows))
    yield from _losses(runs)


def _growth_cells(row: Row) -> list[str]:
    before = show(row.values[row.peers[0]], row.unit) if row.peers else ""
    return [row.label, show(row.values[OURS], row.unit), before, row.judgement]


def _losses(runs: dict[str, Run]) -> Iterator[str]:
    yield "## Where bm25store loses"
    lost = losses.by_kind(runs)
    found = "Each kind of call in which" if lost else "There is no row in which"
    yield (
        f"{found} another engine does better{', worst first' if lost else ''}. Rows where both "
        f"sides take under {show(losses.NEGLIGIBLE_SECONDS)} are left out."
    )
    if lost:
        header = ["Kind of call", "Rows lost", "Worst row", OURS, "Best peer", "Difference"]
        yield _table(header, map(_loss_cells, lost))


def _loss_cells(loss: losses.Loss) -> list[str]:
    row = loss.worst
    work = f"{row.label} ({row.section})" if row.section else row.label
    return [loss.kind, f"{loss.lost} of {loss.raced}", work, *_beside_best_peer(row)]


def _beside_best_peer(row: Row) -> list[str]:
    peer = row.peers[0]
    ours, theirs = (show(row.values[name], row.unit) for name in (OURS, peer))
    return [ours, f"{peer} {theirs}", row.difference]


def _full(runs: dict[str, Run]) -> Iterator[str]:
    conditions = {suite: _conditions(run) for suite, run in runs.items()}
    usual = max(conditions.values(), key=list(conditions.values()).count)
    yield usual
    yield from _coverage(runs)
    for suite, title in TITLES.items():
        if suite not in runs:
            continue
        yield f"### {title}"
        if conditions[suite] != usual:
            yield conditions[suite]
        for section, rows in groupby(runs[suite].rows, key=lambda row: row.section):
            if section:
                yield f"#### {section}"
            yield _table(FULL_HEADER, (row.cells() for row in rows))


def _conditions(run: Run) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    return f"Measured with `{run.settings}` on {run.machine}. Versions: {versions}."


def _coverage(runs: dict[str, Run]) -> Iterator[str]:
    verdicts = [row.met for run in runs.values() for row in run.rows if row.met is not None]
    yield f"In the full tables, {sum(verdicts)} of the {len(verdicts)} rows with a target meet it."
    if missing := [f"`{suite}` ({TITLES[suite]})" for suite in TITLES if suite not in runs]:
        yield f"**Not measured in this run**, and so in no table or count: {', '.join(missing)}."


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    rules = ["--:" if name in FIGURES else "---" for name in header]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rules, *rows])
