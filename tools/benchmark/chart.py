"""Draws the headline rows as an SVG: a small panel of bars for each, on its own scale."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from tools.benchmark.rows import OURS, Row, show

COLUMNS = 3
INK, FAINT, ACCENT, NEUTRAL = "#1f2328", "#59636e", "#0969da", "#c3cad2"
# A fixed salt and no date: the same results give the same file.
STYLE: Any = {"font.size": 9, "svg.hashsalt": "speed", "text.color": INK}


def draw(path: Path, rows: list[Row]) -> None:
    lines = -(-len(rows) // COLUMNS)
    slots = max(len(row.values) for row in rows)
    with rc_context(STYLE):
        # Its own white ground keeps it readable on a dark page.
        figure = Figure(figsize=(10.2, 0.3 + 1.55 * lines), facecolor="white", layout="constrained")
        figure.get_layout_engine().set(w_pad=0.15, h_pad=0.08)  # type: ignore[union-attr,call-arg]
        for number, row in enumerate(rows, 1):
            _panel(figure.add_subplot(lines, COLUMNS, number), row, slots)
        figure.supxlabel("Time for the same work. Shorter is better.", color=FAINT, size=9)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, metadata={"Date": None})


def _panel(axes: Any, row: Row, slots: int) -> None:
    names = [OURS, *row.peers]
    values = [row.values[name] for name in names]
    bars = axes.barh(names, values, height=0.66, color=[ACCENT] + [NEUTRAL] * len(row.peers))
    axes.bar_label(bars, [show(value, row.unit) for value in values], padding=4)
    axes.set_title(f"{row.chart}\n", loc="left", weight="bold", size=10, pad=2)
    verdict = f"{row.difference} as {row.peers[0]}"
    axes.text(0, 1.04, verdict, transform=axes.transAxes, color=FAINT)
    axes.set(xlim=(0, max(values) * 1.4), ylim=(slots - 0.5, -0.5), xticks=[])
    axes.tick_params(length=0, labelcolor=INK)
    axes.spines[:].set_visible(False)
