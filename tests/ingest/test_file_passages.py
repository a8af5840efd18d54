import gzip
import io
import os
from datetime import UTC, date, datetime

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bm25store.errors import DocumentError
from bm25store.ingest import formats
from bm25store.ingest.folders.file_documents import documents, examine
from bm25store.ingest.formats import text as text_formats
from bm25store.ingest.passages import PASSAGE_BYTES, cut


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (0, 86_400))
        return documents(examine(str(path), formats.kind_of(name), None), str(tmp_path), None)

    return read


def outline(docs, place="line"):
    return [(doc["title"], doc[place]) for doc in docs]


MARKDOWN = """\
Before any heading.

# Backup
## Photos ##

Use the cable.

```sh
# a comment, not a heading

echo done
```

Music in C#
-----------
Use the cloud.

# 恢复

先关机。
"""


def test_markdown_is_cut_at_headings(read, tmp_path):
    docs = read("phone.md", MARKDOWN)
    assert outline(docs) == [
        ("phone", 1),
        ("phone › Backup › Photos", 3),
        ("phone › Backup › Music in C#", 14),
        ("phone › 恢复", 18),
    ]
    assert docs[3] == {
        "id": f"{tmp_path / 'phone.md'}#4",
        "title": "phone › 恢复",
        "text": "# 恢复\n\n先关机。",
        "heading": "恢复",
        "line": 18,
        "path": str(tmp_path / "phone.md"),
        "folder": str(tmp_path),
        "kind": "markdown",
        "modified": datetime(1970, 1, 2, tzinfo=UTC),
        "stamp": docs[0]["stamp"],
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_encodings_line_ends_and_gzip_change_no_passage(read, encoding):
    text = MARKDOWN + "\n如何备份手机里的照片。\n"
    saved = read("a.MD.gz", gzip.compress(text.replace("\n", "\r\n").encode(encoding)))
    clean = read("a.md", text)
    assert outline(saved) == outline(clean)
    assert [doc["text"] for doc in saved] == [doc["text"] for doc in clean]


def test_front_matter_is_metadata_and_overwrites_nothing(read, tmp_path):
    head = "title: Trip\ntags: [a, b]\nday: 2024-03-01\n7: x\nid: z\npath: p\npage: 9\nvector: v"
    (doc,) = read("a.md", f"---\n{head}\n---\nBody\n")
    assert (doc["tags"], doc["day"], doc["7"]) == (["a", "b"], date(2024, 3, 1), "x")
    assert (doc["title"], doc["text"], doc["line"]) == ("Trip", "Body", 11)
    assert (doc["id"], doc["path"]) == (f"{tmp_path / 'a.md'}#1", str(tmp_path / "a.md"))
    assert not {"page", "vector"} & doc.keys()


def test_front_matter_may_be_toml_or_all_there_is(read):
    (doc,) = read("a.md", '+++\ntitle = "Trip"\ndays = 3\n+++\n')
    assert (doc["title"], doc["days"], doc["text"]) == ("Trip", 3, "")


@pytest.mark.parametrize(
    "head", ["a: [open", "just words", "a: &a [x]\nb: [*a, *a]", "a: 2024-13-45", "a: !!bool x"]
)
def test_unsound_front_matter_is_searched_as_text(read, head):
    docs = read("a.md", f"---\n{head}\n---\nBody\n")
    assert head in docs[0]["text"]
    assert "a" not in docs[0]


def test_restructuredtext_levels_follow_the_order_of_styles(read):
    text = (
        "=====\nGuide\n=====\n\nIntro.\n\nSetup\n=====\n\nLinux\n~~~~~\nApt.\n\nUse\n===\n\nRun.\n"
    )
    assert outline(read("guide.rst", text)) == [
        ("Guide", 1),
        ("Guide › Setup › Linux", 7),
        ("Guide › Use", 14),
    ]


def test_code_has_no_headings(read):
    assert outline(read("run.py", "# set up\nx = 1\n\n# go\ngo(x)\n")) == [("run.py", 1)]


def test_long_chinese_text_is_cut_between_sentences(read):
    text = "".join(f"这是第{number}句话，它讲的是长城。" for number in range(200))
    texts = [doc["text"] for doc in read("a.txt", text)]
    assert "".join(texts) == text
    assert all(text.endswith("。") and len(text.encode()) <= PASSAGE_BYTES for text in texts)


PIECES = ["\n", "\n\n", " ", "# ", "```", "===", "word", "End. ", "长城。", "x" * 700, "长" * 300]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
@pytest.mark.parametrize(
    "reader", [text_formats.read_markdown, text_formats.read_prose, text_formats.read_code]
)
def test_no_text_is_lost_and_every_line_keeps_its_number(reader, text):
    passages = list(cut(reader(text)))
    assert "".join("".join(passage.text for passage in passages).split()) == "".join(text.split())
    lines = text.split("\n")
    for passage in passages:
        for number, line in enumerate(passage.text.split("\n"), passage.first.line):
            assert line in lines[number - 1]


def test_html_gives_what_a_reader_sees(read):
    docs = read(
        "a.html",
        """<html><head><title>Manual</title><style>p {color: red}</style></head>
<body><nav><p>Home</p></nav><script>let hidden = "<p>";</script>
<section id="setup"><h1>Set<b>up</b><a class="headerlink" href="#setup">¶</a></h1>
<p>Fish &amp;
   chips<br>today <!-- not this --></p>
<table><tr><td>left</td><td>right</td></tr></table></section>
<h2><a name="wall"></a>长城</h2>
<p>万里长
城</p><pre>a
  b</pre>tail""",
    )
    assert [(doc["title"], doc["line"], doc["anchor"], doc["text"]) for doc in docs] == [
        ("Manual › Setup", 3, "setup", "Setup\n\nFish & chips today\n\nleft right"),
        ("Manual › Setup › 长城", 7, "wall", "长城\n\n万里长城\n\na\n  b\n\ntail"),
    ]


def test_xhtml_and_deep_nesting_lose_no_text(read):
    head = '<?xml version="1.0"?><html><head><title/><script src="a.js"/></head><body>'
    (doc,) = read("a.xhtml", head + "<span>" * 3000 + "deep")
    assert doc["text"] == "deep"


def test_pdf_passages_have_pages_and_bookmarked_headings(read, pdf):
    pages = [
        ["1 Setup", "Plug it in."],
        [
            "Still setting up, which takes rather longer than was promised.",
            "2 Use",
            "Press the button.",
        ],
    ]
    docs = read("manual.pdf", pdf(pages, [("Setup", 0), ("Use", 1)]))
    assert outline(docs, "page") == [
        ("manual › Setup", 1),
        ("manual › Setup", 2),
        ("manual › Use", 2),
    ]
    assert docs[2]["text"] == "2 Use\n\nPress the button."


def test_a_running_header_is_no_passage(read, pdf):
    pages = [["Setup", "Plug it in."], ["Manual 2 / 2", "Use", "Press."]]
    docs = read("manual.pdf", pdf(pages, [("Setup", 0), ("Use", 1)]))
    assert [(doc["heading"], doc["text"]) for doc in docs[1:]] == [
        ("Use", "Manual 2 / 2\nUse\n\nPress.")
    ]


def test_word_gives_headings_and_tables(read):
    document = docx.Document()
    document.add_heading("预算", 1)
    document.add_paragraph("Spend less.")
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Costs"
    table.cell(1, 0).text = "Rent"
    table.cell(1, 1).add_table(1, 1).cell(0, 0).text = "900"
    document.add_heading("Later", 2)
    document.save(data := io.BytesIO())
    docs = read("plan.docx", data.getvalue())
    assert outline(docs) == [("plan › 预算", 1), ("plan › 预算 › Later", 5)]
    assert docs[0]["text"] == "预算\n\nSpend less.\n\nCosts\n\nRent | 900"


def test_an_unreadable_file_gives_its_reason(read, pdf):
    for name, content, reason in [
        ("a.pdf", b"%PDF-1.4 and no more", "damaged"),
        ("a.pdf", pdf([["Secret"]], encrypted=True), "encrypted"),
        ("a.pdf", pdf([[], []], [("Cover", 0)]), "no text .* scan"),
        ("a.docx", b"PK and no more", "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
        ("a.md.gz", gzip.compress(b"words")[:-4], "gzip data is damaged"),
        ("a.txt", bytes(100), "binary data"),
        ("a.txt.gz", gzip.compress(b" " * (65 << 20), 1), "limit of 64 MB"),
    ]:
        with pytest.raises(DocumentError, match=reason):
            read(name, content)
