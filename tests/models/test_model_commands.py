"""The commands and the example that use models, each in a process of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
EXAMPLE = Path(__file__).parents[2] / "examples" / "rag.py"


def python(*arguments):
    done = subprocess.run(
        [sys.executable, *arguments],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1"},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def command(*arguments):
    return [
        json.loads(line) for line in python("-m", "bm25store", *arguments, "--json").splitlines()
    ]


def test_a_store_indexed_with_a_model_is_searched_and_evaluated_with_it(tmp_path):
    store, source = tmp_path / "pets.bm25", tmp_path / "pets.jsonl"
    source.write_text(
        '{"id": "tax", "text": "File your tax return in April."}\n'
        '{"id": "dog", "text": "A puppy needs a walk every day."}\n'
    )
    python("-m", "bm25store", "index", store, source, "--embed", ENGLISH)
    assert command("search", store, "dog exercise")[0]["id"] == "dog"

    (tmp_path / "queries.jsonl").write_text('{"_id": "q", "text": "dog exercise"}')
    (tmp_path / "qrels.tsv").write_text("q\tdog\t1")
    assert command("eval", store, tmp_path, "--rerank", CROSS_ENCODER)[0]["MRR"] == 1
    assert command("eval", store, tmp_path, "--mode", "text")[0]["MRR"] == 0


def test_search_reranks(store):
    store.add(
        [
            {"id": "echo", "text": "People live, people ask: how many people? Berlin, Berlin."},
            {"id": "answer", "text": "Berlin has a population of 3.7 million inhabitants."},
        ]
    )
    search = ["search", store.path, "How many people live in Berlin?"]
    assert command(*search)[0]["id"] == "echo"
    assert command(*search, "--rerank", CROSS_ENCODER)[0]["id"] == "answer"


def test_the_rag_example_answers_its_own_question():
    assert "[1] 设备维修 (it-1)\n计算机无法启动" in python(EXAMPLE)


def test_the_rag_example_keeps_to_its_filter_and_budget():
    ask = [EXAMPLE, "What does a senior engineer earn?", "--embedder", ENGLISH]
    ask += ["--reranker", CROSS_ENCODER]
    assert "120,000" not in python(*ask)
    prompt = python(*ask, "--group", "staff", "--group", "managers", "--budget", "290")
    assert len(prompt.rstrip("\n")) <= 290
    assert re.findall(r"^\[\d\] .*", prompt, re.MULTILINE) == ["[1] Salary bands (hr-3)"]


def test_a_model_that_will_not_load_stops_a_folder_run(tmp_path):
    store, notes = tmp_path / "notes.bm25", tmp_path / "notes"
    notes.mkdir()
    (notes / "a.md").write_text("apple")
    arguments = ["-m", "bm25store", "index", store, notes, "--embed", notes]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout, store.exists()) == (1, "", False)
    assert done.stderr.splitlines()[-1].startswith("bm25store: cannot load the model")
