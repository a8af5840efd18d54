"""Mixed Chinese and English text scores and matches as the plain model says."""

from random import Random

import jieba
import pytest
from model import Asked, ChineseAndEnglish, Model, assert_top

from bm25store import BM25, BM25L, BM25Plus, TfIdf

# Words that share characters and pairs, words of one to five characters, and stop words.
CHINESE = """
上海 上午 海上 海洋 天气 下雨天 今天 天 猫 熊猫 雨 备份 手机 机场 照片 图书 图书馆 计算机 计算
北京 北京大学 大学生 学生 生活 研究 研究生 天天 好好学习 人民共和国 的 了 在 是 如何 为什么 一个
"""
ENGLISH = "backup Backups phone PHONES running runs library rain the of how"
WORDS = CHINESE.split() + ENGLISH.split()
SCORERS = [None, BM25(k1=2, b=1, weights={"title": 0.5}), BM25Plus(), BM25L(), TfIdf()]


@pytest.fixture(scope="module")
def analyzer(tmp_path_factory):
    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = tmp_path_factory.mktemp("jieba")
    return ChineseAndEnglish(tokenizer.cut)


def text(rng, most):
    """Chinese mostly runs on, even into an English word."""
    written = ""
    for word in rng.choices(WORDS, k=rng.randint(1, most)):
        joins = not (word.isascii() and written[-1:].isascii()) and rng.random() < 0.8
        written += ("" if joins else rng.choice(" ，。")) + word
    return written


def test_the_model_weighs_as_the_docs_say(analyzer):
    assert analyzer.indexed("上海人 Phones") == (["上", "海", "人", "phone", "上海", "海人"], 4)
    assert set(analyzer.asked("上海的猫 phones")) == {
        *(Asked("上海", 0.5), Asked("上", 0.7, False), Asked("海", 0.7, False)),
        *(Asked("海的", 0.25, False), Asked("的", 0.1, False), Asked("的猫", 0.25, False)),
        *(Asked("猫", 1), Asked("phone", 1.5)),
    }


@pytest.mark.parametrize("seed", range(3))
def test_search_equals_the_model_after_deletes_and_replacements(store, analyzer, seed):
    rng, model = Random(seed), Model(analyzer=analyzer)
    for size in [300, *rng.choices([1, 10, 130], k=5)]:
        documents = [
            {
                "id": id,
                "title": rng.choice([None, text(rng, 2)]),
                "text": rng.choice([text(rng, 15), [text(rng, 4), text(rng, 4)]]),
            }
            for id in rng.choices(range(400), k=size)
        ]
        store.add(documents)
        model.add(documents)
        gone = rng.sample(range(400), 25)
        assert store.delete(gone) == model.delete(gone)
        for _ in range(40):
            query, k = text(rng, rng.choice([1, 2, 5])), rng.choice([1, 10, 400])
            scorer, match = rng.choice(SCORERS), rng.choice(["any", "all", "loose"])
            scores = model.scores(query, scorer, match=match)
            assert_top(store.search(query, k, scorer=scorer, match=match), scores, k)
            assert store.count(query, match=match) == len(scores), query
