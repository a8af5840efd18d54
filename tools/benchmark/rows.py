"""A row of the results: one piece of work, each engine's figure, and the target."""

from dataclasses import dataclass, field, replace
from decimal import Decimal

OURS = "bm25store"
# These search nothing. They show the least that a commit or a new process can cost.
FLOORS = BARE_LMDB, BARE_PYTHON = "bare LMDB", "`python -c pass`"
COUNT = "count"  # a unit, beside "s" and "B"


def show(value: float, unit: str = "s") -> str:
    """Three significant figures in a fitting unit, or a whole count."""
    if unit == COUNT:
        return f"{value:,.0f}"
    scales = {"s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")], "B": [(1e6, "MB"), (1e3, "KB")]}[unit]
    scale, name = next((pair for pair in scales if value >= pair[0]), scales[-1])
    return f"{_three_figures(value / scale)} {name}"


def _three_figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{Decimal(f'{value:.3g}'):f}"


@dataclass(frozen=True)
class Row:
    """Less is better in `values`. The ratio is the best peer's value over ours."""

    label: str
    values: dict[str, float]
    unit: str = "s"
    calls: int = 1
    modes: dict[str, str] = field(default_factory=dict)
    agreement: dict[str, float] = field(default_factory=dict)
    gaps: dict[str, float] = field(default_factory=dict)  # between counts, where they differ
    target: str = ""
    met: bool | None = None
    section: str = ""
    chart: str = ""  # the row's caption in the chart, if it is drawn there

    @property
    def peers(self) -> list[str]:
        """Best first."""
        return sorted((name for name in self.values if name != OURS), key=self.values.__getitem__)

    @property
    def ratio(self) -> float | None:
        return self.values[self.peers[0]] / self.values[OURS] if self.peers else None

    @property
    def difference(self) -> str:
        """The ratio in words, from our side."""
        assert self.ratio is not None
        better, worse = ("fast", "long") if self.unit == "s" else ("small", "large")
        times, word = (self.ratio, better) if self.ratio >= 1 else (1 / self.ratio, worse)
        return f"{_three_figures(times)}× as {word}"

    @property
    def judgement(self) -> str:
        return self.target and f"{self.target}: {'met' if self.met else 'MISSED'}"

    def against(self, *peers: str) -> "Row":
        return replace(self, values={name: self.values[name] for name in (OURS, *peers)})

    def at_least(self, times: float) -> "Row":
        assert self.ratio is not None
        return replace(self, target=f"≥ {times:g}×", met=self.ratio >= times)

    def at_most(self, times: float) -> "Row":
        """We may take up to `times` as long as the peer."""
        assert self.ratio is not None
        target = f"at most {times:g}× as long"
        return replace(self, target=target, met=1 / self.ratio <= times)

    def under(self, limit: float) -> "Row":
        target = f"under {show(limit, self.unit)}"
        return replace(self, target=target, met=self.values[OURS] < limit)

    def up_to(self, limit: float) -> "Row":
        target = f"at most {show(limit, self.unit)}"
        return replace(self, target=target, met=self.values[OURS] <= limit)

    def no_slower(self) -> "Row":
        """The target of every call that has a peer and no target of its own."""
        return self.at_least(1) if self.peers else self

    def charted(self, caption: str) -> "Row":
        return replace(self, chart=caption)

    def cells(self) -> list[str]:
        """Work, our figure, the peers' figures, the ratio and the target, as text."""
        return [
            self.label,
            show(self.values[OURS], self.unit),
            "; ".join(map(self._peer_cell, self.peers)),
            "" if self.ratio is None else f"{_three_figures(self.ratio)}×",
            self.judgement,
        ]

    def _peer_cell(self, name: str) -> str:
        notes = [self.modes[name]] if name in self.modes else []
        if name in self.agreement:
            notes.append(f"agrees {self.agreement[name]:.0%}")
        if name in self.gaps:
            notes.append(f"totals {self.gaps[name] * 100:.2g}% apart")
        figure = f"{name} {show(self.values[name], self.unit)}"
        return f"{figure} ({', '.join(notes)})" if notes else figure
