"""Run one harness at full length. It prints its figures, and exits with 1 if a promise broke."""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

# Each is a module here with `run(folder, **options)`. These are its options and their defaults.
HARNESSES: dict[str, dict[str, int | None]] = {
    "kills": {"count": 1000, "seed": 0},
    "upgrades": {"count": 200, "seed": 0},
    "mishaps": {"count": 1400, "seed": 0},
    "power": {"count": 1000, "seed": 0},
    "faults": {"steps": 24},
    "damage": {"count": 2000, "seed": 0},
    "pages": {"count": 500, "seed": 0},
    "flips": {"count": 2000, "seed": 0, "megabytes": 140},
    "sanitizer": {"short": 0},
    "fuzz": {"count": 50_000, "seed": 1},
    "large": {"corpus": None, "queries": None, "copies": 10},
    "churn": {"corpus": None, "queries": None, "rounds": 5, "commits": 20_000},
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.reliability", description=__doc__)
    commands = parser.add_subparsers(dest="name", required=True)
    for name, defaults in HARNESSES.items():
        command = commands.add_parser(name)
        for option, default in defaults.items():
            if default is None:
                command.add_argument(option, type=Path)
            else:
                command.add_argument(f"--{option}", type=int, default=default)
    options = vars(parser.parse_args())
    harness = import_module(f"tools.reliability.{options.pop('name')}")
    with tempfile.TemporaryDirectory() as folder:
        report = harness.run(Path(folder).resolve(), **options)
    print(report)
    return int(bool(report.failures))


if __name__ == "__main__":
    sys.exit(main())
