"""Sharded builds on a real Dask cluster: a scheduler and two worker processes on loopback."""

import json
import os
import random
import socket
import subprocess
import sys

import dask
import psutil
import pytest
from distributed import LocalCluster

import bm25store
from bm25store.errors import DocumentError, StoreError
from bm25store.sharding import build_sharded, executor

WORDS = [f"word{number}" for number in range(40)]


def corpus():
    rng = random.Random(3)
    return [
        {"id": rng.randrange(1500), "text": " ".join(rng.choices(WORDS, k=rng.randint(1, 30)))}
        for _ in range(2000)
    ]


def assert_same(store, direct):
    assert list(store) == list(direct)
    for query in [*WORDS, " ".join(WORDS[:5])]:
        hits, expected = store.search(query, k=30), direct.search(query, k=30)
        assert [(hit.id, hit.score) for hit in hits] == [(hit.id, hit.score) for hit in expected]


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster.scheduler_address


def test_a_worker_killed_in_the_middle_of_a_part_changes_nothing(open_store, scheduler, tmp_path):
    victim = tmp_path / "victim"
    victim.touch()
    killed = tmp_path / "killed"
    client = os.getpid()

    def analyze(text):
        if "fatal" in text and os.getpid() != client and victim.exists():
            victim.rename(killed)
            psutil.Process().kill()
        return text.split()

    docs = corpus()
    docs[1000] = {"id": "trap", "text": "fatal word1"}
    direct, sharded = (open_store(name, analyzer=analyze) for name in ("direct", "sharded"))
    direct.add(docs)
    with executor(scheduler=scheduler) as cluster:
        assert build_sharded(sharded, docs, cluster, part_bytes=20_000) == len(docs)
    assert killed.exists()
    assert_same(sharded, direct)


def test_a_bad_document_on_a_worker_publishes_nothing(store, scheduler):
    docs = [*corpus(), {"id": "bad", "body": "no text"}, *corpus()]
    with executor(scheduler=scheduler) as cluster, pytest.raises(DocumentError, match="body"):
        build_sharded(store, docs, cluster, part_bytes=20_000)
    assert len(store) == 0


def test_the_index_command_builds_on_a_cluster(store, scheduler, tmp_path):
    source, path = tmp_path / "docs.jsonl", tmp_path / "built.bm25"
    source.write_text("".join(json.dumps(doc) + "\n" for doc in corpus()))
    command = ["index", path, source, "--scheduler", scheduler]
    subprocess.run([sys.executable, "-m", "bm25store", *command], check=True)
    store.add(corpus())
    with bm25store.open(path, readonly=True) as built:
        assert_same(built, store)


def test_an_address_with_no_scheduler_is_explained():
    with socket.socket() as idle, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        idle.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{idle.getsockname()[1]}"
        with pytest.raises(StoreError, match="cannot reach"), executor(scheduler=address):
            pass
