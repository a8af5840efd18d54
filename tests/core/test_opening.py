"""Opening a store, its saved settings, and rebuilding with others."""

import os

import pytest

import bm25store
from bm25store import BM25, BM25L, ReadOnlyError, SettingsError, StoreNotFoundError

NOTE = {"id": 1, "title": "Boats", "text": "running kayaks", "body": "paddles"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_a_new_store_is_private(store):
    assert os.stat(store.path).st_mode & 0o777 == 0o600


@pytest.mark.parametrize("options", [{"readonly": True}, {"immutable": True}, {"create": False}])
def test_looking_for_a_missing_store_creates_nothing(tmp_path, options):
    with pytest.raises(StoreNotFoundError, match=r"missing\.bm25"):
        bm25store.open(tmp_path / "missing.bm25", **options)
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_is_no_store_is_left_untouched(tmp_path):
    path = tmp_path / "letter.txt"
    path.write_text("Dear all\n" * 2000)
    with pytest.raises(bm25store.FormatError):
        bm25store.open(path)
    assert path.read_text() == "Dear all\n" * 2000
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "options",
    [
        {"fields": "text"},
        {"fields": []},
        {"fields": ["id"]},
        {"fields": {"text": -1}},
        {"fields": {"text": float("nan")}},
        {"analyzer": "klingon"},
        {"language": "klingon"},
        {"analyzer": lambda text: text},
        {"embed": "a-model-name"},
        {"timeout": "soon"},
    ],
)
def test_wrong_settings_create_nothing(tmp_path, options):
    with pytest.raises(bm25store.UsageError):
        bm25store.open(tmp_path / "new.bm25", **options)
    assert list(tmp_path.iterdir()) == []


def test_reopening_needs_only_the_path(tmp_path):
    options = {"fields": {"body": 2, "text": 1}, "analyzer": "jieba", "language": "none"}
    with bm25store.open(tmp_path / "s", **options) as store:
        store.add(NOTE)
        store.configure(scorer=BM25L(0.9, 0.4, 0.25), synonyms=[["oars", "paddles"]])
        [before] = store.search("oars")
    for again in ({}, options):
        with bm25store.open(tmp_path / "s", **again) as store:
            assert options.items() <= store.stats().items()
            assert store.scorer == BM25L(0.9, 0.4, 0.25)
            assert store.search("oars")[0].score == before.score
            assert store.search("boats kayak") == []


@pytest.mark.parametrize(
    "options",
    [
        {"fields": ["text"]},
        {"fields": {"title": 2, "text": 1}},
        {"analyzer": "whitespace"},
        {"analyzer": str.split},
        {"language": "german"},
    ],
)
def test_other_settings_point_to_rebuild(store, options):
    with pytest.raises(SettingsError, match="rebuild"):
        bm25store.open(store.path, **options)


def test_an_analyzer_function_is_needed_again_and_must_not_change(tmp_path):
    with bm25store.open(tmp_path / "s", analyzer=lambda text: text.upper().split()) as store:
        store.add(NOTE)
    with pytest.raises(SettingsError, match="analyzer"), bm25store.open(tmp_path / "s") as store:
        store.search("kayaks")
    with pytest.raises(SettingsError, match="rebuild"):
        bm25store.open(tmp_path / "s", analyzer=str.split)
    with bm25store.open(tmp_path / "s", analyzer=lambda text: text.upper().split()) as store:
        assert store.count("Kayaks") == 1


@pytest.mark.parametrize("mode", ["readonly", "immutable"])
@pytest.mark.parametrize(
    "write",
    [
        lambda store: store.add(NOTE),
        lambda store: store.delete(1),
        lambda store: store.transaction().__enter__(),
        lambda store: store.configure(words=[]),
        lambda store: store.rebuild(),
        lambda store: store.compact(),
        lambda store: store.merge([]),
    ],
)
def test_a_reading_handle_refuses_writes(store, tmp_path, mode, write):
    store.add(NOTE)
    store.backup(tmp_path / "copy")
    with bm25store.open(tmp_path / "copy", **{mode: True}) as copy:
        with pytest.raises(ReadOnlyError):
            write(copy)
        assert [hit.doc for hit in copy.search("kayak")] == [NOTE]


