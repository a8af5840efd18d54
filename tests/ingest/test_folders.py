import os
import shutil
import sys

import pytest

from bm25store.errors import MissingExtraError, SettingsError, StorageError
from bm25store.ingest import FolderReport, index_files, index_folder
from bm25store.ingest.folders import sync as folder_module
from bm25store.models import Embedder


@pytest.fixture
def notes(tmp_path):
    return write(tmp_path / "notes", {"a.md": "# One\napple\n# Two\napricot", "sub/b.txt": "berry"})


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def names(store, query=None):
    return sorted({os.path.basename(hit.doc["path"]) for hit in store.search(query, 100)})


def test_a_later_run_touches_only_what_changed(store, notes):
    write(notes, {"c.txt": "cherry", "photo.png": "x", "empty.txt": ""})
    assert index_folder(store, notes) == FolderReport(added=3, ignored=2)
    stats = store.stats()
    assert index_folder(store, notes) == FolderReport(unchanged=3, ignored=2)
    assert store.stats() == stats

    write(notes, {"a.md": "avocado", "d.txt": "date"})
    (notes / "c.txt").unlink()
    report = index_folder(store, notes)
    assert report == FolderReport(added=1, changed=1, removed=1, unchanged=1, ignored=2)
    assert sorted(doc["text"] for doc in store) == ["avocado", "berry", "date"]


def test_an_emptied_file_loses_its_passages(store, notes):
    index_folder(store, notes)
    write(notes, {"a.md": ""})
    assert index_folder(store, notes).changed == 1
    assert names(store) == ["b.txt"]


def test_hidden_ignored_and_linked_files_are_left_out(store, notes, tmp_path):
    outside = write(tmp_path / "outside", {"secret.txt": "x"})
    rules = {".gitignore": "build/\n*.tmp.md\n!\n/top.md\n", "sub/.gitignore": "!kept.tmp.md\n"}
    left_out = [".env", ".git/x.md", "build/x.md", "x.tmp.md", "top.md", "~$x.docx"]
    write(notes, rules | dict.fromkeys([*left_out, "sub/kept.tmp.md", "sub/top.md"], "x"))
    (notes / "link.txt").symlink_to(outside / "secret.txt")
    (notes / "linked").symlink_to(outside)
    (notes / "loop").symlink_to(notes)
    assert index_folder(store, notes) == FolderReport(added=4)
    assert names(store) == ["a.md", "b.txt", "kept.tmp.md", "top.md"]

    write(notes, {".gitignore": "*\n"})
    assert index_folder(store, notes).removed == 4


def test_the_surrounding_repository_has_a_say_unless_it_ignores_the_folder(store, tmp_path):
    files = dict.fromkeys([".git/HEAD", "docs/a.md", "docs/out/b.md", "out/c.md"], "x")
    repository = write(tmp_path / "repository", files | {".gitignore": "out/\n"})
    index_folder(store, repository / "docs")
    index_folder(store, repository / "out")
    assert names(store) == ["a.md", "c.md"]


def test_folders_share_a_store_with_each_other_and_with_records(store, notes, tmp_path):
    store.add({"id": "record", "text": "x", "path": str(notes / "gone.md")})
    index_folder(store, write(tmp_path / "notes2", {"c.txt": "cherry"}))
    index_folder(store, write(notes / ".private", {"d.txt": "date"}))
    index_folder(store, notes / "sub")
    assert index_folder(store, notes) == FolderReport(added=1, unchanged=1)
    assert names(store) == ["a.md", "b.txt", "c.txt", "d.txt", "gone.md"]


def test_a_missing_or_emptied_folder_deletes_nothing_unless_forced(store, notes):
    index_folder(store, notes)
    shutil.rmtree(notes)
    with pytest.raises(StorageError, match="cannot read the folder"):
        index_folder(store, notes, force=True)
    write(notes, {"other.txt": "x"})
    with pytest.raises(StorageError, match=r"vanished.*--force"):
        index_folder(store, notes)
    assert names(store) == ["a.md", "b.txt"]
    assert index_folder(store, notes, force=True) == FolderReport(added=1, removed=2)


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() == 0, reason="needs file modes")
def test_an_unreadable_subfolder_keeps_its_passages(store, notes):
    index_folder(store, notes)
    (notes / "sub").chmod(0)
    report = index_folder(store, notes)
    (notes / "sub").chmod(0o700)
    assert report == FolderReport(unchanged=1, skipped={str(notes / "sub"): "Permission denied"})
    assert names(store, "berry") == ["b.txt"]


def test_an_unreadable_file_keeps_its_passages_and_stops_nothing(store, notes, pdf):
    (notes / "0.pdf").write_bytes(pdf([["papaya"]]))
    index_folder(store, notes)
    (notes / "0.pdf").write_bytes(b"%PDF")
    write(notes, {"z.txt": "zucchini"})
    report = index_folder(store, notes)
    assert (report.added, list(report.skipped)) == (1, [str(notes / "0.pdf")])
    assert names(store, "papaya zucchini") == ["0.pdf", "z.txt"]


