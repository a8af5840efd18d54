"""The results in the work folder: one JSON file, in which each suite has its latest run."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from tools.benchmark.rows import Row
from tools.benchmark.suites import LARGE

FILE = "results.json"


@dataclass(frozen=True)
class Run:
    rows: list[Row]
    seconds: float
    settings: str  # the options that chose the work
    machine: str
    versions: dict[str, str]
    code: int = 0  # a checksum of bm25store's source


def load(work: Path) -> dict[str, Run]:
    path = work / FILE
    saved = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return {
        suite: Run(**{**run, "rows": [Row(**row) for row in run["rows"]]})
        for suite, run in saved.items()
    }


def current(runs: dict[str, Run]) -> dict[str, Run]:
    """Without each large suite that ran before all the usual ones, and on other code."""
    usual = [suite for suite in runs if suite not in LARGE]
    before = list(runs)[: list(runs).index(usual[0])] if usual else []
    codes = {runs[suite].code for suite in usual}
    return {suite: run for suite, run in runs.items() if suite not in before or run.code in codes}


def save(work: Path, suite: str, run: Run) -> None:
    """The suites are kept in the order in which they ran."""
    earlier = {name: each for name, each in load(work).items() if name != suite}
    runs = {name: asdict(each) for name, each in {**earlier, suite: run}.items()}
    staged = work / f"{FILE}.new"
    staged.write_text(json.dumps(runs, indent=1, ensure_ascii=False), encoding="utf-8")
    staged.replace(work / FILE)
