import pytest

import bm25store


@pytest.fixture
def open_store(tmp_path):
    """Opens stores in the test's folder, and checks each of them when the test ends."""
    opened = []

    def opener(name="test.bm25", **options):
        store = bm25store.open(tmp_path / name, **options)
        opened.append(store)
        return store

    yield opener
    for store in opened:
        try:
            store.check()
        except bm25store.StoreClosedError:
            bm25store.verify(store.path)
        store.close()


@pytest.fixture
def store(open_store):
    return open_store()
