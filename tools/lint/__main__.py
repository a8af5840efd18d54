"""Check the package's types and imports, on a shadow copy in which Cython is plain Python."""

import argparse
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from tools.lint import shadow

ROOT = Path(__file__).parents[2]
SETTINGS = ROOT / "pyproject.toml"
CHECKERS = {
    "types": ["mypy", "--config-file", SETTINGS, shadow.PACKAGE],
    "imports": ["lint-imports", SETTINGS, "--no-cache", "--no-logo"],
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.lint", description=__doc__)
    parser.add_argument("only", nargs="?", choices=CHECKERS, help="run just this check")
    parser.add_argument("--project", type=Path, default=ROOT, help="the folder of the package")
    options = parser.parse_args()
    project = options.project.resolve()
    copy = project / "build" / "shadow"
    shadow.write(project, copy)
    environment = os.environ | {
        "MYPY_CACHE_DIR": str(project / ".mypy_cache"),
        "PYTHONPATH": os.pathsep.join([str(copy), str(ROOT)]),
    }
    failed = False
    for name in [options.only] if options.only else CHECKERS:
        program, *arguments = CHECKERS[name]
        command = [Path(sysconfig.get_path("scripts"), program), *arguments]
        # From inside the copy, the paths in a message are those of the real files too.
        failed |= subprocess.run(command, cwd=copy, env=environment).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
