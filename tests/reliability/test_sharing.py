"""One store, used from many handles, threads and processes."""

import ctypes
import multiprocessing
import os
import resource
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path

import pytest
from reliability_support import bulky, elsewhere, held_elsewhere, ids, note, rewrite, writing

import bm25store
from tools.reliability.children import Child, in_child


def test_a_writer_holds_up_only_writers_and_only_while_it_lives(open_store, path):
    store = open_store(timeout=0.05)
    store.add(note("kept"))
    with held_elsewhere(path, writing):
        assert ids(open_store()) == ["kept"]
        with pytest.raises(bm25store.StoreBusyError, match="timeout="):
            store.add(note("refused"))
    store.add(note("later"))
    assert ids(store) == ["kept", "later"]


def test_a_writing_thread_holds_up_only_writers(open_store):
    store = open_store(timeout=0.05)
    with ThreadPoolExecutor(1) as thread, writing(store):
        assert thread.submit(ids, store).result() == []
        assert isinstance(thread.submit(store.add, note("b")).exception(), bm25store.StoreBusyError)
    assert ids(store) == ["uncommitted"]


def test_an_idle_handle_holds_no_lock(store, path):
    store.add(note("a"))
    assert elsewhere(path, lambda other: other.add(note("b")), timeout=0) == 1
    assert ids(store) == ["a", "b"]


def test_a_waiting_writer_can_be_interrupted(path):
    def wait(store):
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            store.add(note("interrupted"))
        return ids(store)

    with held_elsewhere(path, writing):
        assert elsewhere(path, wait, timeout=3600) == []


@pytest.mark.parametrize("kind", [threading.Thread, multiprocessing.get_context("fork").Process])
def test_a_busy_writer_does_not_starve_another(store, kind):
    stop, commits = multiprocessing.Event(), multiprocessing.Value("i", lock=False)

    def hog():
        while not stop.is_set():
            with store.transaction():
                commits.value += 1
                time.sleep(0.02)

    worker = kind(target=hog)
    worker.start()
    overtaken = []
    try:
        for _ in range(9):
            time.sleep(0.01)
            before = commits.value
            with store.transaction():
                overtaken.append(commits.value - before)
    finally:
        stop.set()
        worker.join()
    assert commits.value
    assert sorted(overtaken)[4] <= 1


def _count_up(path, times=25):
    with bm25store.open(path) as store:
        for _ in range(times):
            with store.transaction() as transaction:
                counter = transaction.get("counter") or note("counter") | {"count": 0}
                transaction.add(counter | {"count": counter["count"] + 1})


@pytest.mark.parametrize("method", ["threads", "fork", "spawn"])
def test_racing_to_create_and_to_update_loses_nothing(open_store, path, method):
    context = None if method == "threads" else multiprocessing.get_context(method)
    with ProcessPoolExecutor(4, context) if context else ThreadPoolExecutor(4) as pool:
        list(pool.map(_count_up, [path] * 4))
    assert open_store().get("counter")["count"] == 100


def test_opening_and_closing_race_safely(open_store, path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(_count_up, [path] * 200, [1] * 200))
    assert open_store().get("counter")["count"] == 200


def test_writing_inside_ones_own_transaction_is_an_error(store, open_store):
    with writing(store):
        for handle in (store, open_store()):
            with pytest.raises(bm25store.UsageError, match=r"txn\.add"):
                handle.add(note("nested"))
    assert ids(store) == ["uncommitted"]


def test_a_transaction_may_end_in_another_thread(store):
    with ExitStack() as stack, ThreadPoolExecutor(1) as thread:
        stack.enter_context(writing(store))
        thread.submit(stack.close).result()
    store.add(note("later"))
    assert ids(store) == ["uncommitted", "later"]


def test_writing_while_iterating(store):
    originals = list(bulky(1500, 200))
    store.add(originals)
    seen = []
    for document in store:
        seen.append(document)
        if len(seen) % 100 == 1:
            store.add(bulky(1500, 200, seed=len(seen)))
    assert seen == originals
    assert store.add(note(document["id"]) for document in store) == 1500


@pytest.mark.parametrize(
    "writer", ["same handle", "symlink", "hard link", "child with the same handle"]
)
def test_a_snapshot_outlasts_writes(store, path, writer):
    originals = list(bulky(3))
    store.add(originals)
    path.with_name("link").symlink_to(path)
    with store.snapshot() as view:
        bm25store.open(path).close()  # closing a second handle must not drop the first's locks
        if writer == "same handle":
            rewrite(store)
        elif writer == "symlink":
            elsewhere(path.with_name("link"), rewrite)
        elif writer == "hard link":
            path.with_name("hard").hardlink_to(path)
            elsewhere(path.with_name("hard"), rewrite)
        else:
            in_child(rewrite, store)
        assert list(view) == originals
    assert list(store) != originals


def test_a_child_cannot_use_its_parents_snapshot_or_transaction(store):
    def commit(stack):
        with pytest.raises(bm25store.StoreClosedError):
            list(view)
        with pytest.raises(bm25store.StoreError):
            stack.close()

    store.add(note("kept"))
    with store.snapshot() as view, ExitStack() as stack:
        stack.enter_context(writing(store))
        in_child(commit, stack)
        assert ids(store) == ["kept"]
    assert ids(store) == ["kept", "uncommitted"]


