"""Every way to write a query goes through one planner."""

import subprocess
import sys

import pytest

from bm25store import And, Not, Or, Phrase, Prefix, Term, parse


def words_of(store, query, **options):
    with store._session.searching(None) as searcher:
        words = searcher.plan(query, **options).words
    return words and [word.token.form.decode() for word in words]


@pytest.mark.parametrize(
    "query",
    [
        "the tide the moon",
        Phrase("the tide the moon"),
        Or("the tide", Prefix("the moon", field="title")),
        And("the", Not("mars"), "tide", optional=["the moon"]),
        parse('the -mars tide^2 "the moon"'),
    ],
    ids=repr,
)
@pytest.mark.parametrize("options", [{}, {"match": "all"}, {"prefix": True, "fuzzy": True}])
def test_a_plan_has_the_words_that_are_looked_for_in_order(store, query, options):
    assert words_of(store, query, **options) == ["the", "tide", "the", "moon"]


def test_a_synonym_that_is_still_being_typed_is_among_the_words_once(store):
    store.configure(synonyms=[["new york", "NYC"]])
    assert words_of(store, "old new york", prefix=True) == ["old", "new"]


@pytest.mark.parametrize("query", ["tide", Term("tide"), "the tide"], ids=repr)
def test_a_lone_plain_word_is_not_required(store, query):
    store.add([{"id": "tide", "text": "tide moon"}, {"id": "moon", "text": "moon"}])
    assert [hit.id for hit in store.search(query, feedback=True)] == ["tide", "moon"]


def test_words_and_phrases_load_nothing_for_conditions_or_expansion(store):
    store.add({"id": 1, "text": "the ocean tide"})
    script = """
import sys, bm25store
from bm25store import And, Or, Phrase
store = bm25store.open(sys.argv[1], readonly=True)
for query in "the tide", Phrase("ocean tide"), And("tide", Phrase("the ocean")), Or("a", "tide"):
    assert store.search(query) and store.search(query, match="all")
print(*sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, store.path], capture_output=True, text=True, check=True
    )
    assert "bm25store.search.planning.planner" in done.stdout
    assert "search.matching" not in done.stdout
    assert "search.expansion" not in done.stdout


@pytest.mark.parametrize(("query", "fuzzy"), [("tide", False), ("tide^2", False), ("tide", True)])
def test_feedback_widens_any_lone_word(store, query, fuzzy):
    texts = ["tide moon", "moon orbit", *["other"] * 5]
    store.add({"id": id, "text": text} for id, text in enumerate(texts))
    assert [hit.id for hit in store.search(parse(query), fuzzy=fuzzy, feedback=True)] == [0, 1]
