import json
import math
import sys

import ir_measures
import pytest

from bm25store import BM25, tune
from bm25store.cli import main

SECOND_PLACE = pytest.approx(1 / math.log2(3))


@pytest.fixture
def command(store, capsys):
    """Runs a command on `store`, and returns what it printed."""

    def run(name, *arguments, status=0):
        assert main([name, store.path, *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


def test_eval_prints_the_means(command, wordy):
    out, err = command("eval", wordy.folder)
    assert out.splitlines() == [
        "nDCG@10     0.6309",
        "Recall@10   1.0000",
        "Recall@100  1.0000",
        "MRR         0.5000",
        "MAP         0.5000",
        "means over 12 of 12 queries",
    ]
    assert err == ""


@pytest.mark.parametrize(
    ("flags", "mrr"),
    [
        (["--split", "dev"], 1),
        (["--b", "0"], 1),
        (["--where", '{"id": "topica-full"}'], 1 / 12),
    ],
)
def test_eval_options(command, wordy, flags, mrr):
    out = command("eval", wordy.folder, "--json", "--measure", "MRR", *flags).out
    assert json.loads(out) == {"queries": 12, "MRR": pytest.approx(mrr)}


def test_queries_are_plain_text_unless_syntax_is_asked_for(command, wordy, tmp_path):
    (tmp_path / "topics").write_text("\x1b1\ttopica -note\n")
    (tmp_path / "qrels").write_text("\x1b1 0 topica-stub 1\n\x1b1 0 absent 1\n")
    files = ["--queries", tmp_path / "topics", "--qrels", tmp_path / "qrels"]
    out, err = command("eval", *files, "--per-query", "--measure", "MRR")
    assert out == "query\tMRR\n\\x1b1\t1.0000\n"
    assert err == "the store lacks 1 relevant document\n"
    row = json.loads(command("eval", *files, "--per-query", "--json", "--syntax").out)
    assert (row["query"], row["MRR"]) == ("\x1b1", 0)


def test_a_written_run_scores_the_same_elsewhere_despite_ties(command, wordy, tmp_path):
    run = tmp_path / "run.txt"
    out = command("eval", wordy.folder, "--scorer", "bm25", "--k1", "0", "--json", "--run", run).out
    qrels = {query: dict.fromkeys(ids, 1) for query, ids in wordy.qrels.items()}
    for ids, expected in [(qrels, 0.5), ({q: {f"{q}-stub": 1} for q in qrels}, 1)]:
        with run.open() as file:
            hits = ir_measures.read_trec_run(file)
            assert ir_measures.RR.calc_aggregate(ids, hits) == expected
    assert json.loads(out)["MRR"] == 0.5


def test_a_run_never_replaces_the_store(command, store, wordy):
    assert "overwrite" in command("eval", wordy.folder, "--run", store.path, status=2).err
    assert len(store) == 24


def test_tune_draws_the_map_and_saves_only_with_apply(command, store, wordy):
    store.configure(synonyms=[["alias", "topica"]])
    out = command("tune", wordy.folder).out
    assert "k1 \\ b" in out
    assert "\x1b" not in out
    assert "on 4 held-out queries: 0.6309 -> 1.0000 (+0.3691" in out
    assert store.scorer == BM25()

    report = json.loads(command("tune", wordy.folder, "--apply", "--json").out)
    assert (report["before"], report["after"], report["applied"]) == (SECOND_PLACE, 1, True)
    assert store.scorer == BM25(report["k1"], report["b"], report["weights"])
    assert store.search("alias")[0].id == "topica-full"


def test_apply_does_not_save_what_held_out_queries_lose_by(command, store, wordy, tmp_path):
    held_out = tune(store, wordy.queries, wordy.qrels).held_out
    (tmp_path / "qrels").write_text(
        "".join(f"{q} 0 {q}-{'stub' if q in held_out else 'full'} 1\n" for q in wordy.queries)
    )
    out = command("tune", wordy.folder, "--qrels", tmp_path / "qrels", "--apply").out
    assert out.endswith("not saved: the held-out queries rank worse\n")
    assert store.scorer == BM25()


@pytest.mark.parametrize("name", ["eval", "tune"])
def test_failures_are_one_line(command, wordy, tmp_path, monkeypatch, name):
    def error(*arguments, status=1):
        (line,) = command(name, *arguments, status=status).err.splitlines()
        return line

    assert "give a BEIR FOLDER" in error(status=2)
    assert "no queries.jsonl" in error(tmp_path)
    assert "absent.tsv" in error(wordy.folder, "--qrels", tmp_path / "absent.tsv")
    assert "no measure 'best'" in error(wordy.folder, "--measure", "best")
    monkeypatch.setitem(sys.modules, "ir_measures", None)
    assert 'pip install "bm25store[eval]"' in error(wordy.folder)


@pytest.mark.parametrize("arguments", [["eval"], ["tune"], ["tune", "--apply"]])
def test_no_store_is_created(wordy, tmp_path, arguments):
    assert main([*arguments, str(tmp_path / "absent.bm25"), str(wordy.folder)]) == 1
    assert not list(tmp_path.glob("absent*"))
