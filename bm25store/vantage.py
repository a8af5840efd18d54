"""How a reading call begins. While no commit comes, it costs one system call."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis.queries import QueryAnalyzer
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.search.scoring import Formula
from cython.cimports.bm25store.search.searcher import new_searcher
from cython.cimports.bm25store.storage.reading import Reading
from cython.cimports.bm25store.storage.tree import Tree

from bm25store.index.catalog import catalog_of, require_kept
from bm25store.search.scorers import Scorer, not_a_scorer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from typing import Any

    from bm25store.handle import Handle
    from bm25store.search.searcher import Searcher
    from bm25store.storage.reading import Pin


@cython.final
@cython.cclass
class _Sight:
    """One state as a reader last saw it. What a search needs is added by the first search."""

    tree: Tree  # the last in which it was found
    lock: Any
    view: View
    analysis: QueryAnalyzer
    formula: Formula  # of the saved scorer


@cython.final
@cython.cclass
class Vantage:
    """It sees the latest commit or, with a `pin`, always the one that it saw first."""

    _handle: Any
    _database: Any
    _pin: Any
    _sight: _Sight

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
        visit.vantage, visit._database, visit._pin = self, self._database, self._pin
        return visit

    @cython.cfunc
    def look(self, reading: Reading) -> _Sight:
        last: _Sight = self._sight
        if last is not None and self._pin is not None:
            reading.hold(last.lock)  # in case another thread ends the snapshot
            self._pin.require_open()
            if last.tree is not reading.tree:
                require_kept(reading, last.view)
                last.tree = reading.tree
            return last
        if last is not None and last.tree is reading.tree and reading.hold(last.lock):
            return last
        view: View = catalog_of(reading).view(reading)
        sight: _Sight = last
        if last is None or last.view is not view:
            sight = _Sight.__new__(_Sight)
            sight.view, sight.lock = view, view.manifest.lock
        sight.tree, self._sight = reading.tree, sight
        return sight

    @cython.cfunc
    def searcher(self, sight: _Sight, where: Any, scorer: Any) -> Any:
        if sight.formula is None:
            _, sight.analysis, saved = self._handle.prepared(sight.view.settings)
            sight.formula = Formula(sight.view, saved)
        if scorer is None:
            return new_searcher(sight.formula, sight.analysis, where)
        if not isinstance(scorer, Scorer):
            raise not_a_scorer(scorer)
        return new_searcher(Formula(sight.view, scorer), sight.analysis, where)


@cython.final
@cython.cclass
class _Visit(Reading):
    """A reading whose `with` gives a view or, if it `searches`, a searcher."""

    vantage: Vantage
    searches: cython.bint
    where: Any
    scorer: Any

    def __enter__(self) -> Any:
        self.begin()
        try:
            sight: _Sight = self.vantage.look(self)
            if self.searches:
                return self.vantage.searcher(sight, self.where, self.scorer)
            return sight.view
        except BaseException as error:
            self.end(error)
            raise
