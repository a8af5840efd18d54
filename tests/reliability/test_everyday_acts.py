"""What people do to a store's file while it is open is safe, or refused."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import nullcontext
from pathlib import Path

import pytest
from reliability_support import bulky, elsewhere, held_elsewhere, ids, note, rewrite, writing

import bm25store
from bm25store.cli import main
from bm25store.index import manifest
from bm25store.storage.btree.pages import HEADER, Pages
from bm25store.storage.write import environments, header_repair
from tools.reliability.children import in_child


@pytest.fixture
def backup(tmp_path_factory):
    path = tmp_path_factory.mktemp("backups") / "monday.bm25"
    elsewhere(path, lambda store: store.add(note("restored", "from monday")))
    return path


@pytest.mark.parametrize("copy", ["copytree", "make_archive"])
def test_an_app_backs_up_its_own_folder(store, path, tmp_path_factory, copy):
    def back_up():
        target = str(tmp_path_factory.mktemp("copy") / "folder")
        if copy == "copytree":
            shutil.copytree(path.parent, target)
        else:
            shutil.make_archive(target, "zip", path.parent)

    store.add(bulky(3))
    with store.snapshot() as view:
        back_up()
        elsewhere(path, rewrite)
        assert list(view) == list(bulky(3))
    with writing(store):
        back_up()
        with pytest.raises(bm25store.StoreBusyError):
            raise elsewhere(path, lambda other: _outcome(other.add, note("b")), timeout=0)
    assert ids(store) == [0, 1, 2, "uncommitted"]


def _outcome(call, *arguments):
    try:
        return call(*arguments)
    except bm25store.StoreError as error:
        return error


def test_there_is_no_lock_file_to_lose(store, path):
    store.add(note("a"))
    with writing(store):
        assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("here", [True, False])
def test_hard_links_are_one_store(open_store, path, here):
    store = open_store(timeout=0)
    store.add(note("a"))
    link = path.with_name("link")
    link.hardlink_to(path)

    def add(name):
        with bm25store.open(link, timeout=0) as other:
            return _outcome(other.add, note(name))

    run = add if here else lambda name: in_child(add, name)
    assert run("b") == 1
    with writing(store):
        assert isinstance(run("refused"), bm25store.StoreBusyError)
    assert ids(store) == elsewhere(link, ids) == ["a", "b", "uncommitted"]
    with pytest.raises(bm25store.StorageError, match="hard links"):
        store.compact()
    with pytest.raises(bm25store.UsageError, match="itself"):
        store.merge(link)


def test_renamed_in_a_transaction(store, path):
    store.add(note("a"))
    moved = path.with_name("moved")
    with pytest.raises(bm25store.StorageError, match="moved"), writing(store):  # noqa: PT012
        path.rename(moved)
        waiting = elsewhere(moved, lambda other: _outcome(other.add, note("b")), timeout=0)
        assert isinstance(waiting, bm25store.StoreBusyError)
    elsewhere(moved, lambda other: other.add(note("b")))
    assert ids(store) == ["a", "b"]
    with pytest.raises(bm25store.StorageError, match="moved"):
        store.add(note("refused"))
    assert os.listdir(path.parent) == ["moved"]
    moved.rename(path)
    store.add(note("c"))
    assert ids(store) == ["a", "b", "c"]


def test_its_folder_is_moved_away_and_back(tmp_path):
    folder, away = tmp_path / "app", tmp_path / "away"
    folder.mkdir()
    with bm25store.open(folder / "store") as store:
        folder.rename(away)
        assert len(store) == 0
        with pytest.raises(bm25store.StoreNotFoundError):
            bm25store.open(folder / "store", create=False)
        away.rename(folder)
        assert store.add(note("a")) == 1


def test_a_handle_follows_a_link_to_wherever_it_leads(store, path, backup):
    link = path.with_name("current")
    link.symlink_to(path)
    with bm25store.open(link) as linked:
        with writing(store), pytest.raises(bm25store.UsageError, match="wait forever"):
            linked.add(note("nested"))
        path.with_name("next").symlink_to(backup)
        path.with_name("next").replace(link)
        assert (ids(linked), linked.path) == (["restored"], str(backup))


def test_compacting_keeps_a_link_that_has_taken_the_stores_place(store, path):
    store.add(note("a"))
    moved = path.rename(path.with_name("moved"))
    path.symlink_to(moved)
    store.compact()
    store.add(note("b"))
    assert path.is_symlink()
    assert elsewhere(moved, ids) == ["a", "b"]


def test_an_immutable_handle_is_safe_beside_a_writer(open_store, path):
    elsewhere(path, lambda store: store.add(bulky(3)))
    store = open_store(immutable=True)
    with store.snapshot() as view:
        elsewhere(path, rewrite)
        assert list(view) == list(bulky(3))
    assert list(store) == list(bulky(3, 20_000, 40))


@pytest.mark.parametrize("how", ["compacted", "renamed over", "made again", "its folder swapped"])
def test_a_handle_follows_its_path(tmp_path, backup, how):
    path = tmp_path / "app" / "store.bm25"
    path.parent.mkdir()
    with bm25store.open(path) as store, bm25store.open(path, readonly=True) as reader:
        store.add(note("old", "from sunday"))
        assert len(reader.search("sunday")) == 1
        if how == "compacted":
            elsewhere(
                path, lambda other: [other.delete("old"), other.merge(backup), other.compact()]
            )
        elif how == "renamed over":
            backup.replace(path)
        elif how == "made again":
            path.unlink()
            with pytest.raises(bm25store.StoreNotFoundError):
                reader.search("sunday")
            elsewhere(path, lambda other: other.add(note("restored", "from monday")))
        else:
            path.parent.rename(tmp_path / "old")
            backup.rename(backup.with_name(path.name)).parent.rename(path.parent)
        assert [hit.id for hit in reader.search("sunday monday")] == ["restored"]
        store.add(note("later"))
        assert ids(reader) == elsewhere(path, ids) == ["restored", "later"]
        opened = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
        assert {name for name in opened if name.startswith(str(tmp_path))} == {str(path)}


@pytest.mark.parametrize("commits", [1, 2, 5])
@pytest.mark.parametrize("first", ["a new process", "the old handle"])
def test_a_backup_is_copied_over_an_open_store(store, path, backup, commits, first):
    for number in range(commits):
        store.add(bulky(3, seed=number))
    view = store.snapshot()
    assert list(view) == list(store)
    shutil.copy(backup, path)
    writers = [
        lambda: elsewhere(path, lambda new: new.add(note("new"))),
        lambda: store.add(note(0)),
    ]
    for write in writers if first == "a new process" else writers[::-1]:
        write()
    assert set(ids(store)) == set(elsewhere(path, ids)) == {"restored", "new", 0}
    with pytest.raises(bm25store.StorageError, match="overwritten"):
        list(view)


@pytest.mark.parametrize("size", [10, 100_000])
def test_a_history_that_forks_is_not_taken_for_the_one_that_was_read(store, path, size):
    def go_on(other, seed):
        other.add(bulky(3, size, seed))
        other.delete(seed)
        other.configure(synonyms=[["bulky", f"word{seed}"]])

    start = path.read_bytes()
    go_on(store, 1)
    assert ids(store) == [0, 2]
    path.write_bytes(start)
    elsewhere(path, lambda other: go_on(other, 2))
    assert [hit.doc for hit in store.search("word2")] == list(bulky(2, size, 2))


def test_a_copy_with_the_same_segment_ids_is_read_as_itself(store, path, monkeypatch):
    """bm25store 0.1.0 numbered every store's segments from 0."""

    def copy_in(shift):
        other = path.with_name(f"other{shift}")
        with bm25store.open(other) as made:
            made.add(note(n) | {"k": n + shift, "vector": [n + shift, 1]} for n in range(3000))
        shutil.copyfile(other, path)

    monkeypatch.setattr(manifest, "urandom", bytes)
    for shift in (0, 1, 2):
        copy_in(shift)
        assert store.facets("k", where={"id": 0}) == [(shift, 1)]
        assert store.search(vector=[2, 1], k=1)[0].id == 2 - shift
        if shift:
            store.delete(where={"id": {"$exists": True}})
            assert len(store) == 0


