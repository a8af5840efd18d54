"""Highlights index the original string, and snippets show its best passage safely."""

import html
from enum import IntEnum, StrEnum
from random import Random

import pytest

from bm25store import QueryError, parse


def marked(store, text, query, **options):
    store.add({"id": 1, "text": text})
    [hit] = store.search(query, **options)
    return [text[start:end] for start, end in hit.highlights("text")]


@pytest.mark.parametrize(
    ("text", "query", "due"),
    [
        ("İzmir ﬁle ㍿ ticket", "ticket", ["ticket"]),
        ("İzmir ﬁle ㍿ ticket", "izmir 株式会社", ["İzmir", "㍿"]),
        ("İzmir ﬁle ㍿ ticket", "file", ["ﬁle"]),
        ("海边的上海人", "上海", ["上海"]),
        ("去圖書館看書", "图书馆", ["圖書館"]),
        ("我的猫和他的狗", "我的猫", ["我", "猫"]),
        ("😀 𠮷 Straße 😀", "strasse", ["Straße"]),
        ("un cafe\u0301 noir", "café", ["cafe\u0301"]),
        ("ﾃﾞｰﾀ base", "データ", ["ﾃﾞｰﾀ"]),
        ("Running, he runs", "run", ["Running", "runs"]),
        ("the boiler in the attic", "the boiler", ["boiler"]),
        ("call parseInvoiceHeader()", "invoice", ["Invoice"]),
        ("see ERR_PAY_LATE.", "ERR_PAY_LATE", ["ERR_PAY_LATE"]),
        ("in C++, mostly", "c++", ["C++"]),
        ("JavaScript is not Java", "JavaScript", ["JavaScript"]),
        ("\ud800\0 kayak", "kayak", ["kayak"]),
        ("fox, red fox, red", parse('"red fox"'), ["red", "fox"]),
        ("red fox", parse("fox OR NOT red"), ["fox"]),
        ("red fox", parse("fox title:red"), ["fox"]),
        ("the installation", parse("installa*"), ["installation"]),
        ("the installation", parse("instalation~"), ["installation"]),
    ],
)
def test_exactly_the_matching_text_is_marked(store, text, query, due):
    assert marked(store, text, query) == due


@pytest.mark.parametrize("analyzer", ["standard", "jieba", "whitespace", str.split])
def test_every_highlight_matches_the_query(open_store, analyzer):
    pool = [
        "İzmir",
        "ﬁle",
        "㍿",
        "Straße",
        "ＨＤＭＩ",
        "cafe\u0301",
        "上海",
        "圖書館",
        "😀",
        "runs",
    ]
    pool += ["ﾃﾞｰﾀ", "한글", "отчёт", "a.b", "parseHeader"]
    rng = Random(5)
    store, slices = open_store(analyzer=analyzer), open_store("slices", analyzer=analyzer)
    store.add({"id": id, "text": " ".join(rng.choices(pool, k=12))} for id in range(30))
    for _ in range(20):
        words = rng.sample(pool, 2)
        query, marks = " ".join(words), set()
        for hit in store.search(query, 30):
            text, spans = hit.doc["text"], hit.highlights("text")
            assert [end for span in spans for end in span] == sorted(sum(spans, ()))
            found = [text[start:end] for start, end in spans]
            assert all("".join(found).count(word) == text.count(word) for word in words)
            marks.update(found)
        slices.add({"id": mark, "text": mark} for mark in marks)
        assert slices.count(query, where={"id": {"$in": list(marks)}}) == len(marks) > 0


def test_each_field_has_its_own_marks(store):
    store.add({"id": 1, "title": "Kayaks", "text": ["a canoe", "a kayak"], "tag": "kayak"})
    [hit] = store.search("kayak")
    assert (hit.highlights("title"), hit.highlights()) == ([(0, 6)], [(10, 15)])
    assert hit.snippet("title", html=True) == "<mark>Kayaks</mark>"
    with pytest.raises(QueryError, match="tag"):
        hit.highlights("tag")


@pytest.mark.parametrize(
    ("filler", "lone", "best", "query"),
    [
        ("Nothing much here. ", "kayak kayak kayak. ", "A red kayak sank. ", "red kayak"),
        ("这里没有内容。", "照片照片。", "如何备份照片。", "备份照片"),
    ],
)
def test_the_snippet_is_the_best_passage(store, filler, lone, best, query):
    store.add({"id": 1, "text": filler * 100 + lone + filler * 100 + best + filler * 100})
    [hit] = store.search(query)
    for size in (40, 200):
        text, marks = hit.passage(size=size)
        assert best.strip(" .。") in text
        assert len(text.strip("… ")) <= size
        assert hit.snippet(size=size) == text
        assert "".join(text[start:end] for start, end in marks).replace(" ", "") == query.replace(
            " ", ""
        )


def test_subclasses_serve_as_strings_and_numbers(store):
    name, size = StrEnum("Name", "text").text, IntEnum("Size", {"small": 5}).small
    store.add({"id": 1, name: "a red kayak", "sparse": {name: 2}})
    [hit] = store.search("kayak")
    assert hit.highlights(name) == [(6, 11)]
    assert hit.snippet(name, size=size, html=1) == "…<mark>kayak</mark>"
    assert hit.passage(name, size=size) == ("…kayak", [(1, 6)])
    assert store.search(sparse={name: 3})[0].score == 6


def test_html_is_always_escaped(store):
    text = "<script>alert('kayak')</script> & \"<mark>\""
    store.add({"id": 1, "text": text})
    for query in ("kayak", "script amp lt", None):
        [hit] = store.search(query)
        assert hit.snippet() == text
        unmarked = hit.snippet(html=True).replace("<mark>", "").replace("</mark>", "")
        assert unmarked == html.escape(text)


def test_a_snippet_without_marks_or_without_text(store):
    store.add(
        [{"id": 1, "text": "first " + "word " * 500}, {"id": 2, "title": "kayak", "text": ""}]
    )
    assert store.search(None)[0].snippet(size=20).startswith("first word")
    assert store.search("kayak")[0].snippet() == "kayak"
    assert store.search("kayak")[0].snippet("text") == ""
