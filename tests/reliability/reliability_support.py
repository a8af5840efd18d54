"""Documents for the reliability tests, and other processes to use a store from."""

import multiprocessing
from contextlib import contextmanager
from random import Random

import bm25store
from tools.reliability.children import Child, in_child


def note(name, text="a note"):
    return {"id": name, "text": text}


def bulky(count, size=100_000, seed=0):
    """Documents that do not compress, so that the file's size is known."""
    random = Random(seed)
    return ({"id": n, "text": "bulky", "scan": random.randbytes(size)} for n in range(count))


def ids(store):
    return [document["id"] for document in store]


def elsewhere(path, action, **options):
    """What `action(store)` returns in another process."""

    def act():
        with bm25store.open(path, **options) as store:
            return action(store)

    return in_child(act)


def rewrite(store, times=40):
    """Enough commits to overwrite any page that no reader is known to need."""
    for seed in range(times):
        store.add(bulky(3, 20_000, seed + 1))


@contextmanager
def held_elsewhere(path, hold):
    """Another process stays inside `with hold(store)`, and is killed at the end."""
    ready = multiprocessing.Semaphore(0)

    def stay():
        with hold(bm25store.open(path)):
            ready.release()
            multiprocessing.Event().wait()

    with Child(stay) as child:
        assert ready.acquire(timeout=60)
        yield child


@contextmanager
def writing(store):
    with store.transaction() as transaction:
        transaction.add(note("uncommitted"))
        yield transaction
