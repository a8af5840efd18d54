"""Metadata that has changed since a segment was written, laid over it until its next merge.

The stream is a run of msgpack arrays, oldest first:

    root        a key, up to its first dot
    values      as msgpack, a map of all the keys of that root that the documents now have
    ordinals    the documents, as a portable roaring bitmap

So a change costs a bitmap however many documents it has, and no text is analysed or compressed.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from pyroaring import BitMap

from bm25store.schema import serialization, value_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from bm25store.index.stream_set import StreamSet

    Entry = tuple[str, bytes, BitMap]

UPDATES = "updates"


def packed(entries: Iterable[Entry]) -> bytes:
    pack = serialization.packer()
    return b"".join(pack([root, values, bitmap.serialize()]) for root, values, bitmap in entries)


class Updates:
    """The first `count` entries of a stream. Threads may share it."""

    def __init__(self, streams: StreamSet, count: int) -> None:
        self.streams = streams
        stream = streams[UPDATES]
        self.entries: list[Entry] = [
            (root, values, BitMap.deserialize(ordinals))
            for root, values, ordinals in serialization.unpack_run(
                stream.read(0, stream.size), count
            )
        ]
        self.documents = BitMap.union(BitMap(), *(ordinals for _, _, ordinals in self.entries))

    def of_document(self, ordinal: int) -> list[tuple[str, bytes]]:
        """The roots and values to apply to it, in order."""
        entries = self.entries if ordinal in self.documents else []
        return [(root, values) for root, values, ordinals in entries if ordinal in ordinals]

    def hidden(self, key: bytes) -> BitMap | None:
        """The documents to disregard in the segment's own list for a value key, or a prefix."""
        return self._index[0].get(value_keys.root_tag(key))

    @property
    def lists(self) -> dict[bytes, dict[bytes, BitMap]]:
        """The lists that take their place: by a path's prefix, and then by the rest of the key."""
        return self._index[1]

    @cached_property
    def _index(self) -> tuple[dict[bytes, BitMap], dict[bytes, dict[bytes, BitMap]]]:
        settled: defaultdict[str, BitMap] = defaultdict(BitMap)
        lists: dict[bytes, dict[bytes, BitMap]] = {}
        for root, values, ordinals in reversed(self.entries):
            current = ordinals - settled[root]
            settled[root] |= ordinals
            for key in value_keys.metadata_keys(serialization.unpack(values)) if current else ():
                prefix, rest = value_keys.split(key)
                lists.setdefault(prefix, {}).setdefault(rest, BitMap()).update(current)
        hidden = {tag: docs for root, docs in settled.items() for tag in value_keys.tags_of(root)}
        return hidden, lists
