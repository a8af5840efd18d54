import datetime
import multiprocessing
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bm25store import build_sharded, parse
from bm25store.errors import DocumentError, ReadOnlyError, StoreError, UsageError
from bm25store.sharding import executor

WORDS = ["river", "rivers", "stone", "cloud", "running", "ERR_TIME_OUT", "北京大学", "三体问题"]
QUERIES = [*WORDS, "river stone 大学", "三体", parse('"river stone"'), parse("clo* -stone")]


def corpus(count=300):
    """Many ids come twice, in different parts."""
    rng = random.Random(7)
    return [
        {
            "id": rng.randrange(count),
            "title": rng.choice(WORDS),
            "text": " ".join(rng.choices(WORDS, k=rng.randint(1, 20))),
            "day": datetime.date(2024, 1, rng.randint(1, 9)),
        }
        for _ in range(count)
    ]


def results(store):
    return [
        [(hit.id, hit.score) for hit in store.search(query, k=50, where=where)]
        for query in QUERIES
        for where in (None, {"day": {"$gt": datetime.date(2024, 1, 5)}})
    ]


def leftovers(store):
    return [path for path in Path(store.path).parent.iterdir() if path.is_dir()]


def embed(texts):
    return [[len(text), text.count("r"), 1] for text in texts]


@pytest.fixture(scope="module")
def pool():
    with executor(jobs=2) as workers:
        yield workers


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"fields": {"title": 7, "text": 2}, "language": "none"},
        {"analyzer": "whitespace"},
        {"analyzer": str.split},
        {"embed": embed},
    ],
    ids=["default", "fields", "whitespace", "function", "embedder"],
)
def test_scores_equal_a_direct_build(open_store, pool, settings):
    direct, sharded = (open_store(name, **settings) for name in ("direct", "sharded"))
    for store in (direct, sharded):
        store.add(corpus(20))
    direct.add(corpus())
    assert build_sharded(sharded, iter(corpus()), pool, part_bytes=5000) == len(corpus())
    assert list(sharded) == list(direct)
    assert results(sharded) == results(direct)
    assert not leftovers(sharded)


def test_workers_use_the_jieba_analyzers_words(open_store):
    direct, sharded = (open_store(name, analyzer="jieba") for name in ("direct", "sharded"))
    for store in (direct, sharded):
        store.rebuild(words=["体问"])
    direct.add(corpus(30))
    with ThreadPoolExecutor(2) as threads:
        build_sharded(sharded, corpus(30), threads, part_bytes=3000)
    assert results(sharded) == results(direct)


def test_one_document_or_none(store, pool):
    assert build_sharded(store, [], pool) == 0
    assert build_sharded(store, {"id": 1, "text": "river"}, pool) == 1
    assert [hit.id for hit in store.search("river")] == [1]


def test_reading_stays_a_bounded_distance_ahead_and_nothing_shows_early(store):
    submitted = []
    gate = threading.Event()

    class Recording(ThreadPoolExecutor):
        def submit(self, *args):
            submitted.append(super().submit(*args))
            return submitted[-1]

    def docs():
        for number in range(20):
            if number == 2:
                gate.set()
            assert sum(not future.done() for future in submitted) < 3
            assert len(store) == 0
            yield {"id": number, "text": "river"}

    with Recording(1, initializer=gate.wait) as threads:
        build_sharded(store, docs(), threads, part_bytes=1, in_flight=3)
    assert len(submitted) == len(store) == 20


def failing_source():
    yield from corpus()
    raise ZeroDivisionError


@pytest.mark.parametrize(
    ("docs", "error"),
    [
        (lambda: [*corpus(), {"id": "bad", "body": "no text"}], DocumentError),
        (lambda: [*corpus(), {"id": "bad", "text": "", "lock": threading.Lock()}], DocumentError),
        (lambda: [*corpus(), "not a document"], DocumentError),
        (failing_source, ZeroDivisionError),
    ],
)
def test_a_failed_build_publishes_nothing(store, pool, docs, error):
    store.add(corpus(5))
    before = list(store)
    with pytest.raises(error):
        build_sharded(store, docs(), pool, part_bytes=10_000)
    assert list(store) == before
    assert not leftovers(store)


@pytest.mark.parametrize("vectors", [(None, [1, 0]), ([1, 0], None), ([1, 0], [1, 0, 0])])
def test_parts_must_agree_on_vectors_as_a_direct_build_must(store, pool, vectors):
    docs = [
        {"id": id, "text": "river"} | ({"vector": vector} if vector else {})
        for id, vector in enumerate(vectors)
    ]
    for build in (store.add, lambda docs: build_sharded(store, docs, pool, part_bytes=1)):
        with pytest.raises(UsageError):
            build(docs)
        assert len(store) == 0


def test_a_killed_pool_process_fails_the_build_cleanly(store):
    others = set(multiprocessing.active_children())

    def docs():
        for number, doc in enumerate(corpus()):
            if number == 150:
                (set(multiprocessing.active_children()) - others).pop().kill()
            yield doc

    with executor(jobs=1) as workers, pytest.raises(StoreError, match="nothing was written"):
        build_sharded(store, docs(), workers, part_bytes=5000)
    assert len(store) == 0
    assert not leftovers(store)


def test_pool_processes_end_with_a_killed_parent(tmp_path):
    script = (
        "import os; from bm25store.sharding import executor\n"
        "with executor(jobs=1) as pool:\n"
        "    print(pool.submit(abs, -7).result(), flush=True)\n"
        "    os._exit(0)"
    )
    # The worker shares the output pipe, so this returns only once it has gone.
    done = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        timeout=120,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    assert done.stdout.strip() == b"7"


def test_an_analyzer_that_cannot_be_sent_is_reported(open_store, pool):
    store = open_store(analyzer=lambda text: text.split())
    with pytest.raises(StoreError, match="pickle"):
        build_sharded(store, corpus(), pool)


def test_a_read_only_store_is_refused_before_any_work(store, open_store, pool):
    docs = iter(corpus())
    with pytest.raises(ReadOnlyError):
        build_sharded(open_store(readonly=True), docs, pool)
    assert list(docs) == corpus()


@pytest.mark.parametrize("options", [{"jobs": 0}, {"jobs": 2, "scheduler": "unknown://"}])
def test_bad_executor_options(options):
    with pytest.raises(UsageError, match="jobs"), executor(**options):
        pass


@pytest.mark.parametrize("limit", ["part_bytes", "in_flight"])
def test_bad_limits(store, pool, limit):
    with pytest.raises(UsageError, match=f"{limit}=0"):
        build_sharded(store, corpus(), pool, **{limit: 0})
