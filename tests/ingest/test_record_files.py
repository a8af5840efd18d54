import gzip
import json

import pytest

from bm25store.errors import DocumentError
from bm25store.ingest.records.reading import Records

TABLE = "id,text,year\n007,如何备份手机里的照片,2024\n008,长城在北京的北边,1999\n"
DOCS = [
    {"id": "007", "text": "如何备份手机里的照片", "year": 2024},
    {"id": "008", "text": "长城在北京的北边", "year": 1999},
]
LINES = "".join(json.dumps(doc, ensure_ascii=False) + "\n" for doc in DOCS)


@pytest.fixture
def notes():
    return []


@pytest.fixture
def records(tmp_path, notes):
    def records(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Records([str(path)], note=notes.append, **options)

    return records


@pytest.fixture
def read(records):
    return lambda *args, **options: list(records(*args, **options).documents(["title", "text"]))


@pytest.mark.parametrize(("name", "text"), [("a.csv", TABLE), ("a.jsonl", LINES)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n \n"])
@pytest.mark.parametrize("packed", [False, True])
def test_encodings_line_ends_and_gzip_change_nothing(read, name, text, encoding, line_end, packed):
    data = text.replace("\n", line_end).encode(encoding)
    assert read(name.upper() + ".GZ" * packed, gzip.compress(data) if packed else data) == DOCS


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        TABLE.replace("\n", ",\n"),
        TABLE.replace("id,text,year", "ID,Text ,YEAR"),
        TABLE + ",,\n,,\n",
        "Travel notes\n\n" + TABLE,
        "Travel notes,,\n,,\n" + TABLE,
        "Title,Travel\nExported,2024\nBy,me\nRows,2\n" + TABLE,
        f"```csv\n{TABLE}```\n",
        "sep=;\n" + TABLE.replace(",", ";"),
    ],
)
def test_a_table_as_people_save_it(read, text):
    assert read("a.csv", text) == DOCS


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(DOCS),
        json.dumps(DOCS, indent=2),
        "".join(json.dumps(doc, indent=2) for doc in DOCS),
        LINES,
        LINES.replace('"id"', '"_id"'),
        LINES.replace('"id"', '"ID"').replace('"text"', '"Text"'),
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_in_any_layout(read, name, text):
    assert read(name, text) == DOCS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", LINES + '\n{"id": 3, "text": }\n', r"a\.jsonl, line 4: not JSON"),
        ("a.jsonl", LINES + '{"id": 3} 4\n', "line 3: not JSON"),
        ("a.jsonl", LINES + '"words"\n', "line 3: 'words' is not a record"),
        ("a.jsonl", LINES + "[" * 100_000, "line 3: this JSON is beyond"),
        ("a.json", '\n[\n{"id": 1},\n{"id": 2}\n{"id": 3}]', "line 5: not JSON"),
        ("a.json", '[\n{"id": 1},\n7]', "line 3: 7 is not a record"),
        ("a.json", '[\n{"id": 1},\n{"id": 2}', "line 3: not JSON"),
        ("a.jsonl", LINES.encode() * 10_000 + b"\xff\n", "line 20001 is not utf-8 .* --encoding"),
        ("a.jsonl.gz", gzip.compress(LINES.encode(), mtime=0)[:-9], "gzip data is damaged"),
        ("a.csv", TABLE + "009,one, two,2001\n", "line 4: cell 4, '2001', has no name"),
        ("a.csv", TABLE + '009,"open,2001\n010,b,2002\n', "line 4: a quote is out of place"),
        ("a.csv", "id,text,Text\n1,a,b\n", "line 1: 2 columns are named 'text'"),
        ("a.tsv", "0\tthe first passage\n1\tthe second\n", "line 1: .* add a header row"),
    ],
    ids=lambda value: f"{value!a:.30}",
)
def test_a_fault_names_its_file_and_line(read, name, content, message):
    with pytest.raises(DocumentError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["1", "-2.5", "1e3", ""], ",", [1, -2.5, 1000, None]),
        (['"1,234.5"', "７"], ",", [1234.5, 7]),
        (["1.234,5", "3,25", "1\xa0000"], ";", [1234.5, 3.25, 1000]),
        (["10115", "01067"], ",", ["10115", "01067"]),
        (["+8613800138000", "5"], ",", ["+8613800138000", "5"]),
        (["1" * 20, "5"], ",", ["1" * 20, "5"]),
        (["nan", "inf", "1_000"], ",", ["nan", "inf", "1_000"]),
    ],
)
def test_columns_of_numbers(read, notes, cells, delimiter, values):
    rows = [["id", "n"], *([str(at), cell] for at, cell in enumerate(cells))]
    docs = read("a.csv", "\n".join(map(delimiter.join, rows)))
    assert repr([doc.get("n") for doc in docs]) == repr(values)
    assert notes == []


