"""Writes a copy of the package that checkers can read, with the same line numbers.

In a compiled module of the copy:

- a cimport is an import, and one of the module's own .pxd is gone;
- the .pxd's cimports, typedefs and constants follow `import cython`, on its line;
- a class's attributes follow its header, which moves up over a decorator to make room;
- structs come after the last line.
"""

import ast
import builtins
import re
import shutil
from pathlib import Path

from tools.lint import pxd

PACKAGE = "bm25store"
_MARK = "import cython"  # as in setup.py
_PRELUDE = "import builtins, dataclasses, typing, cython"
# A bare `list` tells Cython the exact type, a variable of any class may hold None, and whatever
# is read through a pointer is Any.
_LENIENCE = "# mypy: allow-any-generics, no-strict-optional, no-warn-return-any"
# What tells `uint32[2 * BLOCK]` from `Cache[Segment]`.
_ARRAY_LENGTH = re.compile(r"\d[^a-z]*|[A-Z_]{2}[^a-z]*")


def write(project: Path, copy: Path) -> None:
    shutil.rmtree(copy, ignore_errors=True)
    sources = {path.with_suffix(".py") for path in (project / PACKAGE).rglob("*.pxd")}
    for source in sources.union((project / PACKAGE).rglob("*.py")):
        relative = source.relative_to(project)
        text = source.read_text(encoding="utf-8") if source.exists() else _MARK
        if _MARK in text.splitlines():
            header = source.with_suffix(".pxd")
            declared = pxd.read(header, PACKAGE) if header.exists() else pxd.Declarations()
            text = _translate(text, ".".join(relative.with_suffix("").parts), declared)
        (copy / relative).parent.mkdir(parents=True, exist_ok=True)
        (copy / relative).write_text(text, encoding="utf-8")
    shutil.copy(Path(__file__).with_name("cython.pyi"), copy)


def _translate(text: str, module: str, declared: pxd.Declarations) -> str:
    text = text.replace(f"cython.cimports.{PACKAGE}", PACKAGE)
    tree, lines = ast.parse(text), text.split("\n")
    _loosen_types(tree, lines)
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == module:
            _drop_own_import(node, lines)
        elif isinstance(node, ast.ClassDef) and node.decorator_list:
            _add_attributes(node, declared.attributes.get(node.name, {}), lines)
    lines[lines.index(_MARK)] = "; ".join([_PRELUDE, *declared.statements])
    return "\n".join([*lines, *declared.definitions, _LENIENCE, ""])


def _loosen_types(tree: ast.Module, lines: list[str]) -> None:
    """To Cython, `uint32[8]` is an array and `declare(object)` holds anything. Both become Any."""
    loose = []
    for node in ast.walk(tree):
        match node:
            case ast.AnnAssign(annotation=kind) if _is_array(kind):
                loose.append(kind)
            case ast.Call(ast.Attribute(ast.Name("cython"), "cast" | "declare"), [kind, *_]):
                if _is_array(kind) or ast.unparse(kind) == "object":
                    loose.append(kind)
    for kind in sorted(loose, key=lambda kind: -kind.col_offset):
        line = lines[kind.lineno - 1].encode()  # the offsets count bytes
        line = line[: kind.col_offset] + b"cython.p_void" + line[kind.end_col_offset :]
        lines[kind.lineno - 1] = line.decode()


def _is_array(kind: ast.expr) -> bool:
    return (
        isinstance(kind, ast.Subscript)
        and not hasattr(builtins, ast.unparse(kind.value))
        and bool(_ARRAY_LENGTH.fullmatch(ast.unparse(kind.slice)))
    )


def _drop_own_import(node: ast.ImportFrom, lines: list[str]) -> None:
    for number in range(node.lineno, node.end_lineno + 1):
        lines[number - 1] = ""
    aliases = [f"{name.asname} = {name.name}" for name in node.names if name.asname]
    lines[node.lineno - 1] = "; ".join(aliases)


def _add_attributes(node: ast.ClassDef, attributes: dict[str, str], lines: list[str]) -> None:
    """The source has the last word, since it can say more than `list` or `object`."""
    annotated, given = _annotated(node), _given_to_init(node)
    added = [
        f"{name}: {kind}"
        for name, kind in attributes.items()
        if name not in annotated and not (kind == pxd.ANY and name in given)
    ]
    if any(getattr(method, "name", None) == "__getbuffer__" for method in node.body):
        added.append(f"__buffer__: {pxd.ANY}")
    if added:
        header = node.lineno - 1
        lines[header - 1 : header + 1] = [lines[header], "    " + "; ".join(added)]


def _annotated(node: ast.ClassDef) -> set[str]:
    """The attributes that the class annotates under `if TYPE_CHECKING:`."""
    return {
        statement.target.id
        for block in node.body
        if isinstance(block, ast.If)
        for statement in block.body
        if isinstance(statement, ast.AnnAssign)
    }


def _given_to_init(node: ast.ClassDef) -> set[str]:
    """The attributes that `__init__` sets to an argument, from which mypy takes their types."""
    given = set()
    for method in node.body:
        if isinstance(method, ast.FunctionDef) and method.name == "__init__":
            arguments = {item.arg for item in ast.walk(method.args) if isinstance(item, ast.arg)}
            for statement in method.body:
                if isinstance(statement, ast.Assign):
                    targets, values = _items(statement.targets[0]), _items(statement.value)
                    for target, value in zip(targets, values, strict=False):
                        if isinstance(target, ast.Attribute) and ast.unparse(value) in arguments:
                            given.add(target.attr)
    return given


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]
