from random import Random

import pytest
from fixtures import synthetic
from model import Model

import bm25store


@pytest.fixture(scope="session", params=["segments", "compacted"])
def corpus(request, tmp_path_factory):
    """A store that is only read, and its model. Its largest segment crosses every border."""
    rng, model = Random(7), Model()
    with bm25store.open(tmp_path_factory.mktemp("corpus") / "corpus.bm25") as store:
        for ids in (range(17_000), range(16_800, 17_300), range(3200, 3330), [0], [5, 20_000]):
            documents = synthetic.documents(rng, ids)
            store.add(documents)
            model.add(documents)
        gone = [*range(6400, 6700), *rng.sample(range(17_000), 200)]
        assert store.delete(gone) == model.delete(gone)
        if request.param == "compacted":
            store.compact()
        yield store, model
        store.check()


@pytest.fixture(scope="session", params=range(2))
def history(request, tmp_path_factory):
    """A smaller store that is only read, after a random history of writes, and its model."""
    rng, model = Random(request.param), Model()
    with bm25store.open(tmp_path_factory.mktemp("history") / "history.bm25") as store:
        for size in rng.choices([1, 10, 130, 400], k=20):
            documents = synthetic.documents(rng, rng.choices(range(1500), k=size))
            store.add(documents)
            model.add(documents)
            gone = rng.sample(range(1500), 20)
            assert store.delete(gone) == model.delete(gone)
        yield store, model
        store.check()
