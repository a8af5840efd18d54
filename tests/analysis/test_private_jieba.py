"""The segmenter reads jieba's dictionary piecemeal, and keeps to itself."""

import os
import re
import subprocess
import sys
from random import Random

import jieba
import pytest

from bm25store.analysis.chinese import lexicon


@pytest.fixture(scope="module")
def full():
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer


@pytest.fixture(scope="module")
def han_words(full):
    return [word for word, count in full.FREQ.items() if count and re.fullmatch("[一-鿿]+", word)]


def test_total_frequency_is_the_dictionarys(full):
    assert full.total == lexicon.TOTAL_FREQUENCY


def test_every_han_word_is_read_with_its_frequency(full, han_words):
    read = {}
    for character in {word[0] for word in han_words}:
        read.update(lexicon._entries(character))
    assert [word for word in han_words if read.get(word) != full.FREQ[word]] == []


def test_partial_dictionary_cuts_like_the_full_one(full, han_words):
    rng = Random(1)
    common = sorted(han_words, key=full.FREQ.get)[-3000:]
    for _ in range(200):
        pieces = [
            *rng.sample(han_words, 2),
            *rng.sample(common, 5),
            chr(rng.randint(0x4E00, 0x9FFF)),
        ]
        run = "".join(rng.sample(pieces, len(pieces)))
        assert lexicon.Segmenter([]).cut(run) == full.lcut(run)


def test_unknown_words_are_guessed_as_jieba_guesses_them(full, han_words):
    rng, segmenter = Random(2), lexicon.Segmenter([])
    characters = sorted((word for word in han_words if len(word) == 1), key=full.FREQ.get)
    pools = [characters[-300:], characters, [*characters[-20:], *"〇㐀𠮷鿕鿖龦"]]
    for _ in range(3000):
        run = "".join(rng.choices(rng.choice(pools), k=rng.randint(1, 12)))
        assert segmenter.cut(run) == full.lcut(run)


def run_python(code, folder):
    temp = folder / "temp"
    temp.mkdir()
    prelude = f"import sys, bm25store\nstore = bm25store.open({str(folder / 's.bm25')!r})\n"
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-W", "error", "-c", prelude + code],
        env=os.environ | dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(temp)),
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert list(temp.iterdir()) == []
    return done.stdout.split()


def test_jieba_is_silent_and_imported_only_when_a_query_needs_it(tmp_path):
    code = """
store.add({"id": 1, "text": "如何备份手机里的照片 backup"})
print(len(store.search("backup")), len(store.search("照片")), "jieba" in sys.modules)
print(len(store.search("备份照片")), "jieba" in sys.modules, "numpy" in sys.modules)
store.close()
"""
    assert run_python(code, tmp_path) == ["1", "1", "False", "1", "True", "False"]


def test_the_hosts_jieba_is_left_alone(tmp_path):
    code = """
store.configure(words=["备份照片"])
store.search("如何备份照片")
import jieba
print(jieba.dt.initialized, len(jieba.dt.FREQ), jieba.default_logger.level)
store.close()
"""
    assert run_python(code, tmp_path) == ["False", "0", "10"]
