"""What a harness found."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    figures: dict[str, float] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def at_most(self, name: str, value: float, limit: float) -> None:
        self.figures[name] = value
        if value > limit:
            self.failures.append(f"{name} is {value:,.2f}, over {limit:,}")

    def __str__(self) -> str:
        return "\n".join(
            [f"{count:12,}  {name}" for name, count in sorted(self.counts.items())]
            + [f"{value:12,.2f}  {name}" for name, value in self.figures.items()]
            + [f"{len(self.failures):12,}  failures", *self.failures[:10]]
        )
