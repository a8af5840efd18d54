"""Writes the saved results into a Markdown page, between its two marker comments."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from tools.benchmark.results import Run
from tools.benchmark.rows import OURS, Row
from tools.benchmark.suites import TITLES

START, END = "<!-- results -->", "<!-- end of results -->"
HEADER = ["Work", OURS, "Peers, best first", "Ratio", "Target"]


class ReportError(Exception):
    """There is nothing to report, or nowhere to put it."""


def write_page(page: Path, runs: dict[str, Run]) -> None:
    before, start, rest = page.read_text(encoding="utf-8").partition(START)
    _, end, after = rest.partition(END)
    if not (start and end):
        raise ReportError(f"{page} has no place for the tables; add {START} and then {END}")
    blocks = "\n\n".join(_blocks(runs))
    page.write_text(f"{before}{START}\n\n{blocks}\n\n{END}{after}", encoding="utf-8")


def _blocks(runs: dict[str, Run]) -> Iterator[str]:
    conditions = {suite: _conditions(run) for suite, run in runs.items()}
    usual = max(conditions.values(), key=list(conditions.values()).count)
    verdicts = [row.met for run in runs.values() for row in run.rows if row.met is not None]
    yield usual
    yield f"{sum(verdicts)} of the {len(verdicts)} rows that have a target meet it."
    for suite, title in TITLES.items():
        if suite not in runs:
            continue
        yield f"### {title}"
        if conditions[suite] != usual:
            yield conditions[suite]
        for section, rows in groupby(runs[suite].rows, key=lambda row: row.section):
            if section:
                yield f"#### {section}"
            yield _table(rows)


def _conditions(run: Run) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    return f"Measured with `{run.settings}` on {run.machine}. Versions: {versions}."


def _table(rows: Iterable[Row]) -> str:
    lines = [HEADER, ["---", "--:", "---", "--:", "---"], *(row.cells() for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
