"""What a transaction and an open store cost. Work is counted, never timed."""

import cProfile
import os
import pstats
import resource
import subprocess
import sys
from contextlib import ExitStack, suppress
from random import Random

import pytest
from reliability_support import note

import bm25store
from bm25store.storage.write.staging import Staging
from tools.reliability.children import in_child


@pytest.mark.parametrize("seed", range(2))
def test_alternating_deletes_and_adds_cost_as_much_each_at_ten_times_as_many(
    open_store, monkeypatch, seed
):
    def count_staged(staging, prefix, **options):
        staged.append(len(staging._chunks))
        remove(staging, prefix, **options)

    def cost(pairs):
        random, store, latest = Random(seed), open_store(f"{pairs}.bm25"), {}
        with cProfile.Profile() as profile, store.transaction() as transaction:
            for number in range(pairs):
                name = f"file{random.randrange(pairs)}"
                assert transaction.delete(where={"path": name}) == (name in latest)
                transaction.add(note(number) | {"path": name})
                latest[name] = number
        assert [document["id"] for document in store] == sorted(latest.values())
        return pstats.Stats(profile).total_calls / pairs, max(staged)

    staged, remove = [], Staging.remove
    monkeypatch.setattr(Staging, "remove", count_staged)
    (calls, held), (later_calls, later_held) = cost(200), cost(2000)
    assert later_calls < 1.5 * calls
    assert later_held < 2 * held


_TENANTS = """
import os, sys, bm25store
def held():
    status = dict(line.split(":") for line in open("/proc/self/status"))
    return len(os.listdir("/proc/self/fd")), int(status["RssAnon"].split()[0])
stores = []
for count in (10, 30, 300):
    while len(stores) < count:
        stores.append(store := bm25store.open(f"{sys.argv[1]}/{len(stores)}.bm25"))
        store.add({"id": n, "text": f"a tenant's note {n}"} for n in range(5))
        assert store.search("note")[0].doc
    print(*held())
"""


@pytest.mark.unsanitized
def test_an_open_store_takes_one_descriptor_and_100_kb(tmp_path):
    output = subprocess.check_output([sys.executable, "-c", _TENANTS, tmp_path], text=True)
    first, few, many = (list(map(int, line.split())) for line in output.splitlines())
    assert (few[0] - first[0], many[0] - first[0]) == (20, 290)
    assert (many[1] - first[1]) / 290 < 100


@pytest.mark.parametrize("spare", range(5))
def test_running_out_of_descriptors_is_named(path, spare):
    def use():
        bm25store.open(path.with_name("warm")).add(note("imports all that a write needs"))
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        with ExitStack() as stack:
            hoard = []
            with suppress(OSError):
                while True:
                    hoard.append(os.dup(2))
            for descriptor in hoard[:spare]:
                os.close(descriptor)
            with pytest.raises(bm25store.StorageError, match=r"open files.*ulimit -n"):  # noqa: PT012
                for number in range(10):
                    store = stack.enter_context(bm25store.open(path.with_name(f"{number}")))
                    store.add(note("a"))

    in_child(use)


@pytest.mark.parametrize(
    ("name", "cause"), [("x" * 300, "too long"), ("file/s", "Not a directory")]
)
def test_a_wrong_path_is_not_blamed_on_the_disk(tmp_path, name, cause):
    (tmp_path / "file").touch()
    with pytest.raises(bm25store.StorageError, match=f"{cause}.*check the path"):
        bm25store.open(tmp_path / name)
