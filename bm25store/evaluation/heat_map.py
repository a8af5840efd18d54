"""Tuning trials drawn as a k1 by b table."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Final

from bm25store.evaluation.strategies import B_GRID, K1_GRID, Trial

# Terminal colours from dark blue to yellow, each with a text colour that reads well on it.
_COLOURS: Final = ((17, 15), (18, 15), (24, 15), (30, 15), (36, 16), (78, 16), (149, 16), (226, 16))
_SHADES: Final = " .:+#"


def heat_map(trials: Sequence[Trial], *, colour: bool) -> str:
    """Each cell has the best of the trials nearest to it; the best of all has a star."""
    cells: dict[tuple[float, float], float] = {}
    for trial in trials:
        cells[_cell(trial)] = max(trial.value, cells.get(_cell(trial), trial.value))
    best = _cell(max(trials, key=lambda trial: trial.value))
    ranked = sorted(cells.values())

    def draw(cell: tuple[float, float]) -> str:
        if cell not in cells:
            return f"{'-':^8}"
        # By rank: on a linear scale the poor row of k1 = 0 would flatten all the others.
        heat = bisect_left(ranked, cells[cell]) / len(ranked)
        shade = " " if colour else _SHADES[int(heat * len(_SHADES))]
        text = f" {cells[cell]:.4f}{'*' if cell == best else shade}"
        if not colour:
            return text
        background, foreground = _COLOURS[int(heat * len(_COLOURS))]
        return f"\x1b[48;5;{background};38;5;{foreground}m{text}\x1b[0m"

    rows = ["k1 \\ b" + "".join(f"{b:^8.2f}" for b in B_GRID)]
    rows += [f"{k1:5.1f} " + "".join(draw((k1, b)) for b in B_GRID) for k1 in K1_GRID]
    return "\n".join(row.rstrip() for row in rows)


def _cell(trial: Trial) -> tuple[float, float]:
    return _nearest(K1_GRID, trial.scorer.k1), _nearest(B_GRID, trial.scorer.b)


def _nearest(grid: Sequence[float], value: float) -> float:
    return min(grid, key=lambda point: abs(point - value))
