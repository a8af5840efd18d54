"""Exact BM25 search in one crash-safe file on a local disk, for Chinese and English."""

from __future__ import annotations

from bm25store.errors import (
    CorruptStoreError,
    DocumentError,
    FormatError,
    MissingExtraError,
    QueryError,
    ReadOnlyError,
    SettingsError,
    StorageError,
    StoreBusyError,
    StoreClosedError,
    StoreError,
    StoreNotFoundError,
    UsageError,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.api.maintenance import rebuild, restore, verify
    from bm25store.api.reader import Reader
    from bm25store.api.salvage import Salvage, salvage
    from bm25store.api.snapshot import Snapshot
    from bm25store.api.store import Store, open
    from bm25store.api.transaction import Transaction
    from bm25store.evaluation import evaluate, tune
    from bm25store.ingest import index_folder
    from bm25store.query.nodes import And, Fuzzy, Not, Or, Phrase, Prefix, Query, Term
    from bm25store.query.parser import parse
    from bm25store.search.explain import Explanation, TermShare
    from bm25store.search.hybrid.fusion import RRF, Fusion, Weighted, fuse
    from bm25store.search.ranking.scorers import BM25, BM25L, BM25Plus, Boolean, Scorer, TfIdf
    from bm25store.search.results.hit import Hit
    from bm25store.sharding import build_sharded

__version__ = "0.1.0"

# Each module is imported when one of its names is first used, to keep start-up short.
_EXPORTS = {
    "evaluation": "evaluate tune",
    "ingest": "index_folder",
    "api.maintenance": "rebuild restore verify",
    "query.nodes": "And Fuzzy Not Or Phrase Prefix Query Term",
    "query.parser": "parse",
    "api.reader": "Reader",
    "api.salvage": "Salvage salvage",
    "search.explain": "Explanation TermShare",
    "search.hybrid.fusion": "RRF Fusion Weighted fuse",
    "search.results.hit": "Hit",
    "search.ranking.scorers": "BM25 BM25L BM25Plus Boolean Scorer TfIdf",
    "sharding": "build_sharded",
    "api.snapshot": "Snapshot",
    "api.store": "Store open",
    "api.transaction": "Transaction",
}

__all__ = [
    "BM25",
    "BM25L",
    "RRF",
    "And",
    "BM25Plus",
    "Boolean",
    "CorruptStoreError",
    "DocumentError",
    "Explanation",
    "FormatError",
    "Fusion",
    "Fuzzy",
    "Hit",
    "MissingExtraError",
    "Not",
    "Or",
    "Phrase",
    "Prefix",
    "Query",
    "QueryError",
    "ReadOnlyError",
    "Reader",
    "Salvage",
    "Scorer",
    "SettingsError",
    "Snapshot",
    "StorageError",
    "Store",
    "StoreBusyError",
    "StoreClosedError",
    "StoreError",
    "StoreNotFoundError",
    "Term",
    "TermShare",
    "TfIdf",
    "Transaction",
    "UsageError",
    "Weighted",
    "build_sharded",
    "evaluate",
    "fuse",
    "index_folder",
    "open",
    "parse",
    "rebuild",
    "restore",
    "salvage",
    "tune",
    "verify",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names.split():
                globals()[name] = getattr(__import__(f"bm25store.{module}", fromlist=[name]), name)
                return globals()[name]
        raise AttributeError(f"module 'bm25store' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
