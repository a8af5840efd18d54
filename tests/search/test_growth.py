"""Costs at ten times the size, as memory and counts."""

import tracemalloc
from itertools import product
from random import Random
from string import ascii_lowercase

import pytest
from fixtures import synthetic

import bm25store
from bm25store.analysis.analyzers import Standard
from bm25store.analysis.pieces import counted_pieces

NAMES = ["zq" + "".join(letters) + "x" for letters in product(ascii_lowercase, repeat=3)]


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("member", ["{}", "brand {}"])
def test_a_group_of_synonyms_takes_linear_memory(open_store, member):
    def cost(size):
        store, members = open_store(f"{size}.bm25"), [member.format(n) for n in NAMES[:size]]
        store.add({"id": 1, "text": members[-1]})

        def search():
            store.configure(synonyms=[members])
            [hit] = store.search(" ".join(members[: size // 10]))
            assert hit.highlights()

        return peak_bytes(search)

    cost(10)  # imports
    assert cost(3000) < 20 * cost(300)  # tables grow by steps


def test_a_query_does_not_analyse_a_group_again(open_store):
    analysed = []

    def split(text):
        analysed.append(text)
        return text.split()

    store = open_store(analyzer=split)
    store.add({"id": 1, "text": NAMES[0]})
    store.configure(synonyms=[NAMES[:1000]])
    assert store.count(NAMES[1]) == 1
    analysed.clear()
    assert store.count(NAMES[2]) == 1
    assert set(analysed) == {NAMES[2]}


@pytest.mark.parametrize(
    ("analyzer", "words", "joint"),
    [
        ("standard", synthetic.WORDS, " "),
        ("whitespace", synthetic.WORDS, "\n"),
        ("standard", synthetic.WORDS, ","),
        ("standard", ["图书馆", "照片", "备份", "的"], ""),
    ],
    ids=["english", "whitespace", "commas", "chinese"],
)
def test_a_longer_document_costs_keywords_only_its_own_bytes(open_store, analyzer, words, joint):
    def cost(characters):
        store = open_store(f"{characters}.bm25", analyzer=analyzer)
        text = joint.join(Random(1).choices(words, k=characters // 2))[:characters]
        store.add([{"id": 1, "text": text}, {"id": 2, "text": words[0]}])
        store.keywords(2)
        return peak_bytes(lambda: store.keywords(1)), len(text.encode())

    (small, _), (large, size) = cost(10_000), cost(100_000)
    assert large < 2 * small + 5 * size


@pytest.mark.parametrize(
    "call",
    [lambda store: store.similar(1), lambda store: store.search("bab", feedback=True)],
    ids=["similar", "feedback"],
)
def test_similar_and_feedback_hold_only_distinct_words(store, call):
    text = synthetic.words(Random(1), 300_000)
    store.add([{"id": 1, "text": text}, {"id": 2, "text": "bab"}])
    assert peak_bytes(lambda: call(store)) < 6 * len(text)


def test_a_word_is_analysed_once_however_often_it_occurs():
    for count in (30_000, 300_000):
        text = synthetic.words(Random(1), count)
        batches = list(counted_pieces(text, Standard("english", [])))
        assert sum(map(len, batches)) == len(set(text.split()))


@pytest.mark.parametrize("options", [{}, {"collapse": "file"}, {"collapse": "shelf"}], ids=str)
def test_a_hybrid_page_does_not_read_the_lists_to_their_ends(tmp_path, options):
    def cost(size):
        with bm25store.open(tmp_path / f"{size}.bm25") as store:
            store.add(
                {"id": id, "text": "kayak", "sparse": {"x": id + 1}, "file": id // 3}
                | {"shelf": id % 4}
                for id in range(size)
            )
            assert store.search("kayak", sparse={"x": 1}, **options)
            return peak_bytes(lambda: store.search("kayak", offset=20, sparse={"x": 1}, **options))

    assert cost(20_000) < 2 * cost(2000)
