"""Facets give a number as it was stored, though 1 and 1.0 are one value."""

from collections import Counter
from random import Random

import pytest
from model import Model, items


@pytest.mark.parametrize("value", [1.0, 1, 0.0, -0.0, 0, 2.0**53, 2**53 + 1, 1e300, [1.0, 2, 2.5]])
def test_a_number_keeps_its_type(store, value):
    store.add({"id": 1, "text": "", "shop": {"price": value}})
    for _ in ("read", "remembered"):
        assert repr(store.facets("shop.price")) == repr([(one, 1) for one in items(value)])


@pytest.mark.parametrize("lists", [False, True])
def test_the_first_match_decides_between_equal_numbers(store, lists):
    rng, model = Random(4), Model()

    def number():
        return rng.choice([int, float])(rng.randrange(40))

    for size in (400, 90, 5):
        documents = [
            {"id": id, "text": "", "n": rng.randrange(9), "same": rng.choice([7, 7.0])}
            | {"v": [number(), number()] if lists and rng.random() < 0.3 else number()}
            for id in rng.sample(range(450), size)
        ]
        gone = rng.sample(range(450), 30)
        for target in (store, model):
            target.add(documents)
            target.delete(gone)
        for where in (None, {"n": 3}, {"n": {"$gt": 4}}):
            for key in ("v", "same"):
                # A set and a Counter both keep the first of equal keys.
                due = Counter(one for doc in model.select(where) for one in set(items(doc[key])))
                assert repr(sorted(store.facets(key, where=where))) == repr(sorted(due.items()))
