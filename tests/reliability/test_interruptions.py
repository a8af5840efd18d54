"""A write that is interrupted leaves the last commit, a usable handle and no wasted space."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from random import Random

import pytest
from reliability_support import bulky, elsewhere, held_elsewhere, ids, note, rewrite

import bm25store
from bm25store.storage.write import staging
from bm25store.storage.write.writing import writing
from tools.reliability.children import ChildError, in_child
from tools.reliability.history import History, warm_up


def die():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def stage_early(monkeypatch):
    monkeypatch.setattr(staging, "_FLUSH_BYTES", 100_000)


def stage_some(transaction):
    transaction.add(bulky(40))
    transaction.delete(where={"absent": 1})  # makes the writer turn its batch into a segment


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, MemoryError, ZeroDivisionError])
def test_an_exception_from_the_iterator_rolls_back(store, error):
    def documents():
        yield note("kept", "replaced")
        yield from bulky(20)
        raise error

    store.add(note("kept"))
    with pytest.raises(error):
        store.add(documents())
    store.add(note("later"))
    assert list(store) == [note("kept"), note("later")]


def test_a_caught_exception_undoes_only_its_own_add(store):
    with store.transaction() as transaction:
        transaction.add(note("kept"))
        with pytest.raises(bm25store.DocumentError):
            transaction.add([note("kept", "replaced"), note("lost"), {"text": "no id"}])
    assert list(store) == [note("kept")]


def test_ctrl_c_at_any_moment_leaves_the_handle_usable(path):
    def interrupt_often(store):
        random, history, step = Random(0), History(0), 0
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for _ in range(400):
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 3e-3), 3)
                while True:
                    history.apply(store, step + 1)
                    step += 1
                    for _ in range(20):
                        store.search("1001")
            except KeyboardInterrupt:
                signal.setitimer(signal.ITIMER_REAL, 0)
            step = history.verify(store, step, step + 1)
        store.compact()
        store.check()

    warm_up(path.parent)  # an interrupted import is not the store's to survive
    elsewhere(path, interrupt_often, timeout=5)


def test_a_full_disk_rolls_back(path):
    def overfill(store):
        store.add(note("kept"))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        with pytest.raises(bm25store.StorageError, match="free space"):
            store.add(bulky(30))
        store.add(note("small"))
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        store.check()
        return ids(store), store.add(bulky(30))

    assert elsewhere(path, overfill) == (["kept", "small"], 30)


def test_a_caught_full_disk_cannot_commit_half_a_transaction(path, stage_early):
    def overfill(store):
        store.add(note("kept"))
        try:
            with store.transaction() as transaction:
                transaction.add(note("first"))
                resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
                with pytest.raises(bm25store.StorageError):
                    stage_some(transaction)
                resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        except bm25store.StoreError:
            assert ids(store) == ["kept"]
        else:
            assert ids(store) == ["kept", "first", *range(40)]
        store.check()

    elsewhere(path, overfill)


_ON_A_FULL_DISK = """
import contextlib, os, shutil, sys, bm25store
shutil.copy(sys.argv[1], "copy.bm25")
with contextlib.suppress(OSError), open("filler", "wb", buffering=0) as filler:
    while True:
        filler.write(bytes(4096))
for name in ("copy.bm25", "new.bm25"):
    try:
        bm25store.open(name).add({"id": 1, "text": "no room", "scan": os.urandom(50_000)})
    except bm25store.StorageError:
        print("refused")
print(len(bm25store.open("copy.bm25")))
"""


def test_opening_on_a_full_disk_is_an_error_not_a_crash(tmp_path, path):
    elsewhere(path, lambda store: store.add(note("kept")))
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    script = 'mount -t tmpfs -o size=1m small "$0" && cd "$0" && "$@"'
    (tmp_path / "small").mkdir()
    command = [*mount, script, tmp_path / "small"]
    if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
        pytest.skip("this user may not mount a small file system")
    package = {"PYTHONPATH": os.path.dirname(bm25store.__path__[0])}
    python = [sys.executable, "-c", _ON_A_FULL_DISK, path]
    output = subprocess.check_output([*command, *python], env=os.environ | package, text=True)
    assert output.split() == ["refused", "refused", "1"]


def test_space_staged_by_a_killed_writer_is_reused(store, path, stage_early):
    def stage_and_die(other):
        with other.transaction() as transaction:
            stage_some(transaction)
            die()

    store.add(note("kept"))
    for _ in range(10):
        with pytest.raises(ChildError, match="SIGKILL"):
            elsewhere(path, stage_and_die)
        assert ids(store) == ["kept"]
    assert 3e6 < path.stat().st_size < 14e6  # each attempt staged 4 MB


def test_a_killed_reader_pins_no_space(store, path):
    rewrite(store, 1)
    with held_elsewhere(path, bm25store.Store.snapshot):
        pass
    rewrite(store, 100)
    assert path.stat().st_size < 2e6  # 6 MB was written


@pytest.mark.unsanitized
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_writer_killed_just_after_its_commit_is_not_undone(store, path):
    store.add(bulky(3))
    adding = f"import bm25store; bm25store.open({str(path)!r}).delete([0, 1, 2])"
    trace = ["strace", "-o", path.with_name("log"), "-e", "trace=pwrite64"]
    delay = ["-e", "inject=pwrite64:delay_exit=1s"]
    header = path.read_bytes()[:8192]
    with subprocess.Popen([*trace, *delay, sys.executable, "-c", adding]) as tracer:
        while path.read_bytes()[:8192] == header:
            assert tracer.poll() is None
        with open(f"/proc/{tracer.pid}/task/{tracer.pid}/children") as children:
            os.kill(int(children.read()), signal.SIGKILL)
    store.add(note("later"))
    assert ids(store) == ["later"]


def test_a_writer_killed_inside_lmdb_blocks_nobody(open_store, path):
    def die_inside_lmdb(other):
        with writing(other._handle.database, 1) as turn:
            turn.write({b"lost": b"value"}, on_put=die)

    store = open_store(timeout=0)
    store.add(note("kept"))
    with pytest.raises(ChildError, match="SIGKILL"):
        elsewhere(path, die_inside_lmdb)
    store.add(note("later"))
    assert ids(store) == ["kept", "later"]


def test_a_kill_while_creating_leaves_nothing_in_the_way(open_store, path):
    def create():
        os.replace = lambda *paths: die()
        bm25store.open(path, fields=["other"])

    with pytest.raises(ChildError, match="SIGKILL"):
        in_child(create)
    with pytest.raises(bm25store.StoreNotFoundError):
        bm25store.open(path, readonly=True)
    assert open_store().add(note("first")) == 1
    assert sorted(os.listdir(path.parent)) == ["test.bm25"]
