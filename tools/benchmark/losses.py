"""The work that some peer does better, gathered by kind of call."""

import re
from dataclasses import dataclass, replace

from tools.benchmark.results import Run
from tools.benchmark.rows import FLOORS, OURS, Row

NEGLIGIBLE_SECONDS = 20e-6

# The first pattern that a row's label matches gives its kind.
KINDS = {
    "`suggest`": "`suggest`",
    "Typos and prefixes": "fuzzy=|prefix=|Keystroke",
    "Small commits": "Commit|`add` one|Replace one|`delete|churn",
    "Building and size": "Build|`add` all|^Size",
    "Upkeep": "`(backup|check|compact|rebuild|merge)`",
    "A new process": "(?i)import, open|^`bm25store ",
    "Reading documents": "`get`|`id in store`|`len`|Iterate",
    "`similar` and `explain`": "`similar`|`explain`",
    "Filters, counts, facets and sorting": "(?i)filter that|where=|count|facets|sort|order_by=",
    "Phrases and Boolean queries": "(?i)phrase|^AND|match=|required",
    "Ranked search": "Top \\d|`search`|offset=|two threads",
}
OTHER = "Other calls"


@dataclass(frozen=True)
class Loss:
    kind: str
    worst: Row
    lost: int
    raced: int


def by_kind(runs: dict[str, Run]) -> list[Loss]:
    """Each kind of call in which a row is lost, worst first."""
    kinds: dict[str, list[Row]] = {}
    for row in filter(_matters, _contests(runs)):
        kind = next((kind for kind in KINDS if re.search(KINDS[kind], row.label)), OTHER)
        kinds.setdefault(kind, []).append(row)
    losses = [
        Loss(kind, min(lost, key=_ratio), len(lost), len(rows))
        for kind, rows in kinds.items()
        if (lost := [row for row in rows if _ratio(row) < 1])
    ]
    return sorted(losses, key=lambda loss: _ratio(loss.worst))


def _contests(runs: dict[str, Run]) -> list[Row]:
    """Each piece of work once, however many targets it has, beside every other search engine."""
    works: dict[tuple[str, str, str], Row] = {}
    for suite, run in runs.items():
        for row in run.rows:
            rivals = [name for name in row.peers if OURS not in name and name not in FLOORS]
            if rivals:
                earlier = works.get(key := (suite, row.section, row.label))
                values = (earlier.values if earlier else {}) | row.against(*rivals).values
                works[key] = replace(row, values=values)
    return list(works.values())


def _matters(row: Row) -> bool:
    slower = max(row.values[OURS], row.values[row.peers[0]])
    return row.unit != "s" or slower >= NEGLIGIBLE_SECONDS


def _ratio(row: Row) -> float:
    assert row.ratio is not None
    return row.ratio
