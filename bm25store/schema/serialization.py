"""Documents as msgpack, with extension types for what it lacks."""

from __future__ import annotations

from datetime import date, datetime

import cython
import msgpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Document = dict[str, Any]

_DATE, _DATETIME, _VECTOR = 1, 2, 3
# Stands for a vector that its row holds exactly. Any data would be a recipe (vector_lists.py).
STORED_VECTOR = msgpack.ExtType(_VECTOR, b"")
_PACKED_DOUBLE = 9  # bytes
# Lone surrogates are text too.
_ERRORS = cython.declare(str, "surrogatepass")
_unpackb = cython.declare(object, msgpack.unpackb)


def packer() -> Callable[[object], bytes]:
    """A function that packs; it serves one thread at a time."""
    return msgpack.Packer(default=_extension, unicode_errors=_ERRORS, buf_size=4096).pack


def unpack(data: Any) -> Any:
    return _unpackb(data, ext_hook=_from_extension, unicode_errors=_ERRORS)


def unpack_run(data: bytes, count: int) -> list[Any]:
    """The first of several values that were packed one after another."""
    unpacker = msgpack.Unpacker(unicode_errors=_ERRORS, max_buffer_size=0)
    unpacker.feed(data)
    return [unpacker.unpack() for _ in range(count)]


def unpack_document(data: bytes, row: bytes) -> dict[str, Any]:
    document: dict = unpack(data)
    kept = document.get("vector") if row else None
    if kept is STORED_VECTOR:
        document["vector"] = vector_in(row)
    elif kept is not None and type(kept) is msgpack.ExtType:
        from bm25store.schema.vector_lists import recovered

        document["vector"] = recovered(kept.data, row)
    return document


def kept_of_vector(given: Any, row: bytes) -> Any:
    """What a document keeps in place of its vector, whose row is stored apart.

    A list comes back exactly, as floats. A tuple or an array comes back as its row holds it.
    """
    if not isinstance(given, list):
        return STORED_VECTOR
    from bm25store.schema.vector_lists import recipe_for

    recipe: bytes = recipe_for(given, row)
    if len(recipe) > _PACKED_DOUBLE * len(given):
        return list(map(float, given))
    return msgpack.ExtType(_VECTOR, recipe) if recipe else STORED_VECTOR


def with_computed_vector(document: Document, row: bytes) -> Document:
    """Give a document the vector that an embedder made for it, if it came with none."""
    if row and document.get("vector") is None:
        document["vector"] = vector_in(row)
    return document


def vector_in(row: bytes) -> list[float]:
    return list(memoryview(row).cast("f")[:-1])


def _extension(value: date) -> msgpack.ExtType:
    if isinstance(value, datetime):
        return msgpack.ExtType(_DATETIME, datetime.isoformat(value).encode())
    return msgpack.ExtType(_DATE, date.isoformat(value).encode())


def _from_extension(code: cython.int, data: bytes) -> object:
    if code == _VECTOR:
        return msgpack.ExtType(code, data) if data else STORED_VECTOR
    return (datetime if code == _DATETIME else date).fromisoformat(data.decode())
