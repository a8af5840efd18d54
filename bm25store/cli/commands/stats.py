import argparse

from bm25store.cli import options, stores, terminal


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=False)
    parser.add_argument("--json", action="store_true", help="print the figures as one object")


def run(args: argparse.Namespace) -> int:
    with stores.for_reading(args) as store:
        stats = store.stats()
    if args.json:
        terminal.print_json([stats])
        return 0
    width = max(map(len, stats))
    for name, value in stats.items():
        if value is not None:
            print(f"{name.replace('_', ' '):{width}}  {terminal.printable(_shown(value))}")
    return 0


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={weight:g}" for name, weight in value.items())
    if isinstance(value, float):
        return f"{value:,.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
