"""Backing up, compacting, copying and shipping the one file."""

import os
import shutil
import stat
import tempfile
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from reliability_support import bulky, elsewhere, held_elsewhere, ids, note, writing

import bm25store
from bm25store.cli import main
from bm25store.index import pack
from bm25store.storage.btree.pages import Pages
from bm25store.storage.btree.survey import values_in
from tools.reliability.children import Child, in_child
from tools.reliability.history import WORDS, History, stage_early


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def test_a_new_store_is_private(store, path):
    assert mode(path) == 0o600


def test_backups_and_checks_beside_a_live_writer(store, path, tmp_path):
    def write():
        stage_early()
        for step in range(1, 1_000_000):
            history.apply(store, step)

    history, step = History(0), 0
    with Child(write):
        while step < 60:
            backup = tmp_path / "backup.bm25"
            store.backup(backup)
            store.check()
            with bm25store.open(backup, immutable=True) as copy:
                step = history.verify(copy, step)
                copy.check()
            backup.unlink()


def test_a_backup_does_not_wait_for_a_writer(open_store, path, tmp_path):
    store = open_store(timeout=0)
    store.add(note("kept"))
    with held_elsewhere(path, writing):
        store.backup(tmp_path / "backup.bm25")
    assert ids(open_store("backup.bm25")) == ["kept"]


def test_backup_and_compact_keep_the_permissions(store, path, tmp_path):
    path.chmod(0o640)
    store.backup(tmp_path / "backup.bm25")
    store.compact()
    assert mode(tmp_path / "backup.bm25") == mode(path) == 0o640


def test_a_backup_overwrites_nothing(store, path, tmp_path):
    (tmp_path / "thesis").write_text("years of work")
    for target in (path, tmp_path / "thesis"):
        with pytest.raises(bm25store.StoreError):
            store.backup(target)
    assert (tmp_path / "thesis").read_text() == "years of work"


def test_a_neighbour_with_a_likely_name_is_left_alone(open_store):
    open_store("notes-draft").add(note("kept"))
    open_store("notes").compact()
    assert ids(open_store("notes-draft")) == ["kept"]


def test_compacting_shrinks_the_file_under_every_handle_of_this_process(store, open_store, path):
    other = open_store()
    store.add(bulky(50))
    store.delete(range(1, 50))
    store.compact()
    other.add(note("later"))
    assert path.stat().st_size < 300_000
    assert elsewhere(path, ids) == ids(store) == [0, "later"]


@pytest.mark.parametrize("way", ["compact", "backup"])
def test_no_trace_of_deleted_text_is_left(store, path, way):
    secret = "zqxjkvsecret"

    def dictionaries(path):
        with path.open("rb") as file:
            pages = Pages(file.fileno())
            return b"".join(
                pages.read(offset, size)
                for key, offset, size in values_in(pages, pages.latest).values
                if pack.COMPRESSION_DICTIONARY.encode() in key
            )

    def text(number):
        return " ".join(WORDS[number * step % 200] for step in range(40))

    store.add(
        {"id": f"{secret}{n}", "text": f"{secret} {text(n)}", secret: secret}
        if n % 10 == 0
        else note(n, text(n))
        for n in range(5000)
    )
    assert secret.encode() in dictionaries(path)
    store.add(note("alone", secret))
    store.add(note("replaced", secret))
    store.add([note("replaced"), note("kept")])
    store.delete(where={"$or": [{secret: secret}, {"id": "alone"}]})
    live, clean = list(store), path.with_name("backup.bm25") if way == "backup" else path
    with held_elsewhere(path, bm25store.Store.snapshot):
        store.backup(clean) if way == "backup" else store.compact()
    assert dictionaries(clean)
    assert secret[1:].encode() not in clean.read_bytes()
    assert elsewhere(clean, lambda copy: (list(copy), copy.stats()["deleted"])) == (live, 0)
    assert set(path.parent.iterdir()) == {path, clean}


@pytest.mark.parametrize("here", [True, False])
def test_a_snapshot_outlasts_compacting(store, path, here):
    store.add(bulky(5))
    with store.snapshot() as view:
        store.delete(0)
        store.compact() if here else elsewhere(path, bm25store.Store.compact)
        store.add(note("later"))
        assert list(view) == list(bulky(5))
    assert elsewhere(path, ids) == ids(store) == [1, 2, 3, 4, "later"]


def test_compacting_races_safely_with_processes_that_come_and_go(path, open_store):
    def visit(name):
        for number in range(40):
            with bm25store.open(path) as store:
                store.add(note(f"{name}{number}"))
                store.compact()

    with Child(visit, "a") as first, Child(visit, "b") as second:
        first.result()
        second.result()
    assert len(open_store()) == 80


def test_a_closed_store_is_copied_as_one_file(open_store, path):
    elsewhere(path, lambda store: store.add(note("kept")))
    shutil.copy(path, path.with_name("copy.bm25"))
    assert ids(open_store("copy.bm25")) == ["kept"]


def test_reading_from_a_read_only_folder():
    def read():
        if os.geteuid() == 0:  # whom permissions do not stop
            os.setuid(65534)
        with bm25store.open(path, immutable=True) as store:
            with pytest.raises(bm25store.ReadOnlyError, match="permissions"):
                bm25store.open(path).add(note("refused"))
            assert ids(bm25store.open(path, readonly=True)) == ["kept"]
            with pytest.raises(bm25store.ReadOnlyError):
                store.add(note("refused"))
            return ids(store)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shipped.bm25")
        with bm25store.open(path) as store:
            store.add(note("kept"))
            assert ids(store) == ["kept"]
        path.chmod(0o444)
        path.parent.chmod(0o555)
        assert in_child(read) == ["kept"]
        assert os.listdir(folder) == [path.name]


def test_export_then_index_keeps_every_value(store, open_store, path, capfd):
    values = [None, True, -(2**63), 2**64 - 1, 1.0, float("inf"), "", "\0备份\u2028", b"\xff"]
    values += [date(2024, 2, 29), datetime(2024, 1, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)]
    values += [[], {}, {"$date": "2024-01-01"}, {"deep": [values[:]]}]
    store.add(note(number) | {"value": value} for number, value in enumerate(values))
    assert main(["export", str(path)]) == 0
    exported = path.with_name("exported.jsonl")
    exported.write_text(capfd.readouterr().out, encoding="utf-8")
    assert main(["index", str(path.with_name("again.bm25")), str(exported)]) == 0
    assert repr(list(open_store("again.bm25"))) == repr(list(store))
