"""What a run was measured on."""

import os
import platform
import zlib
from importlib import metadata
from pathlib import Path

import psutil

import bm25store

PACKAGES = [
    "bm25store",
    "tantivy",
    "bm25s",
    "numba",
    "pyterrier-pisa",
    "apsw",
    "lmdb",
    "jieba",
    "sqlite-vec",
    "lancedb",
    "haystack-ai",
]


def describe() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GiB; "
        f"{platform.system()} on {platform.machine()}; Python {platform.python_version()}"
    )


def _processor() -> str:
    info = Path("/proc/cpuinfo")  # `platform` does not know the model on Linux
    lines = info.read_text().splitlines() if info.exists() else []
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(models, platform.processor())


def versions() -> dict[str, str]:
    found = ((name, next(iter(metadata.distributions(name=name)), None)) for name in PACKAGES)
    return {name: package.version for name, package in found if package}


def code_checksum() -> int:
    """Of bm25store's source, which changes more often than its version."""
    sources = sorted(Path(bm25store.__file__).parent.rglob("*.py"))
    return zlib.crc32(b"".join(path.read_bytes() for path in sources))


def busy_percent() -> float:
    return float(psutil.cpu_percent(0.5))