def test_a_transaction_is_refused_once_its_file_is_overwritten(store, path, backup):
    with pytest.raises(bm25store.StorageError, match="overwritten"), writing(store):
        shutil.copy(backup, path)
    assert path.read_bytes() == backup.read_bytes()
    assert ids(store) == ["restored"]


@pytest.mark.parametrize("use", [ids, lambda store: elsewhere(store.path, ids)])
def test_a_call_waits_for_a_copy_that_is_under_way(store, path, backup, use):
    def finish():
        for half in (contents[:9000], contents[9000:]):
            time.sleep(0.05)
            target.write(half)

    store.add(bulky(3))
    contents = backup.read_bytes()
    with path.open("wb", buffering=0) as target:
        copier = threading.Thread(target=finish)
        copier.start()
        assert use(store) == ["restored"]
        copier.join()


@pytest.mark.parametrize("ours", [1, 2])
@pytest.mark.parametrize("theirs", [0, 1, 2, 30])
def test_a_header_that_lands_in_a_copied_backup_is_taken_back(
    store, path, backup, monkeypatch, ours, theirs
):
    """The copy comes while LMDB waits for the disk, and so before it writes its header."""

    def collide(file, after, *arguments, **options):
        commit(file, after, *arguments, **options)
        slot = (after.commit + 1) % 2
        stray = Pages(file.descriptor).header(slot)
        shutil.copyfile(backup, path)
        Pages(file.descriptor).write_header(slot, stray)

    elsewhere(backup, lambda other: rewrite(other, theirs))
    expected, commit = elsewhere(backup, list), environments.commit
    rewrite(store, ours + 5)
    with monkeypatch.context() as patch, pytest.raises(bm25store.StorageError, match="overwritten"):  # noqa: PT012
        patch.setattr(environments, "commit", collide)
        patch.setattr(header_repair, "QUIET_SECONDS", 0)
        store.add(note("refused"))
    assert list(store) == expected
    store.add(note("later"))


