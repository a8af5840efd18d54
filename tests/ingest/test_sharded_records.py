import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from bm25store.errors import DocumentError
from bm25store.sharding import build_sharded


@pytest.mark.parametrize(
    ("more", "cause"), [({}, "no vectors"), ({"vector": [1.0]}, "vectors of 1 dimensions")]
)
def test_vectors_that_do_not_fit_stop_the_build_at_its_first_part(store, more, cause):
    store.add({"id": "old", "text": "x", "vector": [1.0, 0.0]})
    drawn = itertools.count()
    documents = ({"id": next(drawn), "text": "x"} | more for _ in range(50))
    with ThreadPoolExecutor(1) as workers, pytest.raises(DocumentError, match=cause):
        build_sharded(store, documents, workers, part_bytes=1, in_flight=1)
    assert (next(drawn), len(store)) == (1, 1)
