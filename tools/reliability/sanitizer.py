"""The tests, against a copy that is built with AddressSanitizer and Cython's bounds checks.

It needs gcc. Python's allocator is switched off, so that every buffer has guarded edges.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tools.reliability.report import Report

ROOT = Path(__file__).parents[2]
# These are slow, or need libraries and limits on memory that do not mix with the sanitizer.
LEFT_OUT = (
    "benchmark",
    "cli",
    "docs",
    "evaluation",
    "fronts",
    "ingest",
    "lint",
    "models",
    "sharding",
    "web",
)
# The short pass, which CI runs. Together these reach every compiled module.
SHORT = (
    "analysis",
    "core",
    "format",
    "index",
    "reliability/test_damaged_files.py",
    "reliability/test_page_reading.py",
    "search/test_as_you_type.py",
    "search/test_facet_values.py",
    "search/test_filters.py",
    "search/test_highlights.py",
    "search/test_pruning.py",
    "search/test_retrieval_stages.py",
    "search/test_syntax.py",
)
_SOURCES = ("bm25store", "tests", "tools", "docs")
# Optimising would take more time than it saves a short pass.
_FLAGS = "-fsanitize=address -fno-omit-frame-pointer -O0"


def build(folder: Path) -> dict[str, str]:
    """Compile a copy of the project into `folder`, and return the environment to run it in."""
    compiled = shutil.ignore_patterns("*.so", "__pycache__")
    for name in _SOURCES:
        shutil.copytree(ROOT / name, folder / name, ignore=compiled)
    for path in ROOT.iterdir():
        if path.is_file():
            shutil.copy(path, folder)
    for path in (folder / "bm25store").rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        path.write_text(source.replace("boundscheck(False)", "boundscheck(True)"), encoding="utf-8")
    subprocess.run(
        [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"],
        cwd=folder,
        env=os.environ | {"CFLAGS": _FLAGS, "LDFLAGS": _FLAGS},
        check=True,
    )
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    return os.environ | {
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": f"detect_leaks=0:allocator_may_return_null=1:log_path={folder}/asan",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # other packages' plugins are very slow to load here
        "PYTEST_PLUGINS": "pytest_timeout",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": str(folder),
    }


def run(folder: Path, short: int = 0) -> Report:
    report, environment = Report(), build(folder)
    for module in (folder / "bm25store").rglob("*.so"):
        assert b"__asan_report_" in module.read_bytes(), f"{module} is not instrumented"
        report.counts["modules instrumented"] += 1
    if short:
        chosen = ["-p", "xdist", "-n", "auto", "--dist", "worksteal"]
        chosen += [f"tests/{name}" for name in SHORT]
    else:
        chosen = [f"--ignore=tests/{name}" for name in LEFT_OUT]
    tests = [sys.executable, "-m", "pytest", "-q", "-m", "not unsanitized", *chosen]
    if subprocess.run(tests, cwd=folder, env=environment).returncode:
        report.failures.append("the tests failed")
    report.failures += [log.read_text() for log in folder.glob("asan.*")]
    return report