def test_restore_is_one_commit_beside_open_handles(store, path, backup):
    store.add(bulky(3))
    path.chmod(0o640)
    with held_elsewhere(path, nullcontext), store.snapshot() as view:
        store.restore(backup)
        assert list(view) == list(bulky(3))
        assert ids(store) == elsewhere(path, ids) == ["restored"]
    store.add(note("later"))
    assert elsewhere(backup, ids) == ["restored"]
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("state", ["missing", "empty", "cut", "one header lost"])
def test_the_command_restores_a_store_that_does_not_open(path, backup, state, capsys):
    if state != "missing":
        elsewhere(path, lambda store: store.add(bulky(3)))
        contents = path.read_bytes()
        lost = bytes(HEADER.size) + contents[HEADER.size :]
        path.write_bytes({"empty": b"", "cut": contents[:20_000]}.get(state, lost))
    assert main(["stats", str(path)]) == 1
    assert ("bm25store restore" in capsys.readouterr().err) == (state not in ("missing", "empty"))
    assert main(["restore", str(path), str(backup)]) == 0
    assert elsewhere(path, ids) == ["restored"]


def test_a_restore_that_cannot_be_right_changes_nothing(store, open_store, path, backup):
    store.add(note("kept"))
    thesis, damaged = path.with_name("thesis"), path.with_name("damaged")
    thesis.write_text("years of work")
    damaged.write_bytes(backup.read_bytes().replace(b"monday", b"monkey"))
    for refused, error in [
        (lambda: store.restore(path), bm25store.UsageError),
        (lambda: store.restore(thesis), bm25store.FormatError),
        (lambda: store.restore(damaged), bm25store.CorruptStoreError),
        (lambda: store.restore(path.with_name("absent")), bm25store.StoreNotFoundError),
        (lambda: open_store(readonly=True).restore(backup), bm25store.ReadOnlyError),
        (lambda: bm25store.restore(thesis, backup), bm25store.FormatError),
    ]:
        with pytest.raises(error):
            refused()
    assert (ids(store), thesis.read_text()) == (["kept"], "years of work")
    assert set(path.parent.iterdir()) == {path, thesis, damaged}


def test_a_path_that_is_not_utf8(tmp_path):
    path = os.fsencode(tmp_path) + b"/caf\xe9.bm25"
    with bm25store.open(path) as store:
        store.add(note("a"))
        store.compact()
        store.backup(path + b"\xff")
        store.restore(path + b"\xff")
        assert ids(store) == ["a"]
    assert len(list(bm25store.salvage(path))) == 1


def test_exiting_with_everything_open_is_silent(path):
    # Some large libraries keep every module alive, and Python then empties ours first.
    program = """
import sys, bm25store
store = bm25store.open(sys.argv[1])
store.add([{"id": 1, "text": "a"}, {"id": 2, "text": "b"}])
documents, transaction = iter(store), store.transaction()
next(documents), transaction.__enter__()
class Owner:
    def __del__(self):
        self.things[0].close()
owner = Owner()
owner.things = store, documents, transaction, store.snapshot(), bm25store.open(sys.argv[1])
sys.modules_kept = list(sys.modules.values())
"""
    ended = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