def test_immutable_creates_no_lock_file(store, tmp_path):
    store.add(NOTE)
    (tmp_path / "bundle").mkdir()
    store.backup(tmp_path / "bundle" / "s")
    with bm25store.open(tmp_path / "bundle" / "s", immutable=True) as bundle:
        assert bundle.count("kayak") == 1
        assert os.listdir(tmp_path / "bundle") == ["s"]


def test_stats(store):
    store.add({"id": id, "title": "one", "text": "two words"} for id in range(10))
    store.delete(0)
    due = {"documents": 9, "deleted": 1, "segments": 1, "average_length": 5, "dimension": None}
    assert due.items() <= store.stats().items()
    assert store.stats()["file_bytes"] == os.path.getsize(store.path)


def test_rebuild_changes_what_is_searched_for_every_handle(store, open_store):
    other = open_store()
    store.add([NOTE, NOTE | {"id": 0}])
    assert other.count("run") == 2
    store.rebuild(fields=["text", "body"], language="none")
    assert [other.count(word) for word in ("run", "running", "paddles", "boats")] == [0, 2, 2, 0]
    assert other.facets("title") == [("Boats", 2)]
    other.add(NOTE | {"id": 2})
    assert [hit.id for hit in store.search("paddles")] == [1, 0, 2]


def test_a_rebuild_that_fails_changes_nothing(store):
    store.add([NOTE, {"id": 2, "text": "kayak"}])
    with pytest.raises(bm25store.DocumentError):
        store.rebuild(fields=["body"])
    assert (store.fields, store.count("kayak")) == ({"title": 3, "text": 1}, 2)


def test_configure_keeps_what_it_is_not_given(store):
    store.add(NOTE)
    store.configure(synonyms=[["canoe", "kayak"]])
    store.configure(scorer=BM25(b=0.5))
    assert (store.count("canoe"), store.scorer.b) == (1, 0.5)
    store.configure(synonyms=[])
    assert (store.count("canoe"), store.scorer.b) == (0, 0.5)


@pytest.mark.parametrize(
    "options",
    [
        {"words": "三体"},
        {"stop_words": [1]},
        {"synonyms": ["car", "auto"]},
        {"synonyms": {"car": "auto"}},
        {"scorer": "bm25"},
        {"scorer": BM25(weights={"missing": 1})},
    ],
)
def test_wrong_configuration_is_refused(store, options):
    store.add(NOTE)
    with pytest.raises(bm25store.UsageError):
        store.configure(**options)
    assert store.count("kayak") == len(store.search("kayak")) == 1


def _embedder(vector, calls, name=None):
    def embed(texts):
        calls.extend(texts)
        return [vector] * len(texts)

    if name:
        embed.name = name
    return embed


@pytest.mark.parametrize("new", [[0, 1], [0, 1, 0]])
@pytest.mark.parametrize("by_path", [True, False])
def test_rebuild_embeds_again_with_another_function_of_the_same_name(tmp_path, by_path, new):
    path = tmp_path / "s"
    with bm25store.open(path, embed=lambda texts: [[1, 0]] * len(texts)) as store:
        store.add(NOTE)
    with bm25store.open(path, embed=(embed := lambda texts: [new] * len(texts))) as store:
        bm25store.rebuild(path, embed=embed) if by_path else store.rebuild()
        assert [document["vector"] for document in store.documents(vectors=True)] == [new]


@pytest.mark.parametrize(("name", "most_calls"), [("model", 0), (None, 16)])
def test_rebuild_keeps_the_vectors_of_the_same_embedder(open_store, name, most_calls):
    calls = []
    store = open_store(embed=_embedder([1, 0], calls, name))
    store.add(NOTE | {"id": id} for id in range(100))
    calls.clear()
    store.rebuild(language="none")
    assert len(calls) <= most_calls
    assert [document["vector"] for document in store.documents(vectors=True)] == [[1, 0]] * 100
