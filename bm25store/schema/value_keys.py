"""Metadata as dictionary keys, which sort as the values do:  v path 0x00 type value

    0  None         n  number: the nearest double at or below it, then what is left as a u16
    b  bool         t  date or datetime: microseconds in UTC, as a number
    s  str          y  bytes
    z  anything else: a dict, an empty list or NaN, which only `$exists` can see

After a z may come a note on the document, which says that it has under this path

    f  a float that is a whole number, which its key does not tell from an integer
    l  searchable text that is too long to have a key
    m  a list of searchable texts that has too many, or too long ones, to have keys

A path joins nested keys with dots. A list gives a key for each item. The id is the path "id".
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.support.native import is_ascii, swap_bytes, uint8, uint64
from cython.cimports.cpython.unicode import PyUnicode_AsASCIIString, PyUnicode_AsEncodedString
from cython.cimports.libc.math import INFINITY, nextafter
from cython.cimports.libc.string import memcpy

from bm25store import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NONE, BOOL, NUMBER, STRING, TIME, BYTES, OTHER = b"0", b"b", b"n", b"s", b"t", b"y", b"z"
WHOLE_FLOAT, LONG_TEXT, LONG_LIST = OTHER + b"f", OTHER + b"l", OTHER + b"m"
END = b"\xff"  # above every type
EVERY_VALUE = [(b"", OTHER), (OTHER, END)]  # as ranges, of which a column can answer the first
NAMESPACE = b"v"
ID_PREFIX = b"vid\0"
LOWEST_INTEGER, HIGHEST_INTEGER = -(1 << 63), (1 << 64) - 1

_LONGEST_PATH = cython.declare(cython.Py_ssize_t, 128)
_ORDERED = cython.declare(cython.Py_ssize_t, limits.ORDERED_BYTES)
_NESTING = cython.declare(cython.int, limits.NESTING)
_VALUES = cython.declare(cython.Py_ssize_t, limits.VALUES_IN_DOCUMENT)
_SHORT_BYTES = cython.declare(cython.Py_ssize_t, limits.SHORT_TEXT_BYTES)
_SHORT_ITEMS = cython.declare(cython.Py_ssize_t, limits.SHORT_TEXT_ITEMS)
_SIGN = cython.declare(uint64, 0x8000000000000000)


class Unstorable(Exception):
    """A value outside the document model. The message completes "a value ..."."""


def utf8(text: Any) -> bytes:
    if isinstance(text, str) and is_ascii(text):
        return PyUnicode_AsASCIIString(text)  # several times as quick
    return PyUnicode_AsEncodedString(text, b"utf-8", b"surrogatepass")


@cython.ccall
def path_prefix(path: Any) -> bytes:
    name: bytes = utf8(path)
    if len(name) > _LONGEST_PATH or b"\0" in name:
        name = tags_of(root_of(path))[1] + b"." + _digest(name).hex().encode()
    return NAMESPACE + name + b"\0"


def split(key: bytes) -> tuple[bytes, bytes]:
    """Its path's prefix, and the rest."""
    end = key.index(0) + 1
    return key[:end], key[end:]


def root_of(path: Any) -> str:
    """A key of a document bears only on the paths that have the same root."""
    return path.partition(".")[0]


def root_tag(key: bytes) -> bytes:
    """One of the `tags_of` its path's root."""
    return key[1 : key.index(0)].partition(b".")[0]


def tags_of(root: Any) -> tuple[bytes, bytes]:
    """How a root is written at the start of a path, and of one that is hashed."""
    name: bytes = utf8(root)
    return name, END + _digest(name).hex().encode()


@cython.ccall
def encode(value: Any) -> bytes:
    """The type and value part of a key."""
    if isinstance(value, str):
        return STRING + _bounded(utf8(value))
    if value is None:
        return NONE
    if isinstance(value, bool):
        return BOOL + (b"\1" if value else b"\0")
    if isinstance(value, int):
        if not LOWEST_INTEGER <= value <= HIGHEST_INTEGER:
            raise Unstorable("beyond 64-bit integers; store it as a string")
        return _number(NUMBER, value)
    if isinstance(value, float):
        return _number(NUMBER, value) if value == value else OTHER
    if isinstance(value, bytes):
        return BYTES + _bounded(bytes(value))
    return _number(TIME, _microseconds(value))


def decode(encoded: bytes) -> tuple[bool, object]:
    """Whether the key alone says what the value was, and if so the value."""
    kind, body = encoded[:1], encoded[1:]
    if kind == TIME or len(body) > _ORDERED:
        return False, None
    if kind == STRING:
        return True, body.decode(errors="surrogatepass")
    if kind == NUMBER:
        body = body.ljust(10, b"\0")
        bits: uint64 = int.from_bytes(body[:8])
        bits = bits ^ _SIGN if bits & _SIGN else ~bits
        real: cython.double = 0
        memcpy(cython.address(real), cython.address(bits), 8)
        number: Any = real
        whole = number.is_integer() and LOWEST_INTEGER <= number <= HIGHEST_INTEGER
        return True, int(number) + int.from_bytes(body[8:]) if whole else number
    return True, body if kind == BYTES else body == b"\1" if kind == BOOL else None


