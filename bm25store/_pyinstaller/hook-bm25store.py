"""Tells PyInstaller what its own analysis cannot see."""

import ast
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files

PACKAGE = Path(__file__).parent.parent
# These bring in large libraries, so they are bundled only if the program imports them.
OPTIONAL = {"cli", "evaluation", "integrations", "models", "sharding", "web"}


def core_imports() -> Iterator[str]:
    """Every core module, since many load on first use, and all that the compiled ones import."""
    for source in PACKAGE.rglob("*.py"):
        parts = source.relative_to(PACKAGE).with_suffix("").parts
        if parts[0] in OPTIONAL or parts[0].startswith("_"):
            continue
        yield ".".join(("bm25store", *parts)).removesuffix(".__init__")
        if any(source.with_suffix(suffix).exists() for suffix in EXTENSION_SUFFIXES):
            yield from imports_of(source)


def imports_of(source: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


# The package re-exports names from these two, which PyInstaller would otherwise follow.
excludedimports = ["bm25store.evaluation", "bm25store.sharding"]
hiddenimports = sorted({name for name in core_imports() if not name.startswith("cython")})
datas = [
    *collect_data_files("bm25store", includes=["**/*.txt", "web/static/*"]),
    *collect_data_files("jieba", includes=["dict.txt"]),
]
