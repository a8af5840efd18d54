import argparse

import shtab

from bm25store.cli import overview

_PATHS = {"STORE", "SOURCE", "OTHER", "FILE", "FOLDER"}


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS, help="the shell to complete in")


def run(args: argparse.Namespace) -> int:
    parser = overview(with_arguments=True)
    _complete_paths(parser)
    print(shtab.complete(parser, args.shell))
    return 0


def _complete_paths(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _complete_paths(command)
        elif action.metavar in _PATHS or action.dest == "store":
            vars(action)["complete"] = shtab.FILE
