"""How a reading call begins. While no commit comes, it costs one system call."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis.query_terms import QueryAnalyzer
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.search.ranking.formula import Formula
from cython.cimports.bm25store.search.searcher import new_searcher
from cython.cimports.bm25store.storage.btree.tree import Tree
from cython.cimports.bm25store.storage.reading import Reading

from bm25store.index.view_cache import require_kept, view_cache_of
from bm25store.search.ranking.scorers import Scorer, not_a_scorer
from bm25store.storage import keys
from bm25store.storage.btree.inspection import OutdatedFile
from bm25store.storage.reading import Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager
    from typing import Any

    from bm25store.api.handle import Handle
    from bm25store.search.searcher import Searcher
    from bm25store.storage.btree.pages import Pages
    from bm25store.storage.private_copy import PrivateCopy


@cython.final
@cython.cclass
class _State:
    """One state as a reader last saw it. What a search needs is added by the first search."""

    tree: Tree  # the last in which it was found
    lock: Any
    view: View
    analysis: QueryAnalyzer
    formula: Formula  # of the saved scorer


@cython.final
@cython.cclass
class ReadSession:
    """It sees the latest commit or, once it is pinned, always the same one.

    With `copy_of`, an outdated file is read through the upgraded copy that this function gives.
    """

    _handle: Any
    _database: Any
    _pin: Any
    _state: _State
    _copy_of: Any
    _copy: Any  # that it is pinned to

    def __init__(
        self, handle: Handle, copy_of: Callable[[Handle, Pages], PrivateCopy | None] | None = None
    ) -> None:
        self._handle, self._database, self._copy_of = handle, handle.database, copy_of

    def pinned(self) -> ReadSession:
        """A session that stays in the present state until it is released."""
        pinned: ReadSession = ReadSession(self._handle)
        state: _State = _State.__new__(_State)
        visit: _Visit = self._visit()
        with visit as view:
            state.view, state.lock, state.tree = view, view.manifest.lock, visit.tree
            pinned._state, pinned._database, pinned._copy = state, visit._database, visit.copy
            pinned._pin = Pin(visit._database)
            try:
                pinned._pin.attach(visit.file)
                pinned._pin.keep(state.lock)
                visit.file.shared.linger(None)  # or the state would be kept after its release
            except BaseException:
                pinned.release()
                raise
        return pinned

    def release(self) -> None:
        self._pin.release()
        self._copy = None

    def view_and_file(self) -> tuple[View, int, Pages]:
        """The latest state, with the format and the headers of the file at the handle's path."""
        visit: _Visit = self._visit()
        with visit as view:
            if visit.copy is not None:
                return view, visit.outdated_format, visit.outdated_pages
            marker = visit.steadily(lambda: visit.tree.get(keys.FORMAT))
            return view, int(marker.removeprefix(keys.FORMAT_NAME)), visit.tree.pages

    def viewing(self) -> AbstractContextManager[View]:
        return self._visit()

    def searching(self, where: Any, scorer: Any = None) -> AbstractContextManager[Searcher]:
        visit: _Visit = self._visit()
        visit.searches, visit.where, visit.scorer = True, where, scorer
        return visit

    @cython.cfunc
    def _visit(self) -> _Visit:
        if self._handle.closed:
            self._handle.require_open()
        visit: _Visit = _Visit.__new__(_Visit)
        visit.session, visit._database, visit._pin = self, self._database, self._pin
        return visit

    @cython.cfunc
    def look(self, reading: Reading) -> _State:
        last: _State = self._state
        if self._pin is not None:
            reading.hold(last.lock)  # in case another thread ends the snapshot
            self._pin.require_open()
            if last.tree is not reading.tree:
                require_kept(reading, last.view)
                last.tree = reading.tree
            return last
        if last is not None and last.tree is reading.tree and reading.hold(last.lock):
            return last
        view: View = view_cache_of(reading).view(reading)
        if self._copy_of is not None and reading._database is self._database:
            self._handle.require_current(view.settings, reading.tree.pages)
        state: _State = last
        if last is None or last.view is not view:
            state = _State.__new__(_State)
            state.view, state.lock = view, view.manifest.lock
        state.tree, self._state = reading.tree, state
        return state

    @cython.cfunc
    def searcher(self, state: _State, where: Any, scorer: Any) -> Any:
        if state.formula is None:
            _, state.analysis, saved = self._handle.prepared(state.view.settings)
            state.formula = Formula(state.view, saved)
        if scorer is None:
            return new_searcher(state.formula, state.analysis, where)
        if not isinstance(scorer, Scorer):
            raise not_a_scorer(scorer)
        return new_searcher(Formula(state.view, scorer), state.analysis, where)


@cython.final
@cython.cclass
class _Visit(Reading):
    """A reading whose `with` gives a view or, if it `searches`, a searcher."""

    session: ReadSession
    searches: cython.bint
    where: Any
    scorer: Any
    # If the file is outdated:
    copy: Any
    outdated_format: cython.int
    outdated_pages: Any

    def __enter__(self) -> Any:
        while True:
            try:
                return self._open()
            except OutdatedFile as outdated:
                if self.session._copy_of is None:
                    raise
                self.outdated_format, self.outdated_pages = outdated.format, outdated.pages
            self.copy = self.session._copy_of(self.session._handle, self.outdated_pages)
            if self.copy is not None:  # else somebody has upgraded the file meanwhile
                self._database = self.copy.database

    @cython.cfunc
    def _open(self) -> Any:
        self.begin()
        try:
            state: _State = self.session.look(self)
            if self.searches:
                return self.session.searcher(state, self.where, self.scorer)
            return state.view
        except BaseException as error:
            self.end(error)
            raise