def id_key(document_id: Any) -> bytes:
    """An id that spells an integer is that integer, so 1 and "1" have one key."""
    if isinstance(document_id, str) and 0 < len(document_id) <= 20 and document_id[0] <= "9":
        digits = document_id.removeprefix("-")
        if digits.isascii() and digits.isdigit():
            number = int(document_id)
            if str(number) == document_id and LOWEST_INTEGER <= number <= HIGHEST_INTEGER:
                document_id = number
    return ID_PREFIX + encode(document_id)


@cython.final
@cython.cclass
class KeyCollector:
    """Gathers the keys under which one document's values are found, and then the next one's."""

    def __cinit__(self) -> None:
        self._keys, self._notes, self._prefixes, self._long_text_keys = [], set(), {}, {}

    def add(self, path: Any, value: Any, depth: cython.int) -> cython.int:
        """Metadata, checking that it can be stored."""
        prefix: bytes = self._prefix(path)
        if len(self._keys) >= _VALUES:
            raise Unstorable(f"past the {_VALUES:,} that one document may have; split the document")
        if not isinstance(value, (list, dict)):
            self._keys.append(prefix + encode(value))
            if isinstance(value, float) and value.is_integer():
                self._notes.add(prefix + WHOLE_FLOAT)
            return 0
        if depth >= _NESTING:
            raise Unstorable(f"nested more than {_NESTING} deep; flatten it")
        if isinstance(value, dict) or not value:
            self._keys.append(prefix + OTHER)
        if isinstance(value, list):
            for item in value:
                self.add(path, item, depth + 1)
            return 0
        path = path[: limits.KEY_CHARACTERS]  # or a long key would be copied for each of its values
        for name, item in value.items():
            if not isinstance(name, str):
                raise Unstorable(f"with the key {name!r}; keys must be strings")
            self.add(path + "." + name, item, depth + 1)
        return 0

    def add_field(self, name: Any, text: Any) -> cython.int:
        """The whole value of a searchable field, if it is short. It comes after all metadata."""
        prefix: bytes = self._prefix(name)
        if not isinstance(text, list):
            key = prefix + encode(text) if _is_short(text) else self._long_text_keys.get(name)
            self._keys.append(key or self._long_text_keys.setdefault(name, prefix + LONG_TEXT))
        elif len(text) > _SHORT_ITEMS or not all(_is_short(item) for item in text):
            self._keys.append(prefix + LONG_LIST)
        else:
            self._keys += [prefix + encode(item) for item in text] or [prefix + OTHER]
        return 0

    def take(self) -> list:
        keys: list = self._keys
        self._keys = []
        if self._notes:
            keys += self._notes
            self._notes = set()
        return keys

    def _prefix(self, path: Any) -> bytes:
        prefix: bytes = self._prefixes.get(path)
        if prefix is None:
            prefix = self._prefixes[path] = path_prefix(path)
        return prefix


def metadata_keys(metadata: dict) -> list[bytes]:
    """Raises `Unstorable`."""
    collector: KeyCollector = KeyCollector()
    for name, value in metadata.items():
        collector.add(name, value, 0)
    return collector.take()


@cython.cfunc
def _is_short(text: Any) -> cython.bint:
    if text is None or 4 * len(text) <= _SHORT_BYTES:
        return True
    return len(text) <= _SHORT_BYTES and len(utf8(text)) <= _SHORT_BYTES


def values_at(value: Any, path: Any) -> list:
    """The single values that a path reaches in a document."""
    if isinstance(value, list):
        return [found for item in value for found in values_at(item, path)]
    if not isinstance(value, dict):
        return [] if path else [value]
    return [
        found
        for name, item in value.items()
        if path == name or path.startswith(name + ".")
        for found in values_at(item, path[len(name) + 1 :])
    ]


@cython.cfunc
def _number(kind: bytes, value: Any) -> bytes:
    real: cython.double = value
    rest: uint64 = 0
    if abs(real) >= 9e15 and not isinstance(value, float):  # where doubles skip integers
        if int(real) > value:
            real = nextafter(real, -INFINITY)
        rest = value - int(real)
    if real == 0:
        real = 0  # not -0.0
    bits: uint64 = 0
    memcpy(cython.address(bits), cython.address(real), 8)
    bits = swap_bytes(~bits if bits & _SIGN else bits | _SIGN)
    key = cython.declare(uint8[11])
    key[0], key[9], key[10] = kind[0], rest >> 8, rest & 0xFF
    memcpy(key + 1, cython.address(bits), 8)
    size: cython.int = 11
    while not key[size - 1]:  # dropping trailing zeros keeps the order
        size -= 1
    return cython.cast(cython.p_char, key)[:size]


@cython.cfunc
def _microseconds(value: Any) -> Any:
    from datetime import date, datetime, timedelta

    if not isinstance(value, date):
        raise Unstorable(
            f"of type {type(value).__name__}; use None, bool, int, float, str, bytes, date, "
            "datetime, or lists and dicts of these"
        )
    since = timedelta(days=value.toordinal())
    if isinstance(value, datetime):
        since = timedelta(days=1) + (datetime.combine(value.date(), value.time()) - datetime.min)
        since -= value.utcoffset() or timedelta()
    return since // timedelta(microseconds=1)


@cython.cfunc
def _bounded(body: bytes) -> bytes:
    return body if len(body) <= _ORDERED else body[:_ORDERED] + _digest(body)


@cython.cfunc
def _digest(data: bytes) -> bytes:
    from hashlib import blake2b

    return blake2b(data, digest_size=16).digest()
