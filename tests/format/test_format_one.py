"""A store that the first release wrote stays usable. If this fails, users' files fail too."""

import lzma
from pathlib import Path

import pytest
from format_fixture import DOCUMENTS, FIELDS, FILLER, SETTINGS, VALUES

import bm25store


@pytest.fixture
def kept(tmp_path, open_store):
    packed = Path(__file__).with_name("format-1.bm25.xz").read_bytes()
    (tmp_path / "kept.bm25").write_bytes(lzma.decompress(packed))
    return open_store("kept.bm25")


def ids(store, *query, **options):
    return [hit.id for hit in store.search(*query, **options)]


def test_it_is_whole(kept):
    kept.check()
    stats = kept.stats()
    assert [stats[key] for key in ("format", "segments", "deleted", "dimension")] == [1, 2, 1, 4]
    assert (kept.fields, kept.scorer) == (FIELDS, SETTINGS["scorer"])
    assert list(kept) == DOCUMENTS


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("长城", ["wall"]),
        ('"万里长城"', ["wall"]),
        ("电脑", ["pc"]),
        ("title:repair", ["pc"]),
        ('"run dog"', ["typed"]),
        ('"dogs call"', []),
        ("runni*", ["typed"]),
        ('"parseheader on a100-x"', ["typed"]),
        pytest.param("y" * 200, ["typed"], id="long"),
    ],
)
def test_text_is_found(kept, query, expected):
    assert ids(kept, bm25store.parse(query)) == expected


def test_it_scores_as_a_new_store_does(kept, open_store):
    fresh = open_store(fields=FIELDS)
    fresh.add(DOCUMENTS)
    fresh.configure(**SETTINGS)
    for query in ("common", "sometimes common", "长城 dogs", "the 电脑"):
        assert kept.search(query) == fresh.search(query) != []


def test_every_value_is_found(kept):
    for key, value in {**VALUES, "nested.list": "two"}.items():
        assert ids(kept, where={key: value}) == ["typed"], key
    assert kept.facets("shelf") == [(FILLER[0]["shelf"], len(FILLER))]


def test_vectors_are_found(kept):
    assert ids(kept, vector=[1, 0, 0, 0], k=1) == ["wall"]
    [hit] = kept.search(sparse={"fortress": 2})
    assert (hit.id, hit.score) == ("wall", 3)


def test_it_takes_writes(kept):
    kept.add({"id": "wall", "text": "八达岭", "vector": [1, 0, 0, 0]})
    kept.delete("pc")
    kept.compact()
    assert [ids(kept, query) for query in ("八达岭", "长城", "电脑")] == [["wall"], [], []]
    assert len(kept) == len(DOCUMENTS) - 1
