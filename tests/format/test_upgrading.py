"""How a format-1 file is upgraded, and each thing that may stand in the way."""

import errno
import gc
import os
import resource
import shutil
import stat
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Barrier
from pathlib import Path

import busy_fixture
import pytest
from format_fixture import DOCUMENTS, FIELDS, WALL
from format_support import OPENINGS, READING, Upgrades, ids, kept_bytes, require_whole

import bm25store
from bm25store.api.upgrade import reindexing
from bm25store.storage.database import acquire
from bm25store.storage.write.writing import writing
from tools.reliability.children import Child, in_child

NEW = {"id": "new", "text": "fresh", "vector": [1, 1, 0, 0]}
NOBODY = 65534
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.bm25").write_bytes(kept_bytes())
    return tmp_path / "old.bm25"


@pytest.fixture
def busy(tmp_path):
    (tmp_path / "busy.bm25").write_bytes(kept_bytes("format-1-busy"))
    return tmp_path / "busy.bm25"


def is_untouched(path, name="format-1"):
    return path.read_bytes() == kept_bytes(name) and not list(path.parent.glob("*draft*"))


def require_busy_whole(store):
    assert list(store) == busy_fixture.documents()
    assert ids(store, "new york") == ["title"]
    assert store.stats()["embedder"] == "embed"
    assert "vector" not in store.get(7)
    [seventh] = store.documents({"id": 7}, vectors=True)
    assert seventh["vector"] == pytest.approx(busy_fixture.embed([seventh["text"]])[0])


def flip(path, text):
    data = bytearray(path.read_bytes())
    data[data.index(text)] ^= 1
    path.write_bytes(data)


# Opening


def test_a_writing_open_upgrades_the_file_once_and_keeps_its_mode(old):
    old.chmod(0o640)
    upgrades = Upgrades()
    for _ in range(2):
        bm25store.open(old, progress=upgrades).close()
    assert upgrades == [f"upgrading {old}"]
    assert b"bm25store 2" in old.read_bytes()
    assert (stat.S_IMODE(old.stat().st_mode), os.listdir(old.parent)) == (0o640, [old.name])


@pytest.mark.parametrize("options", OPENINGS.values(), ids=OPENINGS)
def test_a_store_left_in_the_middle_of_a_merge_is_whole_and_nothing_is_embedded(busy, options):
    def embed(texts):
        raise AssertionError

    embed.name = "embed"
    bm25store.open(busy, analyzer=busy_fixture.by_comma, embed=embed, **options).close()
    with bm25store.open(busy, analyzer=busy_fixture.by_comma, **options) as store:
        require_busy_whole(store)
        store.check()


@pytest.mark.parametrize("options", OPENINGS.values(), ids=OPENINGS)
@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"analyzer": None}, "written with a function"),
        ({"analyzer": str.split}, "no longer cuts"),
        ({"analyzer": "standard"}, "has analyzer="),
        ({"embed": lambda texts: []}, "vectors come from"),
        ({"fields": ["body"]}, "has fields="),
    ],
)
def test_what_does_not_match_is_refused_before_any_work(busy, options, wrong, message):
    upgrades = Upgrades()
    with pytest.raises(bm25store.SettingsError, match=message):
        bm25store.open(busy, **busy_fixture.OPTIONS | wrong | options, progress=upgrades)
    assert not upgrades
    assert is_untouched(busy, "format-1-busy")


def test_of_processes_that_open_at_once_one_upgrades(old):
    together = Barrier(4)

    def add(number):
        upgrades = Upgrades()
        together.wait()
        with bm25store.open(old, progress=upgrades) as store:
            store.add({**NEW, "id": f"new{number}"})
        return len(upgrades)

    children = [Child(add, number) for number in range(4)]
    assert sum(child.result() for child in children) == 1
    with bm25store.open(old) as store:
        assert (len(store), store.count("fresh")) == (len(DOCUMENTS) + 4, 4)


def test_an_interrupted_upgrade_leaves_the_old_store(old):
    def interrupted(documents, total, desc):
        yield next(documents)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bm25store.open(old, progress=interrupted)
    assert is_untouched(old)


def test_no_commit_can_reach_a_format_one_file(old):
    database = acquire(str(old))
    with writing(database, 0) as turn, pytest.raises(bm25store.StorageError):
        turn.write({})
    database.close()
    assert is_untouched(old)


def test_a_damaged_document_stops_the_upgrade(busy):
    flip(busy, busy_fixture.ODD[-1]["scan"][5000:5020])
    damaged = busy.read_bytes()
    for attempt in (bm25store.verify, lambda path: bm25store.open(path, **busy_fixture.OPTIONS)):
        with pytest.raises(bm25store.CorruptStoreError, match="salvage"):
            attempt(busy)
    assert busy.read_bytes() == damaged
    rescue = bm25store.salvage(busy)
    saved = [document["id"] for document in rescue]
    assert 0 < rescue.lost == len(busy_fixture.documents()) - len(saved) <= len(busy_fixture.ODD)
    assert "bulk" not in saved


