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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from typing import Any

    from bm25store.api.handle import Handle
    from bm25store.search.searcher import Searcher
    from bm25store.storage.reading import Pin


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
    """It sees the latest commit or, with a `pin`, always the one that it saw first."""

    _handle: Any
    _database: Any
    _pin: Any
    _state: _State

    def __init__(self, handle: Handle, pin: Pin | None = None) -> None:
        self._handle, self._database, self._pin = handle, handle.database, pin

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
        if last is not None and self._pin is not None:
            reading.hold(last.lock)  # in case another thread ends the snapshot
            self._pin.require_open()
            if last.tree is not reading.tree:
                require_kept(reading, last.view)
                last.tree = reading.tree
            return last
        if last is not None and last.tree is reading.tree and reading.hold(last.lock):
            return last
        view: View = view_cache_of(reading).view(reading)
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

    def __enter__(self) -> Any:
        self.begin()
        try:
            state: _State = self.session.look(self)
            if self.searches:
                return self.session.searcher(state, self.where, self.scorer)
            return state.view
        except BaseException as error:
            self.end(error)
            raise
