"""What a .pxd file declares, as Python. Cython's own parser reads it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from Cython.Compiler import Nodes
from Cython.Compiler.TreeFragment import parse_from_strings

ANY = "typing.Any"
# Qualified, because an attribute may itself be named `list`.
_PYTHON_TYPES = {"object": ANY} | {
    name: f"builtins.{name}"
    for name in ("bytearray", "bytes", "dict", "frozenset", "list", "set", "str", "tuple")
}


@dataclass
class Declarations:
    """Functions and methods are left out if the .py file has them, with their annotations."""

    statements: list[str] = field(default_factory=list)  # imports, typedefs and constants
    definitions: list[str] = field(default_factory=list)  # structs and C's functions
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)  # types, by class and name


def read(path: Path, package: str) -> Declarations:
    tree = parse_from_strings(path.stem, path.read_text(encoding="utf-8"), level="module_pxd")
    found = Declarations()
    for node in _statements(tree.body):
        _declare(node, package, found)
    return found


def _declare(node: Nodes.Node, package: str, found: Declarations) -> None:
    match node:
        case Nodes.FromCImportStatNode(module_name="libc.stdint"):
            for _, name, alias in node.imported_names:
                found.statements.append(f"{alias or name}: typing.TypeAlias = builtins.int")
        case Nodes.FromCImportStatNode():
            module = "." * (node.relative_level or 0) + _import_path(node.module_name, package)
            for _, name, alias in node.imported_names:
                found.statements.append(f"from {module} import {name}" + _renamed(alias))
        case Nodes.CImportStatNode():
            module = _import_path(node.module_name, package)
            found.statements.append(f"import {module}" + _renamed(node.as_name))
        case Nodes.CTypeDefNode():
            name, kind = _name(node.declarator), _type(node.base_type, node.declarator)
            found.statements.append(f"{name}: typing.TypeAlias = {kind}")
        case Nodes.CEnumDefNode():
            found.statements += [f"{item.name}: builtins.int" for item in node.items]
            if node.name:
                found.statements.append(f"{node.name}: typing.TypeAlias = builtins.int")
        case Nodes.CStructOrUnionDefNode(attributes=[_, *_]):
            members = [f"{name}: {kind}" for name, kind in _variables(node.attributes).items()]
            found.definitions.append(
                f"@dataclasses.dataclass\nclass {node.name}: {'; '.join(members)}"
            )
        case Nodes.CClassDefNode():
            found.attributes[node.class_name] = _variables(list(_statements(node.body)))
        case Nodes.CVarDefNode():
            found.statements += [f"{name}: {kind}" for name, kind in _variables([node]).items()]
        case Nodes.CDefExternNode():
            for inner in _statements(node.body):
                _declare(inner, package, found)
                for declarator in getattr(inner, "declarators", ()):
                    if function := _function(declarator):
                        arguments = ", ".join([ANY] * len(function.args))
                        result = _type(inner.base_type, declarator)
                        kind = f"typing.Callable[[{arguments}], {result}]"
                        found.statements.append(f"{_name(declarator)}: {kind}")


def _statements(node: Nodes.Node | None) -> Iterator[Nodes.Node]:
    if isinstance(node, Nodes.StatListNode):
        for inner in node.stats:
            yield from _statements(inner)
    elif node is not None:
        yield node


def _import_path(module: str, package: str) -> str:
    """Modules outside the package, such as libc's, stay where pure Python mode has them."""
    return module if module.partition(".")[0] in (package, "") else f"cython.cimports.{module}"


def _renamed(alias: str | None) -> str:
    return f" as {alias}" if alias else ""


def _variables(nodes: list[Nodes.Node]) -> dict[str, str]:
    return {
        _name(declarator): _type(node.base_type, declarator)
        for node in nodes
        if isinstance(node, Nodes.CVarDefNode)
        for declarator in node.declarators
        if not _function(declarator)
    }


def _layers(declarator: Nodes.Node) -> Iterator[Nodes.Node]:
    """A declarator nests: `*f()` is a pointer, around a function, around a name."""
    while not isinstance(declarator, Nodes.CNameDeclaratorNode):
        yield declarator
        declarator = declarator.base
    yield declarator


def _name(declarator: Nodes.Node) -> str:
    return [*_layers(declarator)][-1].name


def _function(declarator: Nodes.Node) -> Nodes.CFuncDeclaratorNode | None:
    around_name = [None, *_layers(declarator)][-2]
    return around_name if isinstance(around_name, Nodes.CFuncDeclaratorNode) else None


def _type(base: Nodes.Node, declarator: Nodes.Node) -> str:
    """The type of a variable, or of what a function returns."""
    is_plain = isinstance(
        declarator.base if declarator is _function(declarator) else declarator,
        Nodes.CNameDeclaratorNode,
    )
    if not is_plain or not isinstance(base, Nodes.CSimpleBaseTypeNode):
        return ANY
    if base.is_basic_c_type:
        return f"cython.{base.name}"
    return _PYTHON_TYPES.get(base.name) or ".".join([*base.module_path, base.name])
