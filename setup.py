"""Compiles every module that imports `cython`. The rest of the build is in pyproject.toml."""

import multiprocessing
import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup


def compiler_flags() -> list[str]:
    if os.name == "nt":
        return []
    # Unaligned loads go through casts. Contraction would round a score differently in each loop.
    flags = ["-fno-strict-aliasing", "-fno-trapping-math", "-ffp-contract=off"]
    flags += ["-g0", "-Wno-sign-compare", "-Wno-unused-function"]
    flags += ["-DCYTHON_COMPRESS_STRINGS=0"]  # or every import begins by inflating them
    if platform.system() == "Linux":
        flags += ["-fno-plt"]  # most of a short search is calls into Python's library
    if platform.machine() == "x86_64" and "arm64" not in os.environ.get("ARCHFLAGS", ""):
        flags += ["-msse4.2", "-mpopcnt"]  # every x86-64 processor since 2011
    return flags


extensions = [
    Extension(
        ".".join(path.with_suffix("").parts),
        [path.as_posix()],
        extra_compile_args=compiler_flags(),
    )
    for path in sorted(Path("bm25store").rglob("*.py"))
    if "import cython" in path.read_text(encoding="utf-8").splitlines()
    and not (os.name == "nt" and path.stem.endswith("_posix"))
]

# Cython does not see every way in which a module cimports another, so any change to a shared
# declaration has all of them translated again.
declared = max(path.stat().st_mtime for path in Path("bm25store").rglob("*.pxd"))
for translated in Path("build/bm25store").rglob("*.c"):
    if translated.stat().st_mtime < declared:
        translated.unlink()

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        # A worker that is spawned, not forked, would run this file again.
        nthreads=os.cpu_count() if multiprocessing.get_start_method() == "fork" else 0,
        compiler_directives={"language_level": 3, "cdivision": True, "auto_pickle": False},
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
