"""A long text's counted pieces have exactly the words of the whole."""

from collections import Counter
from random import Random

import pytest

from bm25store.analysis import analyzers
from bm25store.analysis.pieces import counted_pieces
from bm25store.analysis.query_terms import QueryAnalyzer
from bm25store.schema.settings import Settings

CHINESE = ["图书馆", "照片", "的", "中华人民共和国", "圖書", "猫", "魑"]
AWKWARD = [
    *("C++", "c#", "dog's", "parseHeader", "a.b-c", "the", "e\u0301", "\u0301", "ﷺ", "™", "🇳🇴"),
    *("の", "ラーメン", "ｶﾞ", "한국어", "+", "#", "'", ".", ",", "(", "，", "。", "\u200b", "1"),
]


def words(analysis, text):
    return [
        (text[term.start : term.end], term.token.key, term.stop)
        for term in analysis.terms(text)
        if term.strong or term.stop
    ]


@pytest.mark.parametrize("name", analyzers.NAMES)
@pytest.mark.parametrize(
    ("start", "parts"),
    [
        ("", [*CHINESE, *AWKWARD, *" \n\u3000\x1f"]),
        ("", [*CHINESE, *AWKWARD]),
        ("abc", CHINESE),
        ("の", CHINESE),
    ],
    ids=["spaced", "unspaced", "one run", "one mixed run"],
)
def test_pieces_have_the_words_of_the_whole(name, start, parts):
    text = start + "".join(Random(5).choices(parts, k=12_000))
    analyzer = analyzers.create(name, "english", [])
    analysis = QueryAnalyzer(analyzer, Settings())
    found = Counter()
    for batch in counted_pieces(text, analyzer):
        for piece, times in batch.items():
            for word in words(analysis, piece):
                found[word] += times
    assert list(found.items()) == list(Counter(words(analysis, text)).items())
