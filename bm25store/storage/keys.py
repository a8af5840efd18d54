"""Every key in the file, and the seal on its value.

    F                                  the format's name and version, as plain text
    M chunk                            the manifest
    O chunk                            the settings
    S id:u64 name 0x00 chunk           a stream of a segment, of a pack or of updates

Numbers are big-endian, so that keys sort as they were written; `chunk` is a u32. A chunk's
value is its payload, four zero bytes, and the CRC-32 of the key and all that precedes it.
"""

from __future__ import annotations

from zlib import crc32

import cython
from cython.cimports.bm25store.support.native import swap_bytes, uint64

from bm25store.errors import CorruptStoreError

FORMAT = b"F"
MANIFEST = b"M"
SETTINGS = b"O"
STREAMS = b"S"

FORMAT_NAME = b"bm25store "
FORMAT_VERSION = 2
FORMAT_MARKER = FORMAT_NAME + b"%d" % FORMAT_VERSION
FORMAT_1_MARKER = FORMAT_NAME + b"1"

# With the seal and LMDB's header this fills 16 pages; larger values fragment the file.
CHUNK_BYTES = 65_280
SEAL_BYTES = 8


def id_prefix(id: uint64) -> bytes:
    return _extended(STREAMS, id, 8)


def stream_prefix(id: uint64, name: str) -> bytes:
    return _extended(STREAMS, id, 8) + name.encode() + b"\0"


def chunk_key(prefix: bytes, number: uint64) -> bytes:
    return _extended(prefix, number, 4)


@cython.cfunc
def _extended(start: bytes, number: uint64, size: cython.size_t) -> bytes:
    big_endian: uint64 = swap_bytes(number)
    return start + cython.cast(cython.p_char, cython.address(big_endian))[8 - size : 8]


def id_of(key: bytes) -> int:
    return int.from_bytes(key[1:9])


def seal(key: bytes, payload: bytes | memoryview) -> bytes:
    checksum = crc32(b"\0\0\0\0", crc32(payload, crc32(key)))
    return b"".join((payload, _extended(b"", checksum, SEAL_BYTES)))


def verified(key: bytes, value: bytes | memoryview | None) -> memoryview:
    """The whole sealed value, if it is there and intact."""
    if value is None:
        raise damaged(f"the value under key {key.hex()} is missing")
    sealed = memoryview(value)
    if len(sealed) < SEAL_BYTES or crc32(sealed[:-4], crc32(key)) != int.from_bytes(sealed[-4:]):
        raise damaged(f"the value under key {key.hex()} fails its checksum")
    return sealed


def damaged(what: str) -> CorruptStoreError:
    return CorruptStoreError(
        f"the store is damaged: {what}; put back a backup with `bm25store restore`, "
        "or rescue its documents with `bm25store export --salvage`"
    )
