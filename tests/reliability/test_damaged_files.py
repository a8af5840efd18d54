"""Damage and foreign files are refused, never served."""

import os
import struct

import lmdb
import pytest
from reliability_support import bulky, elsewhere, note

import bm25store
from bm25store.index import pack, segment, stream_set
from bm25store.index.codec import columns
from bm25store.index.manifest import Manifest
from bm25store.storage import keys
from bm25store.storage.btree.pages import HEADER, Pages
from bm25store.storage.write.staging import sealed_blob


def tamper(path, change):
    """Change values behind the store's back, leaving LMDB's own structure sound."""
    with lmdb.open(str(path), subdir=False, map_size=1 << 30) as environment:  # noqa: SIM117
        with environment.begin(write=True) as transaction:
            transaction.put(keys.FORMAT, keys.FORMAT_MARKER)
            change(transaction)


def chunk(transaction, stream, number=0):
    """A key of the first stream of this name."""
    named = (key for key, _ in transaction.cursor() if key[9:-5] == stream.encode())
    return keys.chunk_key(next(named)[:-4], number)


def assert_refused(path):
    with pytest.raises(bm25store.CorruptStoreError, match="bm25store restore"):  # noqa: SIM117
        with bm25store.open(path) as store:
            list(store)
    with pytest.raises(bm25store.CorruptStoreError):
        bm25store.verify(path)


@pytest.fixture
def filled(path):
    with bm25store.open(path) as store:
        store.add(bulky(100, 5000))
        store.delete(7)
    return path


@pytest.mark.parametrize("value", [(pack.BLOCKS, 1), (stream_set.DELETES, 0), None])
def test_a_missing_value_is_damage(filled, value):
    def remove(transaction):
        key = chunk(transaction, *value) if value else keys.chunk_key(keys.MANIFEST, 0)
        assert transaction.delete(key)

    tamper(filled, remove)
    assert_refused(filled)


def test_a_sound_value_under_another_key_is_damage(filled):
    def misfile(transaction):
        first, second = (chunk(transaction, pack.BLOCKS, number) for number in (1, 2))
        transaction.put(first, transaction.get(second))

    tamper(filled, misfile)
    assert_refused(filled)


@pytest.mark.parametrize(
    "stream",
    [segment.POSTINGS, segment.POSITIONS, segment.LENGTHS, segment.FIELD_LENGTHS, columns.BLOCKS],
)
def test_check_compares_the_index_with_the_documents(path, stream):
    def reseal(transaction):
        key = chunk(transaction, stream)
        transaction.put(key, keys.seal(key, transaction.get(key)[: -keys.SEAL_BYTES][::-1]))

    texts = ("one two " * (number % 7) + "three" for number in range(1100))
    elsewhere(path, lambda store: store.add(map(note, range(1100), texts)))
    tamper(path, reseal)
    with pytest.raises(bm25store.CorruptStoreError):
        bm25store.verify(path)


def test_a_sort_reads_the_stored_column(path):
    elsewhere(path, lambda store: store.add(map(note, range(1100))))
    tamper(path, lambda transaction: transaction.delete(chunk(transaction, columns.BLOCKS)))
    with bm25store.open(path) as store:
        assert store.count(where={"id": 5}) == 1
        with pytest.raises(bm25store.CorruptStoreError):
            store.search(order_by="id")


def test_check_compares_the_statistics_with_the_documents(filled):
    def miscount(transaction):
        sealed = transaction.get(keys.chunk_key(keys.MANIFEST, 0))
        manifest = Manifest.unpack(sealed[: -keys.SEAL_BYTES])
        manifest.segments[0].totals[1] += 1
        transaction.cursor().putmulti(sealed_blob(keys.MANIFEST, manifest.pack()).items())

    tamper(filled, miscount)
    with pytest.raises(bm25store.CorruptStoreError):
        bm25store.verify(filled)


def test_check_rereads_what_this_process_has_already_read(filled):
    with bm25store.open(filled) as store, filled.open("r+b", buffering=0) as file:
        store.check()
        scan = list(store)[50]["scan"]
        file.seek(filled.read_bytes().index(scan[2000:2020]))
        file.write(b"overwritten")
        with pytest.raises(bm25store.CorruptStoreError):
            store.check()


def _headers(path):
    with path.open("rb") as file:
        pages = Pages(file.fileno())
    latest = pages.headers.index(pages.latest)
    return pages, latest * pages.page_size, (1 - latest) * pages.page_size


