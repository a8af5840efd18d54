"""What a query requires holds in every list, and with feedback."""

import pytest

from bm25store import And, Not, Or, Phrase, parse

TEXTS = {
    "a": "red kayak",
    "b": "kayak red paddle",
    "c": "red bicycle",
    "d": "blue canoe",
    "e": "the paddle",
}
EVERY = "abcde"


@pytest.fixture
def boats(store):
    store.add(
        {"id": id, "title": "boat" if id in "ad" else "", "text": text}
        | {"vector": [1, place], "sparse": {"x": 1 + place}}
        for place, (id, text) in enumerate(TEXTS.items())
    )
    return store


def found(store, query, **options):
    return "".join(sorted(hit.id for hit in store.search(query, **options)))


@pytest.mark.parametrize(
    "lists",
    [
        {"vector": [1, 1]},
        {"vector": [1, 1], "mode": "vector"},
        {"sparse": {"x": 1}},
        {"vector": [1, 1], "sparse": {"x": 1}, "rerank": lambda _, texts: map(len, texts)},
    ],
    ids=["hybrid", "vector", "sparse", "reranked"],
)
def test_what_is_required_holds_in_every_list(boats, lists):
    cases = [
        ("+xyzzy kayak", {}, ""),
        ("+red kayak", {}, "abc"),
        ("(+red kayak)^2", {}, "abc"),
        ("((+red^3 kayak))", {}, "abc"),
        ("red AND kayak", {}, "ab"),
        ("(blue OR kayak) AND red", {}, "ab"),
        ("red AND kayak OR blue AND canoe", {}, "abd"),
        ("kayak AND NOT paddle", {}, "a"),
        ("+(kayak canoe)", {}, "abd"),
        ("+(kayak canoe) -paddle", {}, "ad"),
        ("(kayak canoe) AND NOT paddle", {}, "ad"),
        ('"kayak bicycle"', {}, ""),
        ('"red kayak"', {}, "a"),
        ('"red kayak"^2 ?', {}, "a"),
        ('the "red kayak"', {}, "a"),
        ('"red kayak"~2 -paddle', {}, "a"),
        ('"red kayak" OR "blue canoe"', {}, "ad"),
        ('+"red kayak" canoe', {}, "a"),
        ("title:boat", {}, "ad"),
        ("title:(boat ship) -blue", {}, "a"),
        ("+kay*", {}, "ab"),
        ("+red +kay", {"prefix": True}, "ab"),
        ("+kay red", {"prefix": True}, ""),
        ("+kayek red", {"fuzzy": True}, "ab"),
        ("the red kayak", {"match": "all"}, "ab"),
        ('"red kayak" paddle', {"match": "all"}, ""),
        ("+red kayak", {"match": "all"}, "abc"),
        ("(kayak -paddle) OR (canoe -red)", {}, "acde"),
        # A bare word only says what is looked for.
        ("kayak canoe -paddle", {}, "acd"),
        ("kayak NOT paddle", {}, "acd"),
        ("xyzzy", {}, EVERY),
        ("kay* kayek~", {}, EVERY),
        ("kayak OR canoe", {}, EVERY),
        ('"red kayak" canoe', {}, EVERY),
        ("title:boat paddle", {}, EVERY),
        ("(red AND kayak) OR canoe", {}, EVERY),
        ("unknown:kayak", {}, EVERY),
        ('""', {}, EVERY),
        ("?", {"match": "all"}, EVERY),
    ]
    assert [(t, o, found(boats, parse(t), **o, **lists)) for t, o, _ in cases] == cases
    assert found(boats, "red kayak", match="all", **lists) == "ab"
    assert found(boats, And("kayak", Not("paddle")), **lists) == "a"
    assert found(boats, Or(And(Phrase("red kayak"), optional=["blue"]), boost=2), **lists) == "a"


@pytest.mark.parametrize(
    ("text", "options", "due"),
    [
        ("+(kayak canoe)", {}, "abd"),
        ("+kay*", {}, "ab"),
        ("kayek", {"match": "all", "fuzzy": True}, "ab"),
        ('"red kayak" OR (+canoe)', {}, "ad"),
        ("kay*", {}, "abcde"),
    ],
)
def test_feedback_only_reorders_where_something_is_required(boats, text, options, due):
    options = options | {"feedback": True}
    assert found(boats, parse(text), **options) == due
    assert "".join(id for id in TEXTS if boats.explain(parse(text), id, **options).matched) == due


@pytest.mark.parametrize("match", ["any", "all", "loose"])
@pytest.mark.parametrize("query", [And("red", optional=["paddle"]), parse("+red paddle")])
def test_optional_words_only_add_to_the_score(boats, query, match):
    assert boats.search(query, match=match) == boats.search(query)
    assert [hit.id for hit in boats.search(query, match=match)] == ["b", "c", "a"]
    assert boats.count(query, match=match) == 3


def test_all_still_needs_every_word_beside_an_excluded_one(boats):
    assert found(boats, parse("red kayak -paddle"), match="all") == "a"