def test_verify_sees_damage_in_the_index_and_an_upgrade_mends_it(old):
    flip(old, b"fortress")
    with pytest.raises(bm25store.CorruptStoreError, match="checksum"):
        bm25store.verify(old)
    with bm25store.open(old) as store:
        require_whole(store)
        store.check()


# A file that cannot be upgraded yet


def require_read_but_not_written(path, error, message):
    with bm25store.open(path, timeout=0.05) as store:
        require_whole(store)
        with pytest.raises(error, match=message):
            store.add(NEW)
        assert store.stats()["format"] == 1
    assert is_untouched(path)


def test_hard_links_are_not_split(old):
    os.link(old, old.with_name("link"))
    require_read_but_not_written(old, bm25store.StorageError, "upgraded first.*hard links")


def test_a_symbolic_link_stays_one(old):
    link = old.with_name("link")
    link.symlink_to(old)
    bm25store.open(link).close()
    assert link.is_symlink()
    assert not is_untouched(old)


@on_linux
def test_the_first_release_keeps_its_file_for_as_long_as_it_has_it_open(old):
    import fcntl

    with open(old, "rb") as held:
        fcntl.flock(held, fcntl.LOCK_SH)  # as 0.1.0 does
        require_read_but_not_written(old, bm25store.StoreBusyError, r"0\.1\.0")
        store = bm25store.open(old, timeout=float("inf"))
    with store:
        store.add(NEW)
        assert (store.stats()["format"], len(store)) == (2, len(DOCUMENTS) + 1)


def test_a_full_disk_leaves_the_old_store(old, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    require_read_but_not_written(old, bm25store.StorageError, "free space")


def test_no_room_for_a_copy_is_reported(old):
    def act():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        with pytest.raises(bm25store.StorageError, match=r"TMPDIR.*free space"):
            bm25store.open(old, readonly=True)

    in_child(act)
    assert is_untouched(old)


@pytest.mark.parametrize(
    ("mode", "error"), [(0o444, bm25store.ReadOnlyError), (0o666, bm25store.StorageError)]
)
def test_a_folder_that_cannot_be_written(old, mode, error):
    def act(path):
        require_whole(bm25store.open(old, readonly=True))  # imports all, while that is allowed
        bm25store.open(old).close()
        expected = kept_bytes()
        if os.geteuid() == 0:
            os.setuid(NOBODY)
        for options in OPENINGS.values():
            with bm25store.open(path, **options) as store:
                require_whole(store)
        with bm25store.open(path) as store, pytest.raises(error, match="permissions"):
            store.add(NEW)
        assert path.read_bytes() == expected

    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        path = Path(shutil.copy(old, folder))
        path.chmod(mode)
        path.parent.chmod(0o555)
        in_child(act, path)


# The private copy


def test_one_copy_serves_every_call_thread_handle_and_forked_child(old):
    upgrades = Upgrades()

    def visit(options):
        with bm25store.open(old, progress=upgrades, **options) as store, store.snapshot() as view:
            assert ids(store, "电脑") == ids(view, "电脑") == ["pc"]
            assert store.path == view.path == str(old)
            assert store.stats()["file_bytes"] == old.stat().st_size
        return len(upgrades)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(visit, [*READING.values()] * 4)) == [1] * 8
    assert in_child(visit, READING["readonly"]) == 1
    assert is_untouched(old)


def nameless_files(folder):
    gc.collect()
    links = Path("/proc/self/fd").iterdir()
    found = [link for link in links if link.exists() and link.readlink().parent == folder]
    return [link.stat() for link in found]


@on_linux
def test_the_copy_is_private_has_no_name_and_goes_once_the_file_is_upgraded(old, monkeypatch):
    folder = old.with_name("temporary")
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))

    def watching(documents, total, desc):
        assert nameless_files(folder)
        assert not os.listdir(folder)
        return documents

    with bm25store.open(old, readonly=True, progress=watching) as reader:
        assert {(stat.S_IMODE(s.st_mode), s.st_nlink) for s in nameless_files(folder)} == {
            (0o600, 0)
        }
        with reader.snapshot() as before, bm25store.open(old) as writer:
            writer.add(NEW)
            assert (ids(reader, "fresh"), reader.stats()["format"]) == (["new"], 2)
            require_whole(before)
        assert not nameless_files(folder)


def test_where_a_file_needs_a_name_the_copy_is_removed(old, monkeypatch):
    folder = old.with_name("temporary")
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr("bm25store.storage.private_copy._DESCRIPTORS", str(folder / "none"))
    with bm25store.open(old, readonly=True) as reader:
        require_whole(reader)
        assert [stat.S_IMODE(copy.stat().st_mode) for copy in folder.iterdir()] == [0o600]
        bm25store.open(old).close()
        require_whole(reader)
        assert not os.listdir(folder)


