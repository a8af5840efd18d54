"""The large corpus, and the suite that races a store of it against a store of the original."""

import json
import random
import string
from collections import Counter

import pytest

from tools.benchmark.bench import Bench
from tools.benchmark.corpus import Corpus
from tools.benchmark.options import Options
from tools.benchmark.rows import OURS
from tools.benchmark.suites import growth
from tools.benchmark.vocabulary import Vocabulary, new_words


@pytest.fixture(scope="module")
def docs():
    """Words by Zipf's law with exponent 1.5, for which Heaps' exponent is 1 / 1.5."""
    generator = random.Random(0)

    def word():
        spelling = random.Random(int(generator.paretovariate(0.5)))
        return "".join(spelling.choices(string.ascii_lowercase[:12], k=7))

    texts = (" ".join(word() for _ in range(40)) for _ in range(500))
    return [
        {"id": f"d{number}", "title": "t", "text": text, "source": "s", "bucket": number}
        for number, text in enumerate(texts)
    ]


def counts(docs):
    return Counter(word for doc in docs for word in doc["text"].split())


def test_the_vocabulary_grows_by_the_fitted_law_and_common_words_stay(docs):
    corpus = Corpus("en", docs)
    before, after = counts(corpus), counts(corpus.grown())
    assert corpus.vocabulary.exponent == pytest.approx(1 / 1.5, abs=0.05)
    assert len(after) == round(len(before) * 10**corpus.vocabulary.exponent)
    assert after.total() == 10 * before.total()
    assert all(after[word] == 10 * times for word, times in before.items() if times > 3)


def test_new_words_spread_over_the_dictionary(docs):
    new = counts(Corpus("en", docs).grown()).keys() - counts(docs).keys()
    for ends in (Counter(word[0] for word in new), Counter(word[-1] for word in new)):
        assert len(ends) == 12
        assert max(ends.values()) < len(new) / 6


def test_the_large_corpus_is_the_same_every_time_and_starts_with_the_original(docs):
    large = Corpus("en", docs).grown()
    assert list(large) == list(Corpus("en", docs).grown()) == [large[n] for n in range(5000)]
    assert list(large)[:500] == docs
    assert len(set(large.ids)) == len(large) == 5000


def test_no_index_of_other_copies_is_reused(docs):
    plain = Corpus("en", docs, further_copies=[[doc["text"] for doc in docs]])
    assert plain.key != Corpus("en", docs).grown(2).key


def test_a_tiny_vocabulary_never_runs_out():
    words = new_words(["a"], random.Random(0))
    assert [next(words), next(words)] == ["aa", "aaa"]


def test_one_text_is_too_few_to_fit():
    with pytest.raises(ValueError, match="give a larger corpus"):
        Vocabulary(["alone"])


def test_the_growth_suite_races_the_two_stores(docs, tmp_path):
    files = {"en": tmp_path / "en.jsonl", "short": tmp_path / "short.jsonl"}
    queries = [{"query": doc["text"][:15], "tags": ["union"]} for doc in docs[:3]]
    for path, rows in zip(files.values(), (docs, queries), strict=True):
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    with Bench(Options(tmp_path, files, seed=0, queries=20)) as bench:
        *races, segments, words = growth.run(bench)
        assert any("-" in doc_id for doc_id in bench.workload(bench.large).ids())
        assert words.values[OURS] == len(counts(bench.large))
    assert [row.label for row in races] == ["`get`", "`suggest`", "`fuzzy=True`"]
    for row in races:
        assert (row.peers, row.target) == ([f"{OURS} on 500 documents"], "at most 3× as long")
    assert (segments.target, segments.met) == ("at most 12", True)
