"""A vector given as a list comes back exactly, and is stored once where nothing is lost by it."""

import os
import struct
from array import array
from random import Random

import msgpack
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bm25store import CorruptStoreError
from bm25store.schema import serialization
from bm25store.schema.vector_input import row_of

DIMENSION = 384


def single(number):
    return array("f", [number])[0]


# Each way to write a number, with the bytes that it may add to each element of a row.
WRITINGS = {
    "exact": (single, 0.02),
    "shortest": (lambda x: float(str(np.float32(x))), 0.05),
    "4 places": (lambda x: round(x, 4), 0.05),
    "8 places": (lambda x: round(single(x), 8), 0.5),
    "10 places": (lambda x: round(single(x), 10), 0.05),
    "7 digits": (lambda x: float(f"{x:.7g}"), 0.5),
    "9 digits": (lambda x: float(f"{single(x):.9g}"), 0.05),
    "doubles": (float, 4.05),
}


def packed(vector):
    row = row_of(vector, None).tobytes()
    return serialization.packer()({"vector": serialization.kept_of_vector(vector, row)}), row


def bits(vector):
    """So that -0.0 is not 0.0."""
    assert all(type(number) is float for number in vector)
    return array("d", vector).tobytes()


numbers = (
    st.floats(-1e25, 1e25)
    | st.floats(-1, 1)
    | st.floats(-1e-37, 1e-37)
    | st.integers(-(2**70), 2**70)
    | st.sampled_from([0.0, -0.0, 5e-324, -1e-45, 2**24 + 1, 0.1, 1e22, 1e-22, True])
)


@st.composite
def vectors(draw):
    """Mostly written in one way, as real ones are, with a few other numbers among them."""
    write, _ = WRITINGS[draw(st.sampled_from(list(WRITINGS)))]
    vector = [1, *map(write, draw(st.lists(numbers, max_size=40)))]
    return draw(st.permutations(vector + draw(st.lists(numbers, max_size=3))))


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(vectors())
@example([1e-50] * 9)
@example([-0.0, 0.1])
def test_any_list_comes_back_bit_for_bit_and_is_written_again_alike(vector):
    data, row = packed(vector)
    back = serialization.unpack_document(data, row)["vector"]
    assert bits(back) == bits(list(map(float, vector)))
    assert packed(back) == (data, row)
    assert len(data) <= len(msgpack.packb({"vector": back})) + 3


@pytest.mark.parametrize("writing", WRITINGS)
def test_what_a_list_adds_to_its_row(writing):
    rng, (write, most) = Random(1), WRITINGS[writing]
    lists = [[write(rng.gauss(0, 0.05)) for _ in range(DIMENSION)] for _ in range(20)]
    added = sum(len(packed(vector)[0]) - len(msgpack.packb({"vector": 0})) for vector in lists)
    assert added / (20 * DIMENSION) <= most


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        (b"", [single(0.1), single(-12.345678)]),
        (bytes([0, 0]) + struct.pack("<Id", 1, -12.345678), [single(0.1), -12.345678]),
        (bytes([1, 7]), [0.1, -12.3456783]),
        (bytes([2, 6]), [0.1, -12.345678]),
        (bytes([3, 9]), [0.100000001, -12.3456783]),
        (bytes([4, 0]) + struct.pack("<2i", -107374182, 0), [0.1, single(-12.345678)]),
    ],
)
def test_a_stored_recipe_keeps_its_meaning(recipe, expected):
    data = msgpack.packb({"vector": msgpack.ExtType(3, recipe)})
    row = row_of([0.1, -12.345678], None).tobytes()
    assert serialization.unpack_document(data, row) == {"vector": expected}


@pytest.mark.parametrize(
    "recipe", [b"\1", b"\5\0", b"\4\0\0\0\0\0", b"\0\0\0", b"\0\0" + struct.pack("<Id", 2, 1)]
)
def test_a_recipe_that_does_not_fit_its_row_is_damage(recipe):
    data = msgpack.packb({"vector": msgpack.ExtType(3, recipe)})
    with pytest.raises(CorruptStoreError):
        serialization.unpack_document(data, row_of([1, 2], None).tobytes())


def test_lists_and_rows_last_through_a_transaction_a_merge_and_a_rebuild(store):
    rng = Random(2)
    lists = {
        name: [write(rng.gauss()) for _ in range(DIMENSION - 2)] + [-0.0, 1e-320]
        for name, (write, _) in WRITINGS.items()
    }
    for name, vector in lists.items():
        with store.transaction() as transaction:
            transaction.add({"id": name, "text": "", "vector": vector})
            assert bits(transaction.get(name)["vector"]) == bits(vector)
    nearest = [(hit.id, hit.score) for hit in store.search(vector=lists["doubles"])]
    for rewrite in store.compact, lambda: store.rebuild(language="none"):
        rewrite()
        assert {doc["id"]: bits(doc["vector"]) for doc in store} == {
            name: bits(vector) for name, vector in lists.items()
        }
        assert [(hit.id, hit.score) for hit in store.search(vector=lists["doubles"])] == nearest


@pytest.mark.parametrize("kind", [tuple, np.array, lambda vector: array("d", vector)])
def test_a_tuple_or_an_array_comes_back_in_single_precision(store, kind):
    store.add({"id": 1, "text": "", "vector": kind([0.1, 2])})
    assert store.get(1)["vector"] == [single(0.1), 2]


def test_a_file_of_lists_from_json_is_as_small_as_one_of_arrays(open_store):
    rows = np.random.default_rng(3).normal(0, 0.05, (500, DIMENSION)).astype(np.float32)
    sizes = []
    for kind in np.asarray, lambda row: [float(str(number)) for number in row]:
        store = open_store(f"{len(sizes)}.bm25")
        store.add({"id": id, "text": "", "vector": kind(row)} for id, row in enumerate(rows))
        sizes.append(os.path.getsize(store.path))
    assert sizes[1] <= 1.05 * sizes[0]
