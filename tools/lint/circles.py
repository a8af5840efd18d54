"""A contract for the circles that `acyclic_siblings` misses: those through an `__init__.py`."""

from graphlib import CycleError, TopologicalSorter

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class AcyclicModules(Contract):
    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        # The top package is left out. It names every layer, but imports each on first use.
        imports = {
            module: sorted(graph.find_modules_directly_imported_by(module) - {module})
            for module in sorted(graph.modules)
            if "." in module
        }
        circles = []
        while circle := _find_circle(imports):
            circles.append(circle)
            imports[circle[0]].remove(circle[1])
        return ContractCheck(kept=not circles, metadata={"circles": circles})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for circle in check.metadata["circles"]:
            output.print_error(" -> ".join(circle))
            output.new_line()


def _find_circle(imports: dict[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []
