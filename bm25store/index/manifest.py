"""The manifest says what the store holds. Writing it is the commit.

It is msgpack: each class here is a map of its attributes.
"""

from __future__ import annotations

from collections import namedtuple
from os import urandom

import msgpack

from bm25store.storage.platform.locks import STATES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NamedTuple

    Sizes = dict[str, int]  # of the streams that are not empty, by name

    class PackInfo(NamedTuple):
        id: int
        slots: int  # the documents that it was written with
        held: int  # those of them that its segment has
        streams: Sizes

    class UpdatesInfo(NamedTuple):
        id: int
        entries: int
        streams: Sizes

    class SegmentInfo(NamedTuple):
        id: int  # never used twice, nor for anything else
        documents: int
        deleted: int
        keys: int
        totals: list[int]  # each field's length, summed over the live documents
        streams: Sizes
        packs: list[PackInfo]
        updates: UpdatesInfo | None

    class MergeInfo(NamedTuple):
        inputs: list[int]  # neighbouring segments
        updates: list[int]  # how many entries each input's had when the merge began
        output: SegmentInfo  # as far as it is written
        structure: str  # the one that is being merged
        progress: Any  # whatever that needs to go on, or None at its start

else:  # importing typing would slow every start
    PackInfo = namedtuple("PackInfo", "id slots held streams")
    UpdatesInfo = namedtuple("UpdatesInfo", "id entries streams")
    SegmentInfo = namedtuple(
        "SegmentInfo", "id documents deleted keys totals streams packs updates"
    )
    MergeInfo = namedtuple("MergeInfo", "inputs updates output structure progress")


def owners(info: SegmentInfo) -> list[SegmentInfo | PackInfo | UpdatesInfo]:
    """All that a segment has in the file, each with an id and with streams under it."""
    return [info, *info.packs, *filter(None, [info.updates])]


class Manifest:
    """Only a writer changes one, and only its own copy."""

    def __init__(self) -> None:
        self.settings_version = 0
        self.next_id = 0
        self.segments: list[SegmentInfo] = []  # oldest first
        self.merges: list[MergeInfo] = []  # under way
        self.retired: list[int] = []  # ids that are out of use, but not yet removed

    @staticmethod
    def of(segments: list[SegmentInfo]) -> Manifest:
        """Enough of one for a view of just these segments."""
        manifest = Manifest()
        manifest.segments = segments[:]
        return manifest

    def copy(self) -> Manifest:
        manifest = Manifest()
        for name, value in vars(self).items():
            setattr(manifest, name, value[:] if isinstance(value, list) else value)
        return manifest

    @property
    def state(self) -> int:
        """Its number: above those of all earlier manifests, and above all its ids."""
        return self.next_id

    @property
    def lock(self) -> int:
        return STATES + self.state

    def successor(self) -> Manifest:
        """The start of the next one. It skips some ids at random, so that when a backup is put
        back and written to, no new segment can pass for one that a reader remembers.
        """
        manifest = self.copy()
        manifest.next_id += 1 + int.from_bytes(urandom(3))
        return manifest

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def in_use(self) -> dict[int, Sizes]:
        """By id, the streams of the segments and of the merges' outputs."""
        infos = self.segments + [merge.output for merge in self.merges]
        return {owner.id: owner.streams for info in infos for owner in owners(info)}

    def pack(self) -> bytes:
        segments = list(map(_segment_map, self.segments))
        merges = [merge._asdict() | {"output": _segment_map(merge.output)} for merge in self.merges]
        saved = vars(self) | {"segments": segments, "merges": merges}
        return bytes(msgpack.packb(saved, buf_size=4096))

    @staticmethod
    def unpack(data: bytes) -> Manifest:
        manifest, saved = Manifest(), msgpack.unpackb(data)
        vars(manifest).update(saved)
        manifest.segments = list(map(_segment_info, saved["segments"]))
        manifest.merges = [
            MergeInfo(**merge | {"output": _segment_info(merge["output"])})
            for merge in saved["merges"]
        ]
        return manifest


def _segment_map(info: SegmentInfo) -> dict[str, Any]:
    saved = info._asdict()
    saved["packs"] = list(map(PackInfo._asdict, info.packs))
    saved["updates"] = info.updates and info.updates._asdict()
    return saved


def _segment_info(saved: dict[str, Any]) -> SegmentInfo:
    saved["packs"] = [PackInfo(**pack) for pack in saved["packs"]]
    saved["updates"] = saved["updates"] and UpdatesInfo(**saved["updates"])
    return SegmentInfo(**saved)
