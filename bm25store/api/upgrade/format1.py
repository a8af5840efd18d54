"""The documents, vectors and settings of a format-1 file. Its index is never read.

    M chunk:u32                          the manifest, a blob
    O chunk:u32                          the settings, a blob
    S segment:u64 stream:u8 chunk:u32    a stream or a blob of a segment

    manifest = [settings_version, next_segment, [segment ...], [merge ...], [retired id ...]]
    segment  = [id, documents, deleted, keys, [size of each stream], [total of each field]]

The segments are the whole store, oldest first: a merge's inputs stay among them until it is done.
A block of documents is:

    varint   the size of the rest
    varint   its first ordinal
    varint   how many documents it has
    for each: a varint of its id's size * 2 + a flag, the id, and a varint of its msgpack's size
    bytes    their msgpack, joined, as one zstd frame with no magic number

That format is final, so nothing here may depend on how the present one lays out an index.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import msgpack
import zstandard
from pyroaring import BitMap

from bm25store.errors import CorruptStoreError
from bm25store.schema.serialization import unpack_document
from bm25store.schema.settings import Settings
from bm25store.storage import keys
from bm25store.storage.reading import Values

_MANIFEST, _SETTINGS, _SEGMENTS = b"M", b"O", b"S"
_BLOCKS, _BLOCK_STARTS, _DICTIONARY, _VECTORS, _DELETES = 6, 7, 8, 9, 64
_CHUNK_BYTES = 65_280
_LONGEST_VARINT = 10
_ARRAY_OF_FIVE = b"\x95"  # in msgpack

# A document and its vector: f32 values and then 1 / their norm, or nothing.
Row = tuple[dict[str, Any], bytes]


def has_its_manifest(values: Values) -> bool:
    """For a file whose marker may be damaged. Later manifests are maps."""
    return values.blob(_MANIFEST).startswith(_ARRAY_OF_FIVE)


class Format1:
    def __init__(self, values: Values) -> None:
        if not has_its_manifest(values):
            raise keys.damaged("its manifest is not of the format that it names")
        self._values = values
        listed = msgpack.unpackb(values.blob(_MANIFEST))[2]
        self._segments = [_Segment(values, *entry) for entry in listed]
        self.documents = sum(segment.live for segment in self._segments)

    @cached_property
    def settings(self) -> Settings:
        return Settings.unpack(self._values.blob(_SETTINGS))

    def rows(self, on_loss: Callable[[int], None] | None = None) -> Iterator[Row]:
        """The live documents in order. With `on_loss`, damaged ones are counted and skipped."""
        for segment in self._segments:
            yield from segment.rows(on_loss)

    def verify(self) -> None:
        """That every stream is whole, and every document can be read."""
        assert self.settings
        for segment in self._segments:
            segment.verify()
        for _ in self.rows():
            pass


class _Segment:
    def __init__(
        self,
        values: Values,
        id: int,
        documents: int,
        deleted: int,
        _keys: int,
        sizes: list[int],
        _totals: list[int],
    ) -> None:
        self._values, self._id, self._sizes = values, id, sizes
        self._documents, self.live = documents, documents - deleted

    def rows(self, on_loss: Callable[[int], None] | None) -> Iterator[Row]:
        try:
            deleted = self._deleted()
        except CorruptStoreError:  # without them, deleted documents would come back
            if on_loss is None:
                raise
            on_loss(self.live)
            return
        blocks = _Blocks(*map(self._stream, (_BLOCKS, _BLOCK_STARTS, _DICTIONARY)))
        vectors = self._stream(_VECTORS)
        row_size = vectors.size // max(self._documents, 1)
        for ordinal in deleted.flip(0, self._documents):
            try:
                packed, row = blocks.packed(ordinal), vectors.read(ordinal * row_size, row_size)
            except CorruptStoreError:
                if on_loss is None:
                    raise
                on_loss(1)
            else:
                yield unpack_document(packed, row), row

    def verify(self) -> None:
        for stream in map(self._stream, range(len(self._sizes))):
            for offset in range(0, stream.size, _CHUNK_BYTES):
                stream.read(offset, 1)

    def _deleted(self) -> BitMap:
        if self.live == self._documents:
            return BitMap()
        deleted = BitMap.deserialize(self._values.blob(self._prefix(_DELETES)))
        if len(deleted) != self._documents - self.live or deleted.max() >= self._documents:
            raise keys.damaged(f"the deletes of segment {self._id} disagree with the manifest")
        return deleted

    def _prefix(self, stream: int) -> bytes:
        return _SEGMENTS + self._id.to_bytes(8) + stream.to_bytes(1)

    def _stream(self, stream: int) -> _Chunks:
        return _Chunks(self._values, self._prefix(stream), self._sizes[stream])


class _Chunks:
    """A stream, of which only the chunk that was read last is in memory."""

    def __init__(self, values: Values, prefix: bytes, size: int) -> None:
        self._values, self._prefix, self.size = values, prefix, size
        self._number, self._chunk = -1, b""

    def read(self, offset: int, size: int) -> bytes:
        end, pieces = offset + size, []
        if end > self.size:
            raise keys.damaged("an offset points outside its stream")
        while offset < end:
            number, within = divmod(offset, _CHUNK_BYTES)
            if number != self._number:
                self._load(number)
            pieces.append(self._chunk[within : within + end - offset])
            offset += len(pieces[-1])
        return b"".join(pieces)

    def _load(self, number: int) -> None:
        key = keys.chunk_key(self._prefix, number)
        chunk = self._values.payload(key)
        if len(chunk) != min(self.size - number * _CHUNK_BYTES, _CHUNK_BYTES):
            raise keys.damaged(f"the value under key {key.hex()} has the wrong length")
        self._number, self._chunk = number, chunk


class _Blocks:
    """A segment's documents, of which only the block that was read last is in memory."""

    def __init__(self, blocks: _Chunks, starts: _Chunks, dictionary: _Chunks) -> None:
        self._blocks, self._starts, self._dictionary = blocks, starts, dictionary
        self._packed: dict[int, bytes] = {}

    def packed(self, ordinal: int) -> bytes:
        if ordinal not in self._packed:
            self._load(int.from_bytes(self._starts.read(4 * ordinal, 4), "little"))
        return self._packed[ordinal]

    def _load(self, start: int) -> None:
        head = self._blocks.read(start, min(_LONGEST_VARINT, self._blocks.size - start))
        size, at = _varint(head, 0)
        block = self._blocks.read(start + at, size)
        first, at = _varint(block, 0)
        count, at = _varint(block, at)
        ends = [0]
        for _ in range(count):
            id_size_and_flag, at = _varint(block, at)
            size, at = _varint(block, at + id_size_and_flag // 2)
            ends.append(ends[-1] + size)
        joined = self._decompressor.decompress(block[at:], max_output_size=ends[-1])
        self._packed = {first + n: joined[ends[n] : ends[n + 1]] for n in range(count)}

    @cached_property
    def _decompressor(self) -> zstandard.ZstdDecompressor:
        data = self._dictionary.read(0, self._dictionary.size)
        dictionary = zstandard.ZstdCompressionDict(data) if data else None
        return zstandard.ZstdDecompressor(dictionary, format=zstandard.FORMAT_ZSTD1_MAGICLESS)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1
