"""The public surface is deliberate, and the reference covers it."""

import inspect
import re
from pathlib import Path

import pytest

import bm25store

NAMES = """
open Store Reader Snapshot Transaction Hit Explanation TermShare
parse Query Term Phrase Prefix Fuzzy And Or Not
Scorer BM25 BM25Plus BM25L TfIdf Boolean Fusion RRF Weighted fuse
rebuild restore verify salvage Salvage index_folder evaluate tune build_sharded
StoreError UsageError DocumentError QueryError SettingsError StoreClosedError ReadOnlyError
StoreBusyError StorageError StoreNotFoundError CorruptStoreError FormatError MissingExtraError
"""
REFERENCE = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")


def undocumented(names):
    return [name for name in names if name[0] != "_" and not re.search(f"`{name}[`(]", REFERENCE)]


def test_public_names_are_deliberate():
    assert sorted(bm25store.__all__) == sorted(NAMES.split())
    for name in bm25store.__all__:
        assert getattr(bm25store, name).__name__ == name


def test_every_error_is_a_store_error():
    for name in bm25store.__all__:
        if name.endswith("Error"):
            assert issubclass(getattr(bm25store, name), bm25store.StoreError)


def test_the_reference_covers_every_name():
    assert undocumented(bm25store.__all__) == []


@pytest.mark.parametrize("name", ["Store", "Snapshot", "Transaction", "Hit"])
def test_the_reference_covers_every_member(name):
    assert undocumented(dir(getattr(bm25store, name))) == []


def test_the_reference_covers_every_option():
    options = [*inspect.signature(bm25store.open).parameters][1:]
    options += [*inspect.signature(bm25store.Store.search).parameters][3:]
    assert undocumented(options) == []
