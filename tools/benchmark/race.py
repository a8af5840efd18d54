"""Times several engines on the same work, taking turns, and compares their answers."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from tools.benchmark.rows import OURS, Row

Work = Sequence[tuple[Any, ...]]  # the arguments of each call
Summary = Callable[[list[float]], float]

ROUNDS = 3


@dataclass(frozen=True)
class Entry:
    """One way in which one engine can do the work. A batch entry takes all of it in one call."""

    engine: str
    run: Callable[..., Any]
    mode: str = ""
    batch: bool = False
    # Outside the timing: the work into a batch's own form, and its result into an answer a call.
    arguments: Callable[[Work], Any] = lambda work: work
    answers: Callable[[Any, int], list[Any]] = lambda result, _: result

    def lap(self, work: Work) -> tuple[list[float], list[Any]]:
        """Do the work once; give each call's seconds and answer."""
        if self.batch:
            batch = self.arguments(work)
            start = perf_counter()
            result = self.run(batch)
            seconds = perf_counter() - start
            return [seconds / len(work)] * len(work), self.answers(result, len(work))
        times, answers, run = [], [], self.run
        for arguments in work:
            start = perf_counter()
            answer = run(*arguments)
            times.append(perf_counter() - start)
            answers.append(answer)
        return times, answers


def race(label: str, entries: Iterable[Entry], work: Work, *, rounds: int = ROUNDS) -> Row:
    """The mean over the calls of each call's best time."""
    return race_rounds(label, entries, [work] * rounds)


def race_rounds(label: str, entries: Iterable[Entry], rounds: Sequence[Work]) -> Row:
    """As `race`, with each round's own work, for arguments that must not repeat.

    A batch cannot show its calls' times, and a sum of bests is less than the best sum. So if any
    engine runs a batch, every engine is given its best whole round.
    """
    chosen = best_modes(entries, rounds[0])
    laps, answers = _take_turns(chosen, rounds)
    if any(entry.batch for entry in chosen):
        values = {name: min(map(statistics.fmean, times)) for name, times in laps.items()}
    else:
        values = {
            name: statistics.fmean(map(min, zip(*times, strict=True)))
            for name, times in laps.items()
        }
    return _row(label, values, chosen, answers, len(rounds[0]))


def race_once(entries: Iterable[Entry], work: Work, summaries: dict[str, Summary]) -> list[Row]:
    """Make each call once and count it, however slow: for writes and for tail latency.

    Gives a row for each label in `summaries`.
    """
    chosen = best_modes(entries, work)
    turn = max(1, len(work) // 10)
    laps, answers = _take_turns(chosen, [work[at : at + turn] for at in range(0, len(work), turn)])
    times = {name: [time for lap in own for time in lap] for name, own in laps.items()}
    return [
        _row(label, {name: summary(times[name]) for name in times}, chosen, answers, len(work))
        for label, summary in summaries.items()
    ]


def percentile_99(times: list[float]) -> float:
    return sorted(times)[len(times) * 99 // 100]


def best_modes(entries: Iterable[Entry], work: Work) -> list[Entry]:
    """Keep each engine's fastest entry, by a trial on a quarter of the work."""
    by_engine: dict[str, list[Entry]] = {}
    for entry in entries:
        by_engine.setdefault(entry.engine, []).append(entry)
    trial = work[::4]

    def trial_seconds(entry: Entry) -> float:
        return min(sum(entry.lap(trial)[0]) for _ in range(2))

    return [min(own, key=trial_seconds) if own[1:] else own[0] for own in by_engine.values()]


def agreement(ours: list[Any], theirs: list[Any]) -> float | None:
    """From 0 to 1: the mean overlap of lists, or the share of other answers that are equal.

    Calls that both sides answer with nothing say nothing, and are left out.
    """
    shares = [
        len(set(one) & set(other)) / max(len(set(one)), len(set(other)))
        if isinstance(one, list)
        else float(one == other)
        for one, other in zip(ours, theirs, strict=True)
        if (one or other) and one is not None and other is not None
    ]
    return statistics.fmean(shares) if shares else None


def gap(ours: list[Any], theirs: list[Any]) -> float:
    """How far apart two series of counts are, as a share of their total; 0 for other answers."""
    pairs = [pair for pair in zip(ours, theirs, strict=True) if set(map(type, pair)) == {int}]
    total = sum(map(max, pairs))
    return float(sum(abs(one - other) for one, other in pairs) / total) if total else 0


def _take_turns(
    entries: list[Entry], rounds: Sequence[Work]
) -> tuple[dict[str, list[list[float]]], dict[str, list[Any]]]:
    laps: dict[str, list[list[float]]] = {entry.engine: [] for entry in entries}
    answers: dict[str, list[Any]] = {entry.engine: [] for entry in entries}
    for number, work in enumerate(rounds):
        first = number % len(entries)  # nobody always follows the same neighbour
        for entry in entries[first:] + entries[:first]:
            times, given = entry.lap(work)
            laps[entry.engine].append(times)
            answers[entry.engine] += given
    return laps, answers


def _row(
    label: str,
    values: dict[str, float],
    entries: list[Entry],
    answers: dict[str, list[Any]],
    calls: int,
) -> Row:
    shares = {name: agreement(answers[OURS], answers[name]) for name in answers if name != OURS}
    return Row(
        label,
        values,
        calls=calls,
        modes={entry.engine: entry.mode for entry in entries if entry.mode},
        agreement={name: share for name, share in shares.items() if share is not None},
        gaps={name: apart for name in shares if (apart := gap(answers[OURS], answers[name]))},
    )
