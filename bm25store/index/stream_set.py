"""The named streams under one id. Any name may be asked for: one that is absent is empty."""

from __future__ import annotations

from bm25store.storage import keys
from bm25store.storage.stream import Stream, stream_over

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from bm25store.index.manifest import Sizes
    from bm25store.storage.btree.tree import Tree
    from bm25store.support.buffer import Buffer

# Blobs, which are replaced whole.
DELETES = "deletes"  # a portable roaring bitmap of ordinals
MERGE_DELETES = "merge deletes"  # a msgpack list of them: the inputs' when the merge began
LAST_STATE = "last state"  # on a retired id that is still being read: no later state has it


class StreamSet:
    def __init__(self, file: Any, id: int, sizes: Sizes) -> None:
        self.file, self._id, self.sizes = file, id, sizes
        self._opened: dict[str, Stream] = {}

    @staticmethod
    def in_memory(contents: Mapping[str, Buffer]) -> StreamSet:
        streams = StreamSet(None, 0, {name: buffer.size for name, buffer in contents.items()})
        streams._opened = {name: stream_over(buffer) for name, buffer in contents.items()}
        return streams

    def __getitem__(self, name: str) -> Stream:
        return self._opened.get(name) or self._opened.setdefault(
            name, Stream(self.file, keys.stream_prefix(self._id, name), self.sizes.get(name, 0))
        )

    def are_in(self, tree: Tree) -> bool:
        """Whether all that has been read of them holds in a tree."""
        return all(stream.is_in(tree) for stream in list(self._opened.values()))
