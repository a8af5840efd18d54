"""Each mistake is planted in a small project, and the real settings must find it on its line."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HEADER = """\
from libc.stdint cimport uint32_t

ctypedef uint32_t uint32
ctypedef uint32* Numbers

cdef enum:
    ROOM = 8

cdef struct Span:
    uint32 start, end

cdef extern from *:
    uint32 count_ones "__builtin_popcount"(uint32) noexcept nogil

cdef class Box:
    cdef readonly uint32 size
    cdef readonly Box inner
    cdef readonly object label
    cdef readonly list names
    cdef Span span
    cdef Numbers numbers
    cdef uint32[ROOM] slots

    cpdef uint32 grow(self, uint32 extra)

cpdef uint32 size_of(Box box)
"""
MODULE = """\
import cython
from cython.cimports.bm25store.box import (
    ROOM,
    uint32,
)

TYPE_CHECKING = False


@cython.final
@cython.cclass
class Box:
    if TYPE_CHECKING:
        names: list[str]

    def __init__(self, label: str = "") -> None:
        self.label = label

    def grow(self, extra: uint32) -> uint32:
        spare = cython.declare(uint32[ROOM])
        self.size += extra + spare[0] + self.slots[0] + self.numbers[0]
        return self.size


@cython.exceptval(check=False)
def size_of(box: Box) -> uint32:
    return box.size
"""
COMPILED_CALLER = """\
import cython
from cython.cimports.bm25store.box import Box, Span, count_ones, size_of


@cython.cfunc
def use(box: Box, address: cython.p_void) -> None:
    print(Span(0, 1), count_ones(size_of(box)), box.inner.grow(box.span.end))
"""
PLAIN_CALLER = """\
from bm25store.box import Box, size_of


def use(box: Box) -> None:
    print(size_of(box.inner), box.label.upper())
"""
MISTAKES = {
    "box.sise": "attr-defined",
    "box.inner.sise": "attr-defined",
    "box.groww(1)": "attr-defined",
    "box.grow(1, 2)": "call-arg",
    "box.grow(box)": "arg-type",
    "size_of('box')": "arg-type",
    "box.label.uper()": "attr-defined",
    "box.names[0].uper()": "attr-defined",
}
COMPILED_MISTAKES = MISTAKES | {
    "box.span.stop": "attr-defined",
    "cython.cast(Box, address).sise": "attr-defined",
    "cython.declare(Span).stop": "attr-defined",
    "count_ones(1, 2)": "call-arg",
    "use(box)": "call-arg",
}


def lint(project, check):
    command = [sys.executable, "-m", "tools.lint", check, "--project", project]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def append(project, files):
    for name, text in files.items():
        path = project / "bm25store" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(text)


def test_types_are_checked_in_compiled_modules_and_their_callers(tmp_path):
    sources = {"box.py": MODULE, "compiled.py": COMPILED_CALLER, "plain.py": PLAIN_CALLER}
    append(tmp_path, {"__init__.py": "", "box.pxd": HEADER, **sources})
    sound = lint(tmp_path, "types")
    assert sound.returncode == 0, sound.stdout + sound.stderr

    expected = set()
    for name, mistakes in {
        "box.py": MISTAKES,
        "compiled.py": COMPILED_MISTAKES,
        "plain.py": MISTAKES,
    }.items():
        append(tmp_path, {name: "\n\ndef mistaken(box: Box, address: int) -> None:\n"})
        for mistake, code in mistakes.items():
            append(tmp_path, {name: f"    {mistake}\n"})
            line = (tmp_path / "bm25store" / name).read_text().count("\n")
            expected.add((str(Path("bm25store", name)), line, f"[{code}]"))
    planted = lint(tmp_path, "types")
    errors = [line.split(":") for line in planted.stdout.splitlines() if ": error: " in line]
    assert planted.returncode == 1
    assert {(path, int(line), rest[-1].split()[-1]) for path, line, *rest in errors} == expected


@pytest.fixture
def layers(tmp_path):
    """The real package's folders and modules, all empty, but for what the contracts must find."""
    shutil.copytree(
        ROOT / "bm25store",
        tmp_path / "bm25store",
        ignore=shutil.ignore_patterns("*.so", "*.pyd", "*.pxd", "__pycache__"),
        copy_function=lambda _, target: Path(target).touch(),
    )
    append(
        tmp_path,
        {"__init__.py": "import bm25store.errors\n", "storage/__init__.py": "import lmdb\n"},
    )
    return tmp_path


def cimport(module):
    return f"import cython\nfrom cython.cimports.bm25store.{module} import Thing\n"


def test_a_cimport_downwards_or_of_a_modules_own_header_is_allowed(layers):
    append(
        layers,
        {
            "index/high.py": cimport("index.high"),
            "index/high.pxd": "from bm25store.support.low cimport Other\n",
            "support/low.pxd": "ctypedef int Other\n",
        },
    )
    result = lint(layers, "imports")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("contract", "files"),
    [
        pytest.param(
            "Imports point down",
            {"support/low.py": cimport("index.high"), "index/high.py": ""},
            id="upward cimport",
        ),
        pytest.param(
            "Imports point down",
            {"support/low.pxd": "from bm25store.index.high cimport Thing\n", "index/high.py": ""},
            id="upward cimport in a header",
        ),
        pytest.param(
            "Imports point down",
            {"support/low.pxd": "cimport bm25store.index.high as high\n", "index/high.py": ""},
            id="upward cimport of a whole module",
        ),
        pytest.param(
            "No circle between modules",
            {
                "index/one.py": cimport("index.two"),
                "index/two.py": "if TYPE_CHECKING:\n    from bm25store.index.one import Thing\n",
            },
            id="circle of a cimport and an import for types",
        ),
        pytest.param(
            "No circle between modules",
            {
                "index/__init__.py": "from bm25store.index.one import Thing\n",
                "index/one.py": "from bm25store.index import Other\n",
            },
            id="circle through a package",
        ),
        pytest.param(
            "No circle between folders",
            {
                "index/left/__init__.py": "",
                "index/left/one.py": cimport("index.right.two"),
                "index/left/two.py": "",
                "index/right/__init__.py": "",
                "index/right/one.py": cimport("index.left.two"),
                "index/right/two.py": "",
            },
            id="circle of folders",
        ),
        pytest.param(
            "Only storage imports lmdb", {"index/one.py": "import lmdb\n"}, id="lmdb elsewhere"
        ),
        pytest.param(
            "Fronts use only the public interface",
            {"web/one.py": cimport("index.two"), "index/two.py": ""},
            id="front that reaches inside",
        ),
    ],
)
def test_a_wrong_import_breaks_its_contract(layers, contract, files):
    append(layers, files)
    result = lint(layers, "imports")
    assert result.returncode == 1
    assert f"{contract} BROKEN" in result.stdout