def test_doubtful_numbers_are_kept_as_typed_and_named(read, notes):
    docs = read("a.csv", "id;a;b\n1;1,234;5\n2;2,500;n/a\n3;7;6\n")
    assert [(doc["a"], doc["b"]) for doc in docs] == [("1,234", 5), ("2,500", "n/a"), ("7", 6)]
    assert "'1,234' on line 2" in notes[0]
    assert "'n/a' on line 3" in notes[1]


@pytest.mark.parametrize(
    ("cell", "remedy"),
    [("$12.50", "move the unit"), ("3 kg", "move the unit"), ("01/02/2024", "2024-01-31")],
)
def test_what_only_looks_like_a_number_or_date_is_pointed_out(read, notes, cell, remedy):
    assert read("a.csv", f"id,n\n1,{cell}\n") == [{"id": "1", "n": cell}]
    assert remedy in notes[0]


def test_a_row_of_totals_is_pointed_out(read, notes):
    assert len(read("a.csv", TABLE + "Total,,4023\n")) == 3
    assert "line 4 looks like a row of totals" in notes[0]


def test_ids_and_fields_stay_text_however_they_look(read):
    docs = read("a.csv", "sku,title,text,zip\n12,1984,42,10115\n", id_key="SKU", fields=["Zip"])
    assert docs == [{"id": "12", "sku": "12", "title": "1984", "text": "42", "zip": "10115"}]


def test_a_cell_may_be_very_long_or_hold_line_ends(read):
    long = "word " * 100_000 + "end"
    docs = read("a.csv", f'id,text\r\n1,{long}\r\n2,"one\r\ntwo, ""three"""\r\n')
    assert [doc["text"] for doc in docs] == [long, 'one\ntwo, "three"']


def test_tsv_with_no_quoting_keeps_its_quotes(read):
    docs = read("a.tsv", 'id\ttext\n1\t"Hello," she said\n2\t"Unclosed\n3\tplain\n')
    assert [doc["text"] for doc in docs] == ['"Hello," she said', '"Unclosed', "plain"]


def test_a_header_with_no_known_name_is_found_under_a_title(records, notes):
    text = "Stock list\n\n,Name,Added,Price\n0,Red kettle,2024-01-02,5\n1,Lamp,2024-01-03,6\n"
    stock = records("a.csv", text)
    assert stock.text_keys() == ["name"]
    assert [doc["price"] for doc in stock.documents(["name"])] == [5, 6]
    assert "took line 3 as the header" in notes[0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("备份", "gbk"), ("如何備份手機裡的照片", "big5"), ("Müller Straße", "cp1252")],
)
def test_a_few_characters_tell_the_encoding(read, notes, text, encoding):
    assert read("a.csv", f"id,text\n1,{text}\n".encode(encoding))[0]["text"] == text
    assert "--encoding" in notes[0]


def test_the_encoding_can_be_named(read):
    assert read("a.csv", "id,text\n1,Привет\n".encode("cp1251"), encoding="cp1251") == [
        {"id": "1", "text": "Привет"}
    ]


def test_a_made_id_depends_on_the_content_alone(read, notes):
    first = read("a.csv", "text,year\none,1\ntwo,2\n")
    second = read("b.csv", "year,text\n2,two\n3,three\n1,one\n")
    assert first == [second[2], second[0]]
    assert len({doc["id"] for doc in second}) == 3
    assert "made ids" in notes[0]


def test_a_chosen_id_keeps_the_former_one(read):
    docs = read("a.jsonl", '{"id": 1, "sku": "A", "text": "x"}', id_key="sku")
    assert docs == [{"id": "A", "original_id": 1, "sku": "A", "text": "x"}]


def test_an_id_column_that_is_not_there_lists_those_that_are(read):
    with pytest.raises(DocumentError, match=r"no 'sku' .*\['id', 'text', 'year'\]"):
        read("a.csv", TABLE, id_key="sku")


def test_repeated_ids_are_reported(read, notes):
    ids = [*range(500), "7", 499]
    read("a.jsonl", "\n".join(json.dumps({"id": id, "text": "x"}) for id in ids))
    (note,) = notes
    assert note.startswith("repeated ids (2)")
    assert "a.jsonl, line 501)" in note