@on_linux
def test_with_no_temporary_folder_the_copy_is_in_memory(old, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(old.with_name("missing")))
    with bm25store.open(old, immutable=True) as store:
        require_whole(store)


def test_a_reader_follows_its_path_from_one_old_file_to_another(old, busy):
    with bm25store.open(busy, analyzer=busy_fixture.by_comma, readonly=True) as store:
        require_busy_whole(store)
        old.replace(busy)
        require_whole(store)
        busy.unlink()
        with pytest.raises(bm25store.StoreNotFoundError):
            len(store)


def test_a_reader_starts_again_if_the_file_changes_under_it(old, busy):
    def overwriting(documents, total, desc):
        if total != len(DOCUMENTS):
            shutil.copyfile(old, busy)
        return documents

    options = {"analyzer": busy_fixture.by_comma, "progress": overwriting}
    with bm25store.open(busy, readonly=True, **options) as store:
        require_whole(store)


def test_a_backup_copied_in_during_an_upgrade_is_not_lost(old, busy, monkeypatch):
    into = reindexing.Reindexing.into

    def overwriting(work, target):
        into(work, target)
        shutil.copyfile(busy, old)

    monkeypatch.setattr(reindexing.Reindexing, "into", overwriting)
    bm25store.open(old).close()
    assert is_untouched(old, "format-1-busy")


# Maintenance


def test_verify_and_salvage(old, busy):
    for path in old, busy:
        bm25store.verify(path)
    rescue = bm25store.salvage(old)
    assert (list(rescue), rescue.lost, rescue.maybe_outdated) == (DOCUMENTS, 0, False)
    assert [len(document["vector"]) for document in bm25store.salvage(busy)] == [3] * len(
        busy_fixture.documents()
    )
    assert is_untouched(old)


def test_merge(old, busy, open_store):
    store = open_store(fields=FIELDS)
    store.add({**WALL, "text": "replaced"})
    assert store.merge(old) == len(DOCUMENTS)
    assert (list(store), ids(store, "长城")) == (DOCUMENTS, ["wall"])
    assert is_untouched(old)

    other = open_store("other.bm25", analyzer=busy_fixture.by_comma)
    other.merge(busy)
    require_busy_whole(other)
    with pytest.raises(bm25store.SettingsError, match="cuts text differently"):
        open_store("split.bm25", analyzer=str.split).merge(busy)


def test_restore(old, store, tmp_path):
    store.add({"id": 1, "text": "before"})
    store.restore(old)
    require_whole(store)
    assert store.stats()["format"] == 2
    assert is_untouched(old)

    store.add(NEW)
    bm25store.restore(old, store.path)  # over a file of format 1
    with bm25store.open(old, readonly=True) as restored:
        assert (ids(restored, "fresh"), restored.stats()["format"]) == (["new"], 2)


def test_restore_needs_no_function(busy, tmp_path, open_store):
    bm25store.restore(tmp_path / "test.bm25", busy)
    bm25store.verify(tmp_path / "test.bm25")
    with pytest.raises(bm25store.SettingsError, match="no longer cuts"):
        open_store(analyzer=str.split)
    for options in READING["readonly"], {}:
        require_busy_whole(open_store(analyzer=busy_fixture.by_comma, **options))


def test_backup(old, open_store):
    old.chmod(0o640)
    open_store(old.name, readonly=True).backup(old.with_name("copy.bm25"))
    assert stat.S_IMODE(old.with_name("copy.bm25").stat().st_mode) == 0o640
    require_whole(open_store("copy.bm25", readonly=True))
    assert is_untouched(old)


def test_rebuild_takes_one_pass_and_needs_no_old_function(old, busy, open_store):
    passes = Upgrades()
    bm25store.rebuild(old, progress=passes)
    bm25store.rebuild(busy, analyzer="standard", progress=passes)
    require_whole(open_store(old.name, progress=passes))
    require_busy_whole(open_store(busy.name, progress=passes))
    assert passes == [f"rebuilding {old}", f"rebuilding {busy}"]


@pytest.mark.parametrize("write", ["add", "compact", "rebuild", "configure"])
def test_a_backup_copied_over_an_open_store(old, store, write):
    store.add({"id": 1, "text": "before"})
    assert ids(store, "before") == [1]
    with store.snapshot() as snapshot:
        transaction = store.transaction().__enter__()
        transaction.add({"id": 2, "text": "too late"})
        shutil.copyfile(old, store.path)
        for refused in (lambda: len(snapshot), lambda: transaction.__exit__(None, None, None)):
            with pytest.raises(bm25store.StorageError, match="overwritten"):
                refused()
    require_whole(store)
    store.check()
    assert is_untouched(Path(store.path))
    getattr(store, write)(*[[]] * (write == "add"))
    require_whole(store)
    assert store.stats()["format"] == 2
