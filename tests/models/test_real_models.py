"""These download small public models on their first run."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

import bm25store
from bm25store.errors import SettingsError
from bm25store.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER, Embedder, Reranker
from bm25store.sharding import build_sharded, executor

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"

CHINESE = [
    {"id": "weather", "text": "今天下雨，出门记得带伞。"},
    {"id": "computer", "text": "这台计算机的运行速度很快。"},
    {"id": "food", "text": "这家餐厅的饺子很好吃。"},
]
BERLIN = [
    {"id": "echo", "text": "How many people live in Berlin? People ask how many live in Berlin."},
    {"id": "answer", "text": "Berlin has a population of 3.7 million inhabitants."},
    {"id": "museums", "text": "Berlin is known for its museums."},
]


@pytest.fixture
def folder(tmp_path):
    """A model on disk, with a query prompt."""
    SentenceTransformer(ENGLISH, prompts={"query": "question: "}).save(str(tmp_path / "model"))
    return tmp_path / "model"


@pytest.mark.parametrize("model", [MULTILINGUAL, DEFAULT_EMBEDDER])
def test_a_chinese_word_finds_its_synonym(open_store, model):
    store = open_store(embed=Embedder(model))
    store.add(CHINESE)
    assert store.search("电脑", mode="text") == []
    assert store.search("电脑")[0].id == "computer"


@pytest.mark.parametrize("model", [ENGLISH, MULTILINGUAL, DEFAULT_EMBEDDER])
def test_an_error_code_ranks_above_its_twin_in_hybrid_search(open_store, model):
    store = open_store(embed=Embedder(model))
    codes = ["ERR_PAYMENT_GATEWAY_REJECTED", "ERR_PAYMENT_GATEWAY_TIMEOUT"]
    store.add(
        {"id": code, "text": f"Runbook for {code}: page the payments team."} for code in codes
    )
    for code in codes:
        first, twin = store.search(code)
        assert first.id == code
        assert first.score > twin.score
        assert {"text", "vector"} <= set(first.ranks)


def test_a_cross_encoder_prefers_the_answer_to_an_echo(store):
    store.add(BERLIN)
    question = "How many people live in Berlin?"
    assert store.search(question)[0].id == "echo"
    assert store.search(question, rerank=Reranker(CROSS_ENCODER))[0].id == "answer"


def test_the_default_reranker_reads_chinese():
    scores = Reranker(DEFAULT_RERANKER)("电脑快不快", [doc["text"] for doc in CHINESE])
    assert np.argmax(scores) == 1


def test_any_text_is_accepted():
    texts = ["", "\0", "lone \ud800", "long " * 5000]
    assert np.linalg.norm(Embedder(ENGLISH)(texts), axis=1) == pytest.approx([1] * 4, abs=1e-5)
    assert np.isfinite(Reranker(CROSS_ENCODER)("\ud800", texts)).sum() == 4
    assert Reranker(CROSS_ENCODER)("nothing to rank", []) == []


def test_a_folder_is_recorded_whole_and_its_query_prompt_is_used(folder, monkeypatch, capfd):
    monkeypatch.chdir(folder.parent)
    name = Embedder("model").name
    monkeypatch.chdir(folder)
    capfd.readouterr()
    local, hub = Embedder.recorded(name), Embedder(ENGLISH)
    assert local(["cats"]) == pytest.approx(hub(["cats"]), abs=1e-5)
    assert local.queries(["cats"]) == pytest.approx(hub(["question: cats"]), abs=1e-5)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", [None, "myapp.embed", "vendor/embedding-3"])
def test_other_embedders_names_are_not_models(name):
    assert Embedder.recorded(name) is None


def test_a_models_own_code_is_not_run(folder):
    (folder / "custom.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass Pooling: ...")
    modules = json.loads((folder / "modules.json").read_text())
    modules[1]["type"] = "custom.Pooling"
    (folder / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(SettingsError, match="no code of its own"):
        Embedder(folder)(["text"])
    assert not (folder / "ran").exists()


def test_a_model_that_cannot_load_writes_nothing(open_store, tmp_path):
    store = open_store(embed=Embedder(tmp_path / "absent"))
    with pytest.raises(bm25store.StoreError, match=r"cannot load the model .*absent"):
        store.add(BERLIN)
    assert len(store) == 0


def test_nothing_heavy_is_imported_until_a_model_is_called(open_store):
    store = open_store(embed=Embedder(ENGLISH))
    store.add(BERLIN)
    script = f"""
import sys, bm25store
from bm25store.models import Embedder, Reranker
store = bm25store.open({store.path!r}, embed=Embedder({ENGLISH!r}))
Reranker()
print(store.search("museums", mode="text")[0].id, "torch" in sys.modules)
sys.modules["sentence_transformers"] = None
store.search("museums")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["museums", "False"]
    assert 'pip install "bm25store[models]"' in done.stderr.splitlines()[-1]


def test_threads_share_a_model():
    embed = Embedder(ENGLISH)
    batches = [[f"text {number}", "word " * 20 * number] for number in range(8)]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(embed, batches))
    assert np.allclose(together, [embed(batch) for batch in batches], atol=1e-5)


def test_workers_get_the_models_name_and_embed_for_themselves(open_store):
    embed = Embedder(ENGLISH)
    embed(["load it"])
    assert len(pickle.dumps(embed)) < 1000
    store = open_store(embed=embed)
    with executor(jobs=1) as pool:
        build_sharded(store, BERLIN, pool, part_bytes=1)
    assert store.stats()["embedder"] == embed.name
    assert store.search("art galleries", mode="vector")[0].id == "museums"