def test_a_file_that_the_store_refuses_does_not_take_its_group_with_it(open_store, notes):
    store = open_store(fields=["text", "tags"])
    write(notes, {"odd.md": "---\ntags: 7\n---\nolive"})
    report = index_folder(store, notes)
    assert (report.added, list(report.skipped)) == (2, [str(notes / "odd.md")])


def test_an_interrupted_run_keeps_whole_files(store, notes, monkeypatch):
    def interrupted(files):
        yield files[0]
        raise KeyboardInterrupt

    monkeypatch.setattr(folder_module, "_GROUP_PASSAGES", 1)
    with pytest.raises(KeyboardInterrupt):
        index_folder(store, notes, progress=interrupted)
    assert len(store) == 2
    assert index_folder(store, notes) == FolderReport(added=1, unchanged=1)


def test_the_store_may_lie_in_the_folder(open_store, tmp_path):
    write(tmp_path, {"a.txt": "apple"})
    store = open_store("index")
    report = index_folder(store, tmp_path)
    write(tmp_path, {"index.bm25store-draft": "half made", "door-lock": "dates"})
    later = index_folder(store, tmp_path)
    assert later == FolderReport(added=1, unchanged=1, ignored=report.ignored)
    assert names(store) == ["a.txt", "door-lock"]
    assert list(index_files(store, [store.path]).skipped) == [store.path]


def test_long_and_undecodable_paths_are_remembered(store, notes):
    name = "/".join(["长" * 80] * 3) + "/caf\udce9.txt"
    try:
        write(notes, {name: "coffee"})
    except (OSError, UnicodeError):
        pytest.skip("this file system refuses such names")
    assert index_folder(store, notes).added == 3
    assert index_folder(store, notes) == FolderReport(unchanged=3)
    (notes / name).unlink()
    assert index_folder(store, notes).removed == 1
    assert not store.search("coffee")


def test_single_files_are_known_to_their_folder(store, notes):
    write(notes, {"sheet.xlsx": "x"})
    report = index_files(store, [notes / "a.md", notes / "sheet.xlsx"])
    assert (report.added, list(report.skipped)) == (1, [str(notes / "sheet.xlsx")])
    assert index_folder(store, notes) == FolderReport(added=1, unchanged=1, ignored=1)


def test_a_store_that_would_not_search_the_text_is_refused(open_store, notes):
    with pytest.raises(SettingsError, match="'text'"):
        index_folder(open_store(fields=["title"]), notes)


class Service:
    """An embedder that answers as `answer` does, and counts its calls."""

    def __init__(self, answer=lambda texts: [[1.0, len(text)] for text in texts]):
        self.answer, self.calls = answer, 0

    def __call__(self, texts):
        self.calls += 1
        return self.answer(texts)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda texts: 1 / 0, "ZeroDivisionError"),
        (lambda texts: [[1.0, 2.0, 3.0]] * len(texts), "3 dimensions, but the store's have 2"),
        (lambda texts: [[1.0, 2.0]], "one for each"),
        (lambda texts: [[float("nan")] * 2] * len(texts), "NaN"),
    ],
)
def test_an_embedder_that_fails_on_anything_stops_the_run(open_store, notes, answer, cause):
    service = Service()
    store = open_store(embed=service)
    store.add({"id": "record", "text": "x"})
    service.answer, service.calls = answer, 0
    with pytest.raises(SettingsError, match=cause):
        index_folder(store, write(notes, {f"{number}.txt": "x" for number in range(20)}))
    assert (service.calls, len(store)) == (2, 1)


def test_an_embedder_that_fails_on_one_file_skips_that_file(open_store, notes):
    store = open_store(embed=lambda texts: [[1 / ("berry" not in text)] for text in texts])
    report = index_folder(store, notes)
    assert (report.added, list(report.skipped)) == (1, [str(notes / "sub/b.txt")])
    assert "ZeroDivisionError" in report.skipped[str(notes / "sub/b.txt")]
    assert names(store) == ["a.md"]


def test_a_missing_extra_stops_the_run(open_store, notes, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(MissingExtraError, match=r"bm25store\[models\]"):
        index_folder(open_store(embed=Embedder(notes)), notes)


@pytest.mark.parametrize(
    ("record", "options", "cause"),
    [
        ({"vector": [1.0]}, {}, "open with embed="),
        ({}, {"embed": Service()}, "already in the store have no vectors"),
        ({}, {"fields": ["text", "modified"]}, "searchable field 'modified'"),
    ],
)
def test_a_store_that_would_refuse_every_file_stops_the_run(
    open_store, notes, record, options, cause
):
    open_store(fields=options.get("fields")).add({"id": "record", "text": "x"} | record)
    with pytest.raises(SettingsError, match=cause):
        index_folder(open_store(**options), notes)


def test_a_process_out_of_descriptors_stops_the_run(store, notes):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)

    def exhausting(files):
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        return files

    try:
        with pytest.raises(StorageError, match="Too many open files"):
            index_folder(store, notes, progress=exhausting)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