def test_a_fork_that_python_is_not_told_of(store, path):
    """As uWSGI makes its workers."""

    def work(name):
        with pytest.raises(bm25store.StoreClosedError):
            list(view)
        view.close()
        for number in range(20):
            with store.transaction() as transaction:
                transaction.add(note(f"{name}{number}"))
        rewrite(store)

    def serve():
        nonlocal view
        store.add(bulky(3))
        view, workers = store.snapshot(), []
        for name in "ab":
            workers.append(ctypes.PyDLL(None).fork())
            if not workers[-1]:
                try:
                    work(name)
                    os._exit(0)
                finally:
                    os._exit(1)
        return [os.waitpid(worker, 0)[1] for worker in workers], list(view) == list(bulky(3))

    view = None
    assert in_child(serve) == ([0, 0], True)
    assert len(store) == 43


def test_a_fork_waits_for_the_calls_of_other_threads(open_store):
    def words(text):
        if text == "slow":
            begun.set()
            time.sleep(0.2)
            ended.set()
        return text.split()

    begun, ended = threading.Event(), threading.Event()
    store = open_store(analyzer=words)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(store.search, "slow")
        begun.wait()
        assert in_child(ended.is_set)


def test_closing_during_a_write_refuses_it_or_lets_it_finish(path):
    def add(store, number):
        with suppress(bm25store.StoreClosedError):
            store.add(note(number))
            return number

    with ThreadPoolExecutor(1) as thread:
        added = []
        for number in range(200):
            with bm25store.open(path) as store:
                adding = thread.submit(add, store, number)
                time.sleep(number * 5e-6)
            added.append(adding.result())
    assert elsewhere(path, ids) == [number for number in added if number is not None]


def test_forking_while_other_threads_read_and_write(store):
    stop = threading.Event()

    def repeat(action):
        while not stop.is_set():
            action()

    with ThreadPoolExecutor(2) as pool:
        actions = [lambda: store.add(note("busy")), lambda: store.search("note")]
        running = [pool.submit(repeat, action) for action in actions]
        try:
            for number in range(30):
                in_child(store.add, note(number), patience=20)
        finally:
            stop.set()
    assert [each.result() for each in running] == [None, None]
    assert len(store) == 31


def test_thousands_of_snapshots_at_once(store):
    with ExitStack() as stack:
        views = []
        for number in range(3000):
            if number % 100 == 0:
                store.add(note(number))
            views.append(stack.enter_context(store.snapshot()))
        assert [len(list(view)) for view in views[::100]] == list(range(1, 31))


def test_a_snapshot_keeps_only_what_it_sees(store, path):
    rewrite(store, 1)
    with held_elsewhere(path, bm25store.Store.snapshot):
        rewrite(store, 100)
    assert path.stat().st_size < 2e6  # 6 MB was written


def test_hundreds_of_stores_at_once(open_store):
    assert sum(open_store(f"{number}.bm25").add(note("a")) for number in range(150)) == 150


def _cap_address_space():
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (1 << 30),) * 2)


@pytest.mark.unsanitized
def test_the_map_grows_under_a_limit_on_address_space(path):
    def grow():
        _cap_address_space()
        with bm25store.open(path) as store:
            store.add(note("first"))
            with store.snapshot() as view:
                store.add(bulky(500))
                store.delete("first")
                assert list(view) == [note("first")]
            store.check()
            return len(store)

    assert in_child(grow) == 500


@pytest.mark.unsanitized
def test_growth_by_another_process_is_followed(path):
    opened, grown = multiprocessing.Event(), multiprocessing.Event()

    def follow():
        _cap_address_space()
        with bm25store.open(path) as store, ThreadPoolExecutor(4) as pool:
            opened.set()
            grown.wait()
            added = pool.submit(store.add, note("later"))
            return list(pool.map(store.count, ["bulky"] * 20)), added.result()

    with Child(follow) as follower:
        assert opened.wait(60)
        elsewhere(path, lambda store: store.add(bulky(500)))
        grown.set()
        assert follower.result() == ([500] * 20, 1)


@pytest.mark.parametrize("disturb", [bm25store.Store.close, bm25store.Store.compact])
def test_unmapping_during_searches_never_crashes(path, disturb):
    def search(store):
        with suppress(bm25store.StoreClosedError):
            while True:
                assert len(store.search("note", 50)) == 50

    def race():
        for _ in range(6):
            with ThreadPoolExecutor(3) as pool, bm25store.open(path) as store:
                searches = [pool.submit(search, store) for _ in range(3)]
                time.sleep(0.005)
                disturb(store)
            assert [each.result() for each in searches] == [None] * 3

    elsewhere(path, lambda store: store.add(map(note, range(3000))))
    in_child(race)


def test_a_closed_store_raises_and_its_hits_live_on(path):
    with bm25store.open(path) as store:
        store.add(bulky(1500, 100))
        hit, documents = store.search("bulky")[0], iter(store)
        with store.snapshot() as view:
            next(documents)
    for use in (len, list, lambda reader: reader.get(0), lambda reader: reader.search("bulky")):
        for reader in (store, view):
            with pytest.raises(bm25store.StoreClosedError):
                use(reader)
    for use in (lambda: list(documents), lambda: store.add(note("a")), store.check, store.compact):
        with pytest.raises(bm25store.StoreClosedError):
            use()
    assert hit.doc == next(bulky(1, 100))


@pytest.mark.parametrize("holder", ["this process", "another"])
@pytest.mark.parametrize("commits", [1, 2])
def test_a_file_swapped_in_under_an_open_store_is_read_as_itself(path, holder, commits):
    fresh = path.with_name("fresh.bm25")
    elsewhere(fresh, lambda store: [store.add(note(number)) for number in range(commits)])
    here = holder == "this process"
    with bm25store.open(path) if here else held_elsewhere(path, nullcontext) as old:
        os.replace(fresh, path)
        with bm25store.open(path) as store:
            store.add(note("later"))
            assert ids(store) == [*range(commits), "later"]
            store.check()
            if here:
                old.add(note("followed"))
                assert ids(old) == ids(store) == [*range(commits), "later", "followed"]
