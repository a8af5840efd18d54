"""The manifest says what the store holds. Writing it is the commit.

It is msgpack: each class here is an array of its attributes, in order.
"""

from __future__ import annotations

from collections import namedtuple
from os import urandom

from bm25store.index import streams
from bm25store.schema import serialization
from bm25store.storage.platform.locks import STATES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple

    class SegmentInfo(NamedTuple):
        id: int  # never used twice
        documents: int
        deleted: int  # only grows, so it also names the version of the deletes
        keys: int
        sizes: list[int]  # of each stream
        totals: list[int]  # each field's length, summed over the live documents

    class MergeInfo(NamedTuple):
        inputs: list[int]  # neighbouring segments
        output: SegmentInfo  # as far as it is written
        next_document: int  # numbered across the inputs
        next_key: bytes

else:  # importing typing would slow every start
    SegmentInfo = namedtuple("SegmentInfo", "id documents deleted keys sizes totals")
    MergeInfo = namedtuple("MergeInfo", "inputs output next_document next_key")


def empty_segment(segment: int, fields: int) -> SegmentInfo:
    return SegmentInfo(segment, 0, 0, 0, [0] * streams.COUNT, [0] * fields)


def live_bytes(info: SegmentInfo) -> int:
    return sum(info.sizes) * (info.documents - info.deleted) // info.documents


class Manifest:
    """Only a writer changes one, and only its own copy."""

    def __init__(self) -> None:
        self.settings_version = 0
        self.next_segment = 0
        self.segments: list[SegmentInfo] = []  # oldest first
        self.merges: list[MergeInfo] = []  # under way
        self.retired: list[int] = []  # out of use, but not yet removed

    @staticmethod
    def of(segments: list[SegmentInfo]) -> Manifest:
        """Enough of one for a view of just these segments."""
        manifest = Manifest()
        manifest.segments = segments[:]
        return manifest

    def copy(self) -> Manifest:
        return Manifest._from(self._values())

    @property
    def state(self) -> int:
        """Its number: above those of all earlier manifests, and above its segments' ids."""
        return self.next_segment

    @property
    def lock(self) -> int:
        return STATES + self.state

    def successor(self) -> Manifest:
        """The start of the next one. It skips some ids at random, so that when a backup is put
        back and written to, no new segment can pass for one that a reader remembers.
        """
        manifest = self.copy()
        manifest.next_segment += 1 + int.from_bytes(urandom(3))
        return manifest

    def new_segment(self) -> int:
        self.next_segment += 1
        return self.next_segment - 1

    def pack(self) -> bytes:
        return serialization.packer()(self._values())

    @staticmethod
    def unpack(data: bytes) -> Manifest:
        manifest = Manifest._from(serialization.unpack(data))
        manifest.segments = list(map(SegmentInfo._make, manifest.segments))
        manifest.merges = [
            MergeInfo(inputs, SegmentInfo._make(output), document, key)
            for inputs, output, document, key in manifest.merges
        ]
        return manifest

    def _values(self) -> list[object]:
        return [value[:] if isinstance(value, list) else value for value in vars(self).values()]

    @staticmethod
    def _from(values: list[object]) -> Manifest:
        manifest = Manifest()
        vars(manifest).update(zip(list(vars(manifest)), values, strict=True))
        return manifest
