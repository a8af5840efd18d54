"""Race bm25store against its peers, or write the saved results into the docs."""

import argparse
import sys
from importlib import import_module
from pathlib import Path
from time import perf_counter

from tools.benchmark import machine, report, results
from tools.benchmark.bench import Bench
from tools.benchmark.options import FILES, MissingFileError, Options
from tools.benchmark.rows import Row
from tools.benchmark.suites import DEFAULT, LARGE, TITLES

DOCS = Path(__file__).parents[2] / "docs"


def _suites(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in TITLES]:
        raise argparse.ArgumentTypeError(f"no suite {unknown[0]!r}; choose from {list(TITLES)}")
    return names


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    add = parser.add_argument
    add("step", nargs="?", choices=["run", "report"], default="run")
    add("--work", type=Path, required=True, metavar="DIR", help="keeps peers' indexes and results")

    add = parser.add_argument_group("run").add_argument
    for option, meaning in FILES.items():
        add(f"--{option}", dest=option, type=Path, metavar="FILE", help=meaning)
    names = f"among {', '.join(TITLES)} (default: all but {', '.join(LARGE)})"
    add("--only", type=_suites, default=DEFAULT, metavar="SUITE,...", help=names)
    add("--seed", type=int, default=0, help="chooses the samples (default 0)")
    add("--queries", type=_positive, default=300, metavar="N", help="sample size (default 300)")
    add("--documents", type=_positive, metavar="N", help="read only the start of each corpus")
    add("--keep-stores", action="store_true", help="keep and reuse bm25store's files as well")

    add = parser.add_argument_group("report").add_argument
    add("--page", type=Path, default=DOCS / "performance.md", metavar="FILE")
    add("--tables", type=Path, default=Path(__file__).with_name("results.md"), metavar="FILE")
    add("--chart", type=Path, default=DOCS / "images" / "speed.svg", metavar="FILE")
    return parser


def _print(row: Row, previous: Row | None) -> None:
    if row.section and (previous is None or previous.section != row.section):
        print(f" {row.section}")
    label, ours, peers, ratio, target = row.cells()
    print(f"  {label:<46} {ours:>9} {ratio:>7}  {target:<14}  {peers}".rstrip(), flush=True)


def _run(args: argparse.Namespace) -> None:
    files = {option: path for option in FILES if (path := getattr(args, option))}
    work = args.work.resolve()
    options = Options(work, files, args.seed, args.queries, args.documents, args.keep_stores)
    for option in files:
        options.file(option)  # a mistyped path fails now, not minutes in
    settings = f"--seed {args.seed} --queries {args.queries}"
    if args.documents:
        settings += f" --documents {args.documents}"
    work.mkdir(parents=True, exist_ok=True)
    if (busy := machine.busy_percent()) > 20:
        print(f"The machine is {busy:.0f}% busy, which will distort the timings.", file=sys.stderr)
    measured_on = machine.describe(), machine.versions(), machine.code_checksum()
    with Bench(options) as bench:
        for suite in args.only:
            print(f"{TITLES[suite]} ({suite})", flush=True)
            start = perf_counter()
            rows: list[Row] = []
            for row in import_module(f"tools.benchmark.suites.{suite}").run(bench):
                _print(row, rows[-1] if rows else None)
                rows.append(row)
            seconds = perf_counter() - start
            run = results.Run(rows, seconds, settings, *measured_on)
            results.save(work, suite, run)
            print(f"  ({suite} took {seconds:.0f} s)\n", flush=True)


def _report(args: argparse.Namespace) -> None:
    from tools.benchmark import chart

    runs = results.current(results.load(args.work))
    if not runs:
        raise report.ReportError(f"{args.work} holds no results; run some suites first")
    report.write(args.page, args.tables, runs)
    if rows := report.headline(runs):
        chart.draw(args.chart, rows)


def main() -> None:
    args = _parser().parse_args()
    try:
        (_run if args.step == "run" else _report)(args)
    except (MissingFileError, report.ReportError) as error:
        sys.exit(f"benchmark: {error}")


if __name__ == "__main__":
    main()
