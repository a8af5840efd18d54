import gzip

import pytest

from bm25store.errors import UsageError
from bm25store.evaluation import Collection, read_qrels, read_queries, write_run


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("qrels", ["qrels.tsv", "qrels/test.tsv"])
def test_beir_folder(tmp_path, qrels, suffix):
    write(tmp_path / f"corpus.jsonl{suffix}", '{"_id": "d 1", "title": "", "text": "长城"}\n')
    write(tmp_path / f"queries.jsonl{suffix}", '\ufeff{"_id": 7, "text": "长\u2028城"}\r\n\r\n')
    write(tmp_path / f"{qrels}{suffix}", "query-id\tcorpus-id\tscore\r\n7\td 1\t2\r\n")
    collection = Collection(tmp_path)
    assert list(collection.documents()) == [{"id": "d 1", "title": "", "text": "长城"}]
    assert collection.queries() == {"7": "长\u2028城"}
    assert collection.qrels() == {"7": {"d 1": 2}}
    with pytest.raises(UsageError, match=r"no qrels/dev\.tsv in"):
        collection.qrels("dev")


def test_trec_qrels_and_tabbed_queries(tmp_path):
    qrels = write(tmp_path / "qrels.txt", "1 0 a 1\n1\t0\tb\t-2\n2  Q0  a  0\n")
    assert read_qrels(qrels) == {"1": {"a": 1, "b": -2}, "2": {"a": 0}}
    assert read_queries(write(tmp_path / "topics.tsv", '1\t"a\tb\n')) == {"1": '"a\tb'}


@pytest.mark.parametrize(
    ("read", "name", "text"),
    [
        (read_qrels, "qrels", "1 0 a 1\n1 0 a high\n"),
        (read_qrels, "qrels", "1 0 a 1\n1 Q0 a 1 2.5 run\n"),
        (read_queries, "q.tsv", "1\ta\nno tab\n"),
        (read_queries, "q.jsonl", '\n{"_id": 1'),
        (read_queries, "q.jsonl", '\n{"text": "no id"}'),
        (read_queries, "q.jsonl", '\n{"_id": 1, "text": null}'),
        (read_queries, "q.jsonl", "\n[1]"),
    ],
)
def test_a_bad_line_is_named(tmp_path, read, name, text):
    with pytest.raises(UsageError, match=f"{name}, line 2: expected"):
        read(write(tmp_path / name, text))


@pytest.mark.parametrize(
    ("name", "data"),
    [("q.tsv", b"1\t\xff"), ("q.gz", b"1\ta"), ("q.gz", gzip.compress(b"1\ta\n" * 99)[:-9])],
    ids=["not UTF-8", "not gzip", "cut short"],
)
def test_an_unreadable_file_is_named(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UsageError, match=f"{name} must be UTF-8"):
        read_queries(tmp_path / name)


@pytest.mark.parametrize("id", ["two words", "line\nbreak", "", "\ud800"], ids=ascii)
def test_a_run_is_not_written_with_an_id_that_would_break_its_columns(tmp_path, id):
    path = tmp_path / "run"
    write_run(path, {"q": {"a": 2.5, "长城": 1.0}})
    with pytest.raises(UsageError, match="cannot go in a TREC run"):
        write_run(path, {"q": {id: 1.0}})
    assert path.read_text("utf-8") == "q Q0 a 1 2.5 bm25store\nq Q0 长城 2 1.0 bm25store\n"
