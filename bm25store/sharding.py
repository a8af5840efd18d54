"""Building on many cores or machines: workers index parts, and one merge publishes them all.

Documents go to a worker as bytes and its part comes back as bytes, so they share no filesystem.
"""

import contextlib
import io
import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, Final, NamedTuple

from bm25store import Store
from bm25store.errors import DocumentError, StoreError, UsageError
from bm25store.extras import needs_extra

# Enough that a part's fixed costs vanish, yet under the 10 MB at which Dask warns of a large task.
CLUSTER_PART_BYTES: Final = 8 * 2**20
CLUSTER_IN_FLIGHT: Final = 16
# So large that the store takes a part as it is, instead of merging it with others on one core.
LOCAL_PART_BYTES: Final = 24 * 2**20


class _Part(NamedTuple):
    added: int
    dimension: int | None
    file: bytes


def build_sharded(
    store: Store,
    docs: Mapping[str, Any] | Iterable[Mapping[str, Any]],
    executor: Executor,
    *,
    part_bytes: int | None = None,
    in_flight: int | None = None,
) -> int:
    """Do what `store.add(docs)` does, with the indexing spread over the executor's workers.

    At most `in_flight` parts of about `part_bytes` are in memory. Finished ones wait on disk
    beside the store, which changes only when all are done.
    """
    local = isinstance(executor, ProcessPoolExecutor)
    if part_bytes is None:
        part_bytes = LOCAL_PART_BYTES if local else CLUSTER_PART_BYTES
    if in_flight is None:
        in_flight = max(2 * (os.cpu_count() or 1), 0 if local else CLUSTER_IN_FLIGHT)
    if part_bytes < 1 or in_flight < 1:
        raise UsageError(f"{part_bytes=} and {in_flight=} must both be at least 1")
    store.add([])  # A store that cannot be written says so now, not after hours of work.
    create, dimension = store.blueprint(), store.stats()["dimension"]
    batches = _batches([docs] if isinstance(docs, Mapping) else docs, part_bytes)
    home = Path(store.path).absolute()
    with (
        tempfile.TemporaryDirectory(prefix=f".{home.name}-parts-", dir=home.parent) as folder,
        contextlib.closing(_parts(create, batches, executor, in_flight)) as parts,
    ):
        paths, added = [], 0
        for number, part in enumerate(parts):
            _require_dimension(part, dimension)
            dimension = part.dimension
            paths.append(Path(folder, f"{number}.bm25"))
            paths[-1].write_bytes(part.file)
            added += part.added
        store.merge(paths)
    return added


@contextlib.contextmanager
def executor(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """A pool of `jobs` processes (by default one a core), or the Dask cluster at `scheduler`."""
    if jobs is not None and scheduler is not None:
        raise UsageError("give jobs or a scheduler, not both: a cluster has its own workers")
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs is {jobs}; it must be at least 1")
    with _process_pool(jobs) if scheduler is None else _cluster(scheduler) as workers:
        yield workers


def _batches(docs: Iterable[Mapping[str, Any]], part_bytes: int) -> Iterator[bytes]:
    """Runs of documents, pickled one after another."""
    batch = io.BytesIO()
    for number, doc in enumerate(docs, 1):
        try:
            batch.write(pickle.dumps(doc))
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
            raise DocumentError(
                f"document {number} cannot be sent to a worker ({error}); "
                "a document holds only plain values, lists and dicts"
            ) from error
        if batch.tell() >= part_bytes:
            yield batch.getvalue()
            batch = io.BytesIO()
    if batch.tell():
        yield batch.getvalue()


def _unpickled(batch: bytes) -> Iterator[Any]:
    stream = io.BytesIO(batch)
    while stream.tell() < len(batch):
        yield pickle.load(stream)


def _parts(
    create: Callable[[Path], Store], batches: Iterable[bytes], workers: Executor, in_flight: int
) -> Generator[_Part, None, None]:
    """Each batch's part, in the batches' order, so that the last write of an id wins."""
    pending: deque[Future[_Part]] = deque()
    try:
        for batch in batches:
            with _reporting_workers():
                pending.append(workers.submit(_build_part, create, batch))
                while pending and (len(pending) >= in_flight or pending[0].done()):
                    yield pending.popleft().result()
        with _reporting_workers():
            while pending:
                yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextlib.contextmanager
def _reporting_workers() -> Iterator[None]:
    """Every executor has its own errors for a lost worker or a task that it cannot send."""
    try:
        yield
    except StoreError:
        raise
    except Exception as error:
        raise StoreError(
            f"the workers could not build a part, so nothing was written: {error!r}"
        ) from error


def _build_part(create: Callable[[Path], Store], batch: bytes) -> _Part:
    """Runs on a worker. It leaves nothing behind, so a scheduler may safely run it again."""
    with tempfile.TemporaryDirectory(prefix="bm25store-") as folder:
        path = Path(folder, "part.bm25")
        with create(path) as part:
            added = part.add(_unpickled(batch))
            dimension = part.stats()["dimension"]
        return _Part(added, dimension, path.read_bytes())


def _require_dimension(part: _Part, dimension: int | None) -> None:
    """The merge would refuse the part too, but only once all the others were built."""
    if dimension is not None and part.dimension != dimension:
        theirs = f"vectors of {part.dimension} dimensions" if part.dimension else "no vectors"
        raise DocumentError(
            f"some documents have {theirs}, but others in the store have vectors of {dimension}; "
            "give every document a vector from one model, or open with embed="
        )


@contextlib.contextmanager
def _process_pool(jobs: int | None) -> Iterator[Executor]:
    # Spawned, because a forked child would inherit open stores and held locks.
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory(prefix="bm25store-") as scratch:
        pool = ProcessPoolExecutor(jobs, spawn, _start_worker, (scratch,))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker(scratch: str) -> None:
    """Make a worker end silently on Ctrl-C or with its parent, its files where they are swept."""
    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextlib.contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    with needs_extra("dask"):
        import distributed

    try:
        client: Any = distributed.Client(scheduler, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise StoreError(
            f"cannot reach a Dask scheduler at {scheduler!r} ({error}); "
            "give the address that `dask scheduler` prints, as in tcp://HOST:8786"
        ) from error
    with client:
        # Not pure: Dask would hash every batch to name its task.
        yield client.get_executor(pure=False)
