"""Prefixes, typos and suggestions."""

from random import Random
from string import ascii_lowercase

import pytest

from bm25store import parse


def ids(hits):
    return [hit.id for hit in hits]


def add_texts(store, *texts):
    store.add({"id": text, "text": text} for text in texts)


@pytest.mark.parametrize(
    "word",
    [
        *("installation", "Happiness", "dying", "theory", "Straße", "résumés", "книгами"),
        *("parseHTTPHeader", "ERR_PAYMENT_TIMEOUT", "3.11.2", "billing@example.org", "won't"),
        *("C++", "中华人民共和国", "用Docker部署", "ラーメン", "ab" * 100),
    ],
)
@pytest.mark.parametrize("match", ["any", "all"])
def test_every_prefix_of_a_word_finds_it(store, word, match):
    store.add([{"id": 1, "text": f"red {word}"}, {"id": 2, "text": "zzz"}])
    for length in range(1, len(word) + 1):
        for typed in (word[:length], f"red {word[:length]}"):
            assert ids(store.search(typed, prefix=True, match=match)) == [1], typed
            assert ids(store.search(parse(typed), prefix=True, match=match)) == [1], typed


def test_only_the_last_word_is_completed(store):
    add_texts(store, "kayak", "canoe")
    assert ids(store.search("kay can", prefix=True)) == ["canoe"]
    assert store.search("kay can") == []


def test_a_short_prefix_finds_all_its_words(store):
    add_texts(store, *(f"k{number}x" for number in range(3000)), "other")
    assert store.count("k", prefix=True) == store.count(parse("k*")) == 3000
    assert ids(store.search("k", prefix=True, where={"id": "k2999x"})) == ["k2999x"]


@pytest.mark.parametrize(("option", "near"), [("prefix", "cartoon"), ("fuzzy", "card")])
def test_exact_words_rank_first(store, option, near):
    store.add({"id": "near", "title": near, "text": f"{near} {near}"})
    store.add({"id": id, "text": "cart " + "filler " * id} for id in range(30))
    assert ids(store.search("cart", 50, **{option: True})) == [*range(30), "near"]


def edits(first, second):
    """Optimal string alignment distance: a swap of neighbours is one edit."""
    rows = [list(range(len(second) + 1))]
    for i, one in enumerate(first, 1):
        row = [i]
        for j, other in enumerate(second, 1):
            row.append(min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (one != other)))
            if i > 1 and j > 1 and (one, first[i - 2]) == (second[j - 2], other):
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]


@pytest.mark.parametrize("alphabet", [ascii_lowercase[:3], "aжя"])
def test_typos_equal_the_model(open_store, alphabet):
    rng, store = Random(3), open_store(language="none")
    store.configure(stop_words=[])
    words = sorted({"".join(rng.choices(alphabet, k=rng.randint(2, 10))) for _ in range(500)})
    add_texts(store, *words[::2])
    add_texts(store, *words[1::2])
    for length in [3, 4, 5, 7, 8, 9] * 4:
        typed = "".join(rng.choices(alphabet, k=length))
        due = {word for word in words if edits(typed, word) <= (length >= 4) + (length >= 8)}
        assert set(ids(store.search(typed, 500, fuzzy=True))) == due, typed


@pytest.mark.parametrize(("length", "found"), [(62, 1), (63, 0)])
def test_typos_in_the_longest_word_that_may_have_them(store, length, found):
    word = (ascii_lowercase * 3)[: length - 1] + "x"
    add_texts(store, word + "xx")
    assert store.count(word, fuzzy=True) == found


@pytest.mark.parametrize(
    ("typed", "due"),
    [
        ("instalation", ["installation"]),
        ("isntallatoin", ["installation"]),
        ("runnign", ["running"]),
        ("xunning", ["running"]),
        ("20241", []),
        ("2025", []),
        ("a1001", []),
        ("天汽预抱", []),
    ],
)
def test_typos_in_stemmed_words_but_never_in_numbers(store, typed, due):
    add_texts(store, "installation", "running", "2024", "a1000", "天气预报")
    assert ids(store.search(typed, fuzzy=True)) == due


