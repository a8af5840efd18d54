"""Our own reading of LMDB's pages, held to LMDB and to its verifier."""

from random import Random

import lmdb
import pytest
from lmdb.verify import VerifyError, verify
from reliability_support import bulky, elsewhere, ids, note, rewrite

import bm25store
from bm25store.storage import keys
from bm25store.storage.btree.pages import HEADER, Pages
from bm25store.storage.btree.survey import faults_in, values_in
from bm25store.storage.open_file import OpenFile


def churned(path, random, commits):
    """Trees of several levels, with values and free lists of all sizes. Yields what it holds."""
    values = {}
    with lmdb.open(str(path), 1 << 30, subdir=False, lock=False, sync=False, lib_version=1) as file:
        for _ in range(commits):
            with file.begin(write=True) as transaction:
                for key in random.sample(sorted(values), int(len(values) * random.random() ** 3)):
                    transaction.delete(key)
                    del values[key]
                for _ in range(random.choice([1, 30, 3000])):
                    size = random.choice([0, 1, 9, 9, 500, 2010, 2030, 4072, 4073])
                    key = b"S" + random.randbytes(random.randint(1, 13))
                    transaction.put(key, values.setdefault(key, random.randbytes(size)))
                transaction.put(keys.FORMAT, keys.FORMAT_MARKER)
            yield values


def faults(path):
    with path.open("rb") as file:
        pages = Pages(file.fileno())
        return [pages.header_fault()] if pages.header_fault() else faults_in(pages, pages.latest)


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_holds_what_lmdb_was_given(path, seed):
    random = Random(seed)
    for values in churned(path, random, 15):
        assert faults(path) == []
        file = OpenFile(str(path), immutable=True)
        tree = file.latest()
        assert tree.keys(b"S") == sorted(values)
        assert {key: tree.get(key) for key in values} == values
        for _ in range(50):
            key, prefix = b"S" + random.randbytes(2), b"S" + random.randbytes(1)
            assert tree.get(key) == values.get(key)
            assert tree.keys(prefix) == sorted(k for k in values if k.startswith(prefix))
        assert tree.keys(b"S", key) == sorted(k for k in values if k >= key)
        file.close()


def test_the_survey_refuses_whatever_lmdbs_verifier_does(path):
    random = Random(0)
    for _ in churned(path, Random(2), 6):
        pass
    with path.open("r+b", buffering=0) as file:
        pages = Pages(file.fileno())
        size, tree = pages.page_size, values_in(pages, pages.latest).tree_pages
        pages.latest.root = pages.latest.free_root
        free = values_in(pages, pages.latest)
        places = [range(page * size, page * size + 100) for page in random.sample(tree, 3)]
        places += [range(page * size + size - 300, page * size + size) for page in free.tree_pages]
        places += [range(at, at + length) for _, at, length in free.values]
        places += [range(slot * size, slot * size + HEADER.size) for slot in (0, 1)]
        refused = 0
        for _ in range(150):
            offset = random.choice(random.choice(places))
            sound = pages.read(offset, 1)
            file.seek(offset)
            file.write(bytes([sound[0] ^ 1 << random.randrange(8)]))
            if not faults(path):
                try:
                    complaints = verify(str(path), subdir=False)
                except VerifyError as error:
                    complaints = [error]
                assert not complaints or offset < 2 * size, offset  # LMDB's open checks the rest
            else:
                refused += 1
            file.seek(offset)
            file.write(sound)
    assert refused > 75


@pytest.mark.parametrize("is_open", [True, False])
def test_a_damaged_free_list_stops_writes_until_compacting_mends_it(store, path, is_open):
    store.add(bulky(20))
    rewrite(store, 5)
    documents = list(store)
    with path.open("r+b", buffering=0) as file:
        pages = Pages(file.fileno())
        live = max(at for _, at, _ in values_in(pages, pages.latest).values) // pages.page_size
        pages.latest.root = pages.latest.free_root
        file.seek(values_in(pages, pages.latest).values[0][1] + 8)
        file.write(live.to_bytes(8, "little"))

    def write(handle):
        with pytest.raises(bm25store.CorruptStoreError, match="bm25store restore"):
            handle.add(bulky(20, seed=1))

    write(store) if is_open else elsewhere(path, write)
    assert list(store) == documents
    store.compact()
    store.add(note("later"))
    assert ids(store) == [*(document["id"] for document in documents), "later"]
