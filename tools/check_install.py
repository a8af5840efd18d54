"""Checks that bm25store installs as a user would install it, and then works.

    python tools/check_install.py python3.11 python3.12 python3.13

For each interpreter, a wheel is built from the sdist and installed into a new environment. The
last one also installs from a git URL. Both start from a clone of the last commit and run outside
it, so neither an untracked file nor the checkout can hide what a package lacks. It needs `build`.
CFLAGS=-O0 shortens the compiling.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

DOCUMENTS = [
    {"id": "en", "text": "Restoring photos from a backup"},
    {"id": "zh", "text": "如何备份手机里的照片"},
]
# Between them the queries need the stemmer, jieba's dictionary and the traditional table.
EXPECTED = {"restored photo": "en", "怎样备份照片": "zh", "備份手機": "zh"}


def run(*command: str | Path, cwd: Path) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def check_installed(folder: Path) -> None:
    """Indexes and searches with the bm25store that this interpreter has."""
    command = [sys.executable, "-m", "bm25store"]
    (folder / "notes.jsonl").write_text("\n".join(map(json.dumps, DOCUMENTS)))
    run(*command, "index", "notes.bm25", "notes.jsonl", cwd=folder)
    for query, id in EXPECTED.items():
        lines = run(*command, "search", "notes.bm25", query, "--json", cwd=folder).splitlines()
        if [json.loads(line)["id"] for line in lines] != [id]:
            sys.exit(f"{query!r} should find only {id!r}, but gave {lines}")
    run(*command, "check", "notes.bm25", cwd=folder)
    for name in ("py.typed", "web/static/index.html", "_pyinstaller/hook-bm25store.py"):
        if not files("bm25store").joinpath(name).is_file():
            sys.exit(f"the installed package lacks {name}")


def check_source(interpreter: str, source: str, folder: Path) -> None:
    folder.mkdir()
    run(interpreter, "-m", "venv", "venv", cwd=folder)
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    python = scripts / "python"
    run(python, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", source, cwd=folder)
    [wheel] = folder.glob("*.whl")
    run(python, "-m", "pip", "install", wheel, cwd=folder)
    run(scripts / "bm25store", "--help", cwd=folder)
    run(python, Path(__file__).resolve(), "--installed", cwd=folder)
    origin = "a git URL" if source.startswith("git+") else "the sdist"
    print(f"ok: {wheel.name} ({wheel.stat().st_size / 1e6:.1f} MB) from {origin}", flush=True)


def check_interpreters(interpreters: list[str], folder: Path) -> None:
    clone = folder / "clone"
    run("git", "clone", Path(__file__).resolve().parent.parent, clone, cwd=folder)
    run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, clone, cwd=folder)
    [sdist] = folder.glob("*.tar.gz")
    for number, interpreter in enumerate(interpreters):
        check_source(interpreter, str(sdist), folder / f"sdist-{number}")
    check_source(interpreters[-1], f"git+{clone.as_uri()}", folder / "git")


def interpreter(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise argparse.ArgumentTypeError(f"{name!r} is not a program")
    return os.path.abspath(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("interpreters", nargs="*", type=interpreter, metavar="PYTHON")
    parser.add_argument("--installed", action="store_true", help="try what is installed already")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.installed:
            check_installed(Path(folder))
        else:
            check_interpreters(args.interpreters or [sys.executable], Path(folder))


if __name__ == "__main__":
    main()
