"""Up to a limit, things work. Past it, the refusal is clear and nothing is written."""

from functools import reduce
from pathlib import Path

import pytest
from reliability_support import ids, note

import bm25store
from bm25store import limits


def nested(depth):
    return reduce(lambda inner, _: [inner], range(depth), 1)


PAST = {
    "document": lambda: note("a") | {"scan": bytes(limits.DOCUMENT_BYTES + 1)},
    "id": lambda: note("长" * (limits.ID_BYTES // 3 + 1)),
    "nesting": lambda: note("a") | {"deep": nested(limits.NESTING + 1)},
    "nesting past Python's own limit": lambda: note("a") | {"deep": nested(5000)},
    "vector": lambda: note("a") | {"vector": [1.0] * (limits.VECTOR_DIMENSION + 1)},
}


@pytest.mark.parametrize("limit", PAST)
def test_past_a_limit_nothing_is_written(store, path, limit):
    before = path.read_bytes()
    with pytest.raises(bm25store.DocumentError, match=r"64|1,024|16,000") as refusal:
        store.add([note("sound"), PAST[limit]()])
    assert len(str(refusal.value)) < 400
    assert path.read_bytes() == before


def test_up_to_the_limits_a_document_is_kept(store):
    document = note("x" * limits.ID_BYTES) | {"deep": nested(limits.NESTING - 1)}
    document["scan"] = bytes(limits.DOCUMENT_BYTES - 2000)
    store.add(document)
    assert store.get(document["id"]) == document


def test_the_length_of_a_query(store):
    store.add(note("a", "needle"))
    longest = "needle".ljust(limits.QUERY_CHARACTERS, ".")
    assert store.count(longest) == 1
    with pytest.raises(bm25store.QueryError, match="1,048,576"):
        store.count(longest + ".")


def test_a_term_may_occur_more_than_65535_times(store):
    store.add([note("many", "echo " * 70_000 + "end"), note("fewer", "echo " * 4464)])
    assert store.explain("echo", "many").terms[0].tf == 70_000
    assert [hit.id for hit in store.search(bm25store.parse('"echo end"'))] == ["many"]


def test_a_million_distinct_values_and_thousands_of_keys(store):
    store.add(
        note(n) | {"serials": list(range(200 * n, 200 * n + 200)), f"key{n}": n}
        for n in range(5000)
    )
    assert ids(store.documents({"serials": 777_777})) == [3888]
    assert ids(store.documents({"key4321": {"$exists": True}})) == [4321]
    assert store.count(where={"serials": {"$gte": 999_000}}) == 5


def test_the_manual_states_each_limit():
    manual = Path(__file__).parents[2].joinpath("docs", "reliability.md").read_text("utf-8")
    for name, value in vars(limits).items():
        if isinstance(value, int | float):
            assert f"{value:,f}".rstrip("0").rstrip(".") in manual, name
