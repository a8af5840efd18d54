"""How a reading call begins. While no commit comes, it costs only LMDB's read transaction."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis.queries import QueryAnalyzer
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.native import uint64
from cython.cimports.bm25store.search.scoring import Formula
from cython.cimports.bm25store.search.searcher import new_searcher
from cython.cimports.bm25store.storage.reading import Reading

from bm25store.index.catalog import catalog_of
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

    state: uint64
    epoch: uint64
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
        visit.vantage, visit.database, visit._pin = self, self._database, self._pin
        return visit

    @cython.cfunc
    def look(self, reading: Reading) -> _Sight:
        last: _Sight = self._sight
        pinned: cython.bint = last is not None and self._pin is not None
        epoch: uint64 = self._database.epoch
        if last is not None and last.epoch == epoch and (pinned or last.state == reading.state):
            return last
        catalog = catalog_of(self._database)
        sight: _Sight = _Sight.__new__(_Sight)
        sight.state, sight.epoch = reading.state, epoch
        sight.view = catalog.reopened(reading, last.view) if pinned else catalog.view(reading)
        self._sight = sight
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
