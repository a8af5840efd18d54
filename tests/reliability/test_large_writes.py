"""A write of many batches encodes them, and waits for the disk, on other threads."""

import os
import resource
import signal
import subprocess
import sys
import threading
from random import Random

import pytest
from reliability_support import bulky, elsewhere, ids, note

import bm25store
from bm25store.index.batch import batch
from bm25store.storage.write import environments
from bm25store.storage.write.staging import Staging
from bm25store.support.background import Worker
from tools.reliability.children import ChildError, in_child


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batch, "BATCH_BYTES", 6 << 20)


def test_it_can_be_read_while_it_is_written(store):
    def documents(transaction):
        for document in bulky(100):
            yield document
            if document["id"] % 35 == 34:
                assert transaction.get(0) == next(bulky(1))
                assert len(store) == 0

    with store.transaction() as transaction:
        transaction.add(documents(transaction))
    assert list(store) == list(bulky(100))


@pytest.mark.parametrize("count", [33, 49, 70])
def test_the_next_write_is_safe_from_one_that_was_abandoned(store, count):
    def documents():
        yield from bulky(count)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        store.add(documents())
    store.add(bulky(40, seed=1))
    assert list(store) == list(bulky(40, seed=1))


def test_a_flush_that_outlives_its_writer_is_refused(store, monkeypatch):
    flushes = []

    def late_start(staging):
        with monkeypatch.context() as patch:
            patch.setattr(Worker, "start", record)
            staging.turn.start_write({b"late": b"value"}, (), Worker())

    def record(_, work):
        flushes.append(work)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Staging, "start_flush", late_start)
        with pytest.raises(KeyboardInterrupt):
            store.add(bulky(60))
    with pytest.raises(bm25store.StoreClosedError, match="abandoned"):
        flushes[0]()


@pytest.mark.parametrize("room", [1, 3, 8])
def test_a_full_disk_rolls_it_back(path, room):
    def overfill(store):
        store.add(note("kept"))
        resource.setrlimit(resource.RLIMIT_FSIZE, (room << 20, resource.RLIM_INFINITY))
        with pytest.raises(bm25store.StorageError, match="free space"):
            store.add(bulky(100))
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        store.check()
        return ids(store), store.add(bulky(100))

    assert elsewhere(path, overfill) == (["kept"], 100)


def test_a_kill_leaves_the_last_commit(store, path):
    def documents(count):
        yield from bulky(count)
        os.kill(os.getpid(), signal.SIGKILL)

    store.add(note("kept"))
    for count in Random(0).sample(range(30, 90), 5):
        with pytest.raises(ChildError, match="SIGKILL"):
            elsewhere(path, lambda other, count=count: other.add(documents(count)))
        assert ids(store) == ["kept"]


def test_it_can_outgrow_the_map_inside_a_search(path, monkeypatch):
    def words(text):
        if text == "write":
            store.add(bulky(500))
        return text.split()

    monkeypatch.setattr(environments, "ROOMY_MAP", 1 << 20)
    with bm25store.open(path, analyzer=words) as store:
        store.add(note("first", "write first"))
        assert [hit.id for hit in store.search("write")] == ["first"]
        assert list(store)[1:] == list(bulky(500))


@pytest.mark.parametrize("launch", ["threading.Thread(target=add).start()", "atexit.register(add)"])
def test_it_can_outlast_the_main_thread(path, open_store, launch):
    program = f"""
import atexit, sys, threading, bm25store
def add():
    threading.main_thread().is_alive() and threading.main_thread().join()
    with bm25store.open(sys.argv[1]) as store:
        store.add({{"id": n, "text": "kayak " * 20_000}} for n in range(100))
{launch}
"""
    subprocess.run([sys.executable, "-c", program, path], check=True, timeout=60)
    assert len(open_store()) == 100


def test_a_forked_child_cannot_go_on_with_it(store):
    with store.transaction() as transaction:
        transaction.add(bulky(50))
        with pytest.raises(ChildError, match="StoreClosedError"):
            in_child(transaction.add, bulky(50), patience=20)
    assert len(store) == 50


def test_its_threads_end_with_it(store):
    before, started = set(threading.enumerate()), set()

    def documents():
        yield from bulky(100)
        started.update(set(threading.enumerate()) - before)

    store.add(documents())
    assert started
    for thread in started:
        thread.join(10)
        assert not thread.is_alive()
