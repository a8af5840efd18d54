"""The results in the work folder: one JSON file, in which each suite has its latest run."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from tools.benchmark.rows import Row

FILE = "results.json"


@dataclass(frozen=True)
class Run:
    rows: list[Row]
    seconds: float
    settings: str  # the options that chose the work
    machine: str
    versions: dict[str, str]


def load(work: Path) -> dict[str, Run]:
    path = work / FILE
    saved = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return {
        suite: Run(**{**run, "rows": [Row(**row) for row in run["rows"]]})
        for suite, run in saved.items()
    }


def save(work: Path, suite: str, run: Run) -> None:
    runs = {name: asdict(each) for name, each in {**load(work), suite: run}.items()}
    staged = work / f"{FILE}.new"
    staged.write_text(json.dumps(runs, indent=1, ensure_ascii=False), encoding="utf-8")
    staged.replace(work / FILE)
