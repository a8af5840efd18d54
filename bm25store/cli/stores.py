"""Opening the store that a command names."""

from __future__ import annotations

import argparse
import os

import bm25store
from bm25store.cli import terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from bm25store.models import Embedder


def for_reading(args: argparse.Namespace, **options: Any) -> bm25store.Store:
    """It never changes the file, not even to upgrade it."""

    def copying(documents: Iterable[Any], total: int, desc: str) -> Iterable[Any]:
        terminal.note(
            f"{args.store} is from other versions, so each run upgrades a temporary copy; "
            f"upgrade it for good with: bm25store rebuild {args.store}"
        )
        return terminal.progress(documents, total=total)

    options.update(readonly=True, immutable=args.immutable, progress=copying)
    return bm25store.open(args.store, **options)


def upgrading(documents: Iterable[Any], total: int, desc: str) -> Iterable[Any]:
    """The `progress` of a command that writes."""
    terminal.note(desc)
    return terminal.progress(documents, total=total)


def for_searching(args: argparse.Namespace, wants_model: bool) -> bm25store.Store:
    """For reading, and with the store's own model if it is wanted and there is one."""
    store = for_reading(args)
    embedder = recorded_embedder(store) if wants_model else None
    if embedder is None:
        return store
    with store:
        return for_reading(args, embed=embedder)


def for_writing(args: argparse.Namespace, **options: Any) -> bm25store.Store:
    return bm25store.open(
        args.store, create=False, timeout=args.timeout, progress=upgrading, **options
    )


def is_missing(path: str) -> bool:
    return not os.path.exists(path) or not os.path.getsize(path)


class creating:  # Not a contextlib generator, whose import `search` would pay for.
    """Opens or creates the store. A new one that a failure leaves empty is removed."""

    def __init__(self, args: argparse.Namespace, like: str | None = None, **options: Any) -> None:
        """A new store takes the settings of the store at `like`."""
        self._is_new = is_missing(args.store)
        if like and self._is_new:
            with bm25store.open(like, readonly=True, progress=upgrading) as model:
                model.blueprint()(args.store).close()
        self._store = bm25store.open(
            args.store, timeout=args.timeout, progress=upgrading, **options
        )

    def __enter__(self) -> bm25store.Store:
        return self._store

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._store:
            if error and self._is_new:
                self._store.discard()


def chosen_embedder(args: argparse.Namespace) -> Embedder | None:
    """The model that `--embed` names."""
    if args.embed is None:
        return None
    from bm25store.models import Embedder

    return Embedder() if args.embed is True else Embedder(args.embed)


def recorded_embedder(store: bm25store.Store) -> Embedder | None:
    """The model that computed the store's vectors, if one did."""
    name = store.stats()["embedder"]
    if name is None:
        return None
    from bm25store.models import Embedder

    return Embedder.recorded(name)
