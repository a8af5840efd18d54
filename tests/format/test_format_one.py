"""A store that the first release wrote stays usable. If this fails, users' files fail too."""

import pytest
from format_fixture import DOCUMENTS, FIELDS, FILLER, SETTINGS, VALUES
from format_support import OPENINGS, ids, kept_bytes

import bm25store


@pytest.fixture(params=OPENINGS)
def opening(request):
    return request.param


@pytest.fixture
def kept(tmp_path, open_store, opening):
    path = tmp_path / "kept.bm25"
    path.write_bytes(kept_bytes())
    yield open_store(path.name, **OPENINGS[opening])
    assert (path.read_bytes() == kept_bytes()) == (opening != "writing")


def test_it_is_whole(kept, opening):
    kept.check()
    stats = kept.stats()
    assert (stats["format"], stats["dimension"]) == (2 if opening == "writing" else 1, 4)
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


@pytest.mark.parametrize("opening", ["writing"])
def test_it_takes_writes(kept):
    kept.add({"id": "wall", "text": "八达岭", "vector": [1, 0, 0, 0]})
    kept.delete("pc")
    kept.compact()
    assert [ids(kept, query) for query in ("八达岭", "长城", "电脑")] == [["wall"], [], []]
    assert len(kept) == len(DOCUMENTS) - 1