@pytest.mark.parametrize("match", ["any", "all"])
@pytest.mark.parametrize("typed", ["c++", "C#", "learn c++", "objective-c++"])
def test_a_name_with_a_suffix_is_finished(store, typed, match):
    add_texts(store, "learn objective-c++", "c#", "c", "learn cooking", "objective cats", "cars")
    due = store.search(typed, match=match)
    assert store.search(typed, prefix=True, match=match) == due
    assert store.search(parse(f"{typed}*"), match=match) == store.search(parse(typed), match=match)
    assert store.suggest(typed) == [typed.lower()]


def test_only_the_last_word_of_a_synonym_is_completed(store):
    add_texts(store, "nyc", "new yorker", "newton", "news")
    store.configure(synonyms=[["new york", "nyc"]])
    assert sorted(ids(store.search("new york", prefix=True))) == ["new yorker", "nyc"]


@pytest.mark.parametrize("word", ["kubernetes", "kuberentes", "kubrnetes", "cubernetes"])
def test_a_begun_word_may_have_typos(store, word):
    store.add([{"id": 1, "text": "on Kubernetes"}, {"id": 2, "text": "kayak"}])
    options = {"prefix": True, "fuzzy": True}
    for length in range(5, len(word) + 1):
        typed = word[:length]
        [hit] = store.search(typed, **options)
        assert (hit.id, hit.highlights()) == (1, [(3, 13)]), typed
        assert store.count(typed, **options) == store.count(parse(f"{typed}*"), fuzzy=True) == 1
        assert store.explain(typed, 1, **options).score == hit.score


@pytest.mark.parametrize("alphabet", [ascii_lowercase[:4], "aжяb"])
def test_typos_in_a_begun_word_equal_the_model(open_store, alphabet):
    rng, store = Random(3), open_store(language="none")
    words = sorted({"".join(rng.choices(alphabet, k=rng.randint(2, 11))) for _ in range(300)})
    add_texts(store, *words[::2])
    add_texts(store, *words[1::2])
    for length in [3, 4, 5, 7, 8, 9] * 2:
        typed, most = "".join(rng.choices(alphabet, k=length)), (length >= 4) + (length >= 8)
        due = {w for w in words if any(edits(typed, w[:end]) <= most for end in range(12))}
        hits = store.search(typed, 500, prefix=True, fuzzy=True)
        assert set(ids(hits)) == due, typed
        assert all(hit.highlights() == [(0, len(hit.id))] for hit in hits)


def test_a_completion_ranks_above_one_that_needs_a_typo(store):
    texts = ["inst " + "filler " * 40, "installation " + "filler " * 40, "into interest " * 9]
    add_texts(store, *reversed(texts))
    assert ids(store.search("inst", prefix=True, fuzzy=True)) == texts


def test_suggest_completes_and_corrects(store):
    add_texts(store, "installation guide", "installation notes", "instant coffee", "圖書館开放时间")
    assert store.suggest("inst") == ["installation", "instant"]
    assert store.suggest("inst", k=1) == ["installation"]
    assert store.suggest("instant cof") == ["instant coffee"]
    assert store.suggest("cofee") == ["coffee"]
    assert store.suggest("instalation") == ["installation"]  # a typo that has the right stem
    assert store.suggest("instellation gui") == ["installation guide"]
    assert store.suggest("圖書") == ["圖書館"]
    assert store.suggest("zzzz") == store.suggest("") == []


@pytest.mark.parametrize("hidden", ["deleted", "filtered"])
def test_nothing_shows_of_a_hidden_document(store, hidden):
    store.add({"id": id, "text": "project acquires", "team": "all"} for id in range(20))
    store.add({"id": "x", "text": "project acquired zeppelins 收购计划", "team": "board"})
    where = {"team": "all"} if hidden == "filtered" else None
    if hidden == "deleted":
        store.delete("x")
    for typed in ("zep", "zepelins", "zepelins pro", "收"):
        assert not any(word in str(store.suggest(typed, where=where)) for word in ("zeppe", "购"))
    assert store.suggest("acq", where=where) == ["acquires"]
    assert store.facets("team", where=where) == [("all", 20)]
    for options in ({"prefix": True}, {"fuzzy": True}):
        explanation = store.explain("zeppelin", 0, where=where, **options)
        assert "zeppelins" not in repr(explanation)
    assert store.explain("zeppelin", "x", where=where).terms == []
    assert "x" not in ids(store.similar(0, 50, where=where))
