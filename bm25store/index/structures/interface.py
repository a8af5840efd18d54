"""How a structure of a segment is written, merged and checked.

To add one, write a module with the names of `Structure`, and list it in registry.py. Its streams
need only names of their own. Readers get them from `segment.streams[name]`.

A segment that was written before a structure existed has its streams empty, and both `merge` and
`check` have to make up for that.
"""

from __future__ import annotations

from enum import Enum

from bm25store.index.manifest import PackInfo, SegmentInfo
from bm25store.index.segment import Segment, open_segment
from bm25store.index.stream_set import StreamSet
from bm25store.storage import keys
from bm25store.support.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol

    from bm25store.index.batch.batch import Batch
    from bm25store.index.manifest import MergeInfo, Sizes
    from bm25store.index.view import View
    from bm25store.schema.settings import Settings
    from bm25store.storage.write.staging import Staging
    from bm25store.support.buffer import Buffer

    Contents = dict[str, Buffer]

    class Structure(Protocol):
        NAME: str
        # Whether it is made from analysed text, and is to be compared with that text analysed anew.
        IS_ANALYSED: bool

        def write(self, batch: Batch, new: NewSegment) -> None:
            """Add its streams, each a `Buffer` (see `buffer_of`). This may be another thread."""

        def merge(self, step: MergeStep) -> bool:
            """Do about `step.budget` more, and add it to `step.work`. True at the end."""

        def check(self, segment: Segment, settings: Settings, first: int) -> int:
            """Raise if it disagrees with itself or with earlier structures.

            If it `IS_ANALYSED`, return a sum over its documents, counting them from `first`.
            """


class NewSegment:
    """A batch's segment while it is in memory. It has one pack."""

    def __init__(self, batch: Batch) -> None:
        self.info = SegmentInfo(0, batch.count, 0, 0, batch.totals(), {}, [], None)
        self.streams: Contents = {}
        self.pack: Contents = {}

    def written(self) -> Segment:
        """As far as earlier structures have made it, without its documents."""
        return Segment(self.info, StreamSet.in_memory(self.streams), Cache(0))

    def stage(self, target: Staging, new_id: Callable[[], int]) -> SegmentInfo:
        id, pack, count = new_id(), new_id(), self.info.documents
        sizes = extend(target, id, {}, self.streams)
        packs = [PackInfo(pack, count, count, extend(target, pack, {}, self.pack))]
        return self.info._replace(id=id, streams=sizes, packs=packs)


class Effort(Enum):
    ROUTINE = "the least work"
    TRACELESS = "no trace of what was deleted"
    THOROUGH = "that, and the smallest file"


class MergeStep:
    """One slice of a merge. The next may come in another process, which gets only `output`, the
    streams that it lists, and `progress`, which must be msgpack.

    `inputs` are as they were when the merge began. A unit of work takes about 10 ns.
    """

    def __init__(
        self,
        merge: MergeInfo,
        inputs: View,
        target: Staging,
        new_id: Callable[[], int],
        effort: Effort,
        budget: int,
    ) -> None:
        self.inputs, self.output, self.new_id, self.effort = inputs, merge.output, new_id, effort
        self.progress: Any = merge.progress
        self.work, self._budget = 0, budget
        self._target, self.file = target, target.turn.file

    @property
    def budget(self) -> int:
        """What is left."""
        return max(self._budget - self.work, 0)

    def append(self, added: Contents) -> None:
        sizes = extend(self._target, self.output.id, self.output.streams, added)
        self.output = self.output._replace(streams=sizes)

    def append_to_pack(self, added: Contents, documents: int) -> None:
        """The output's last."""
        *others, last = self.output.packs
        count = last.slots + documents
        last = PackInfo(last.id, count, count, extend(self._target, last.id, last.streams, added))
        self.output = self.output._replace(packs=[*others, last])

    def discard(self, start: str) -> None:
        """Remove the output's streams whose names start so, which served only the merge."""
        sizes = self.output.streams
        kept = {name: size for name, size in sizes.items() if not name.startswith(start)}
        self._target.remove(keys.id_prefix(self.output.id) + start.encode())
        self.output = self.output._replace(streams=kept)

    def written(self) -> Segment:
        """The output so far."""
        return open_segment(self.file, self.output, Cache(0))


def extend(target: Staging, id: int, sizes: Sizes, added: dict[str, Any]) -> Sizes:
    """Append to the streams of an id that is not yet published, emptying `added` to free it."""
    sizes = dict(sizes)
    for name in sorted(added):
        if data := memoryview(added.pop(name)):
            target.append(keys.stream_prefix(id, name), sizes.get(name, 0), data)
            sizes[name] = sizes.get(name, 0) + len(data)
    return sizes