@pytest.mark.parametrize(
    "damage", ["zeroed", "demoted", "lowered by two", "outranked", "pointed at the old root"]
)
def test_a_damaged_header_does_not_bring_back_the_previous_commit(filled, damage):
    pages, latest, older = _headers(filled)
    commit, root = HEADER.size - 8, HEADER.size - 24
    offset, data = {
        "zeroed": (latest, bytes(512)),
        "demoted": (latest + commit, bytes(8)),
        "lowered by two": (latest + commit, struct.pack("=Q", pages.latest.commit - 2)),
        "outranked": (older + commit, struct.pack("=Q", pages.latest.commit + 1)),
        "pointed at the old root": (latest + root, filled.read_bytes()[older + root :][:8]),
    }[damage]
    with filled.open("r+b") as file:
        file.seek(offset)
        file.write(data)
    assert_refused(filled)


def test_a_sound_file_may_end_before_its_last_page(filled):
    def put_and_delete(transaction):
        transaction.put(b"X", bytes(1 << 20))
        transaction.delete(b"X")

    tamper(filled, put_and_delete)
    pages = _headers(filled)[0]
    assert pages.file_size < pages.latest.last_page * pages.page_size
    assert elsewhere(filled, lambda store: (store.add(note("later")), len(store))) == (1, 100)


def _another_programs(path, version, **values):
    options = {"subdir": False, "lock": False, "lib_version": version}
    with lmdb.open(str(path), **options) as environment, environment.begin(write=True) as writing:
        for key, value in values.items():
            writing.put(key.encode(), value)


FOREIGN = {
    "text": lambda path: path.write_text("my thesis\n" * 2000),
    "one byte": lambda path: path.write_bytes(b"x"),
    "zeros": lambda path: path.write_bytes(bytes(20_000)),
    "LMDB 0.9": lambda path: _another_programs(path, 0, key=b"value"),
    "LMDB 1.0": lambda path: _another_programs(path, 1, key=b"value"),
    "empty LMDB": lambda path: _another_programs(path, 1),
    "newer": lambda path: _another_programs(path, 1, F=b"bm25store 3"),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_file_is_refused_by_name_and_left_untouched(path, kind):
    FOREIGN[kind](path)
    before = path.read_bytes()
    reason = "has format 3" if kind == "newer" else "is not a bm25store file"
    for use in (bm25store.open, bm25store.verify, lambda path: list(bm25store.salvage(path))):
        with pytest.raises(bm25store.FormatError, match=f"{path.name}' {reason}"):
            use(path)
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_a_regular_file_is_opened(path, make):
    make(path)
    with pytest.raises(bm25store.FormatError, match="regular file"):
        bm25store.open(path)


@pytest.mark.parametrize("options", [{"readonly": True}, {"immutable": True}, {"create": False}])
def test_a_missing_store_is_not_created_unasked(path, options):
    with pytest.raises(bm25store.StoreNotFoundError):
        bm25store.open(path, **options)
    assert os.listdir(path.parent) == []


def test_lmdbs_own_setting_does_not_change_the_format(path, monkeypatch):
    monkeypatch.setenv("LMDB_DEFAULT_LIB_VERSION", "0")
    elsewhere(path, len)
    assert _headers(path)[0].latest.is_lmdb


@pytest.mark.parametrize("damage", ["a value", "the end", "the older header"])
def test_salvage_rescues_what_is_readable_and_counts_the_rest(path, damage):
    originals = list(bulky(200, 5000))
    with bm25store.open(path) as store:
        store.add(originals[:100])
        store.add(originals[100:])
        for number in range(5):  # these reuse early pages for the tree
            store.add(originals[number])
        store.delete(7)
    del originals[7]
    contents = bytearray(path.read_bytes())
    inside = contents.index(originals[150]["scan"][2000:2020])
    if damage == "a value":
        contents[inside] ^= 1
    elif damage == "the end":
        contents[inside : inside + 100_000] = bytes(100_000)
        del contents[-1:]
    else:
        older = _headers(path)[2]
        contents[older : older + 512] = bytes(512)
    path.write_bytes(contents)
    assert_refused(path)

    rescue = bm25store.salvage(path)
    rescued = list(rescue)
    assert all(document in originals for document in rescued)
    assert len(rescued) + rescue.lost == 199
    assert rescue.lost == 0 if damage == "the older header" else 0 < rescue.lost <= 100
    assert path.read_bytes() == contents
