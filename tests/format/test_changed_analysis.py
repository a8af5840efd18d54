"""A store that other versions of the analyzer, the stemmer or Unicode have indexed."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from format_support import Upgrades, ids

import bm25store
from bm25store.analysis import analyzers

# PyStemmer 3.0 makes "intern" of both words, and 3.1 tells them apart.
DOCUMENTS = [{"id": 1, "text": "international trade"}, {"id": 2, "text": "an intern"}]
FINDS = {"3.0.0": [1, 2], "3.1.0": [1]}
ROOT = Path(bm25store.__file__).parents[1]
# Evaluates each line that it is sent, and answers with the value or the error.
SERVER = """
import json, sys, bm25store
upgrades = []
def progress(documents, total, desc):
    upgrades.append(desc)
    return documents
def open(name, **options):
    return bm25store.open(name, progress=progress, **options)
def found(store):
    return sorted(hit.id for hit in store.search("international"))
for line in sys.stdin:
    try:
        value = eval(line)
    except bm25store.StoreError as error:
        value = f"{type(error).__name__}: {error}"
    print(json.dumps(value, default=repr), flush=True)
"""


@pytest.fixture(scope="session")
def stemmers():
    """A folder with each real release, which is installed there the first time."""
    home = Path(__file__).parents[2] / "build" / "stemmers" / sys.implementation.cache_tag
    folders = {version: home / version for version in FINDS}
    for version, folder in folders.items():
        if not list(folder.glob("Stemmer*")):
            install = ["pip", "install", "--quiet", "--target", folder, f"PyStemmer=={version}"]
            subprocess.run([sys.executable, "-m", *install], check=True)
    return folders


@pytest.fixture
def process_with(stemmers, tmp_path):
    """Starts a process with that PyStemmer, and gives a function that evaluates code in it."""
    processes = []

    def start(version):
        process = subprocess.Popen(
            [sys.executable, "-c", SERVER],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": f"{stemmers[version]}{os.pathsep}{ROOT}"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        processes.append(process)

        def evaluate(code):
            print(code, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        return evaluate

    yield start
    for process in processes:
        process.communicate()


@pytest.mark.parametrize(("first", "second"), [list(FINDS), list(FINDS)[::-1]])
def test_a_store_written_with_another_pystemmer(process_with, tmp_path, first, second):
    writer, reader = process_with(first), process_with(second)
    assert writer(f"open('s').add({DOCUMENTS}), found(open('s'))") == [2, FINDS[first]]
    written = (tmp_path / "s").read_bytes()

    assert reader("bm25store.verify('s')") is None
    assert reader("found(open('s', readonly=True))") == FINDS[second]
    assert reader("found(open('s', immutable=True)), len(upgrades)") == [FINDS[second], 1]
    assert reader("(m := open('m')).merge('s'), found(m), m.check()") == [2, FINDS[second], None]
    assert reader("(r := open('r')).restore('s'), found(r), r.check()")[1:] == [FINDS[second], None]
    assert (tmp_path / "s").read_bytes() == written

    assert reader("upgrades.clear(), found(s := open('s')), s.check()")[1:] == [FINDS[second], None]
    assert reader("found(open('s', readonly=True)), upgrades") == [
        FINDS[second],
        [f"upgrading {tmp_path / 's'}"],
    ]


def test_processes_with_both_pystemmers_share_a_file(process_with):
    earlier, later = map(process_with, FINDS)
    earlier(f"(s := open('s')).add({DOCUMENTS}), (before := s.snapshot())")
    later("(s := open('s')).add({'id': 3, 'text': 'international law'})")
    assert earlier("found(before), found(s), s.check()") == [[1, 2], [1, 2, 3], None]
    refusal = earlier("s.add({'id': 4, 'text': 'international waters'})")
    assert refusal.startswith("SettingsError")
    assert all(word in refusal for word in FINDS)
    assert "backup" not in refusal
    later("s.delete(1)")
    assert (earlier("found(s)"), later("found(s), len(upgrades)")) == ([2, 3], [[3], 1])

    # Opening is a choice of versions, which the later ones then overrule once.
    assert earlier("open('s').add({'id': 4, 'text': 'international waters'})") == 1
    assert later("found(s), s.delete(3), found(s), s.check()") == [[3, 4], 1, [4], None]
    assert earlier("s.delete(4)").startswith("SettingsError")


def test_a_changed_pystemmer_is_nothing_to_a_store_without_stems(process_with):
    earlier, later = map(process_with, FINDS)
    earlier(f"open('s', language='none').add({DOCUMENTS})")
    assert later("found(open('s')), upgrades") == [[1], []]


@pytest.mark.parametrize("changed", [("VERSION", 1000), ("unidata_version", "99.0.0")], ids=str)
@pytest.mark.parametrize(
    ("analyzer", "matters"),
    [("standard", True), ("jieba", True), ("whitespace", False), (str.split, False)],
)
def test_a_version_counts_where_it_is_used(open_store, monkeypatch, changed, analyzer, matters):
    def embed(texts):
        return [[len(text), 0.1] for text in texts]

    with open_store(analyzer=analyzer, embed=embed) as store:
        store.add(DOCUMENTS)
        store.configure(synonyms=[["commerce", "trade"]])
        written = list(store.documents(vectors=True))
    monkeypatch.setattr(analyzers, *changed)
    upgrades = Upgrades()
    for _ in range(2):
        store = open_store(analyzer=analyzer, progress=upgrades)
        assert (list(store), list(store.documents(vectors=True))) == (DOCUMENTS, written)
        assert ids(store, "commerce") == [1]
    assert len(upgrades) == matters


def test_a_change_that_no_version_shows_is_seen_in_the_fingerprint(open_store, monkeypatch):
    open_store().close()
    monkeypatch.setattr(analyzers, "_PROBE", "as if it were cut differently")
    upgrades = Upgrades()
    open_store(progress=upgrades)
    assert len(upgrades) == 1


def test_a_blueprint_takes_the_versions_of_the_process_that_uses_it(store, tmp_path, monkeypatch):
    blueprint = pickle.loads(pickle.dumps(store.blueprint()))
    with monkeypatch.context() as worker:
        worker.setattr(analyzers, "VERSION", 0)
        with blueprint(tmp_path / "part") as part:
            part.add(DOCUMENTS)
    assert store.merge(tmp_path / "part") == 2


def test_a_hard_link_is_no_obstacle(open_store, tmp_path, monkeypatch):
    with open_store() as store:
        store.add(DOCUMENTS)
    os.link(store.path, tmp_path / "link")
    monkeypatch.setattr(analyzers, "VERSION", 1000)
    open_store().delete(1)
    assert list(open_store("link")) == DOCUMENTS[1:]


def test_opening_a_current_store_imports_nothing_of_this(store):
    code = "import sys, bm25store; bm25store.open(sys.argv[1]).search('x'); print(*sys.modules)"
    run = [sys.executable, "-c", code, store.path]
    modules = subprocess.run(run, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not any(word in modules for word in ("upgrade", "private_copy", "importlib.metadata"))
