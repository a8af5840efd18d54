"""Sorts a vocabulary's keys: by radix on eight bytes at a time, and by insertion when few."""

import cython
from cython.cimports.bm25store.index.batch.key_sort import Ranked
from cython.cimports.bm25store.index.batch.vocabulary import Vocabulary
from cython.cimports.bm25store.index.codec.term_dictionary import compare_keys, head_of
from cython.cimports.bm25store.support.native import Bytes, uint32
from cython.cimports.libc.string import memcpy, memset


def sort_keys(
    vocabulary: Vocabulary,
    keys: cython.pointer[Ranked],
    spare: cython.pointer[Ranked],
    count: uint32,
    depth: uint32,
) -> cython.void:
    """Sort keys that agree in their first `depth` bytes. `spare` is room for as many."""
    index: uint32
    longer: uint32 = 0
    for index in range(count):
        size: uint32 = vocabulary.size(keys[index].number)
        rest: Bytes = vocabulary.key(keys[index].number) + depth
        keys[index].head = head_of(rest, size - min(size, depth))
        longer += size > depth
    if count < 48 or not longer:
        _insertion_sort(keys, count, vocabulary)
        return
    shift: uint32
    for shift in range(0, 64, 16):
        _sort_on_byte(keys, spare, count, shift)
        _sort_on_byte(spare, keys, count, shift + 8)
    first: uint32 = 0
    for index in range(1, count + 1):
        if index == count or keys[index].head != keys[first].head:
            if index - first > 1:
                sort_keys(vocabulary, keys + first, spare, index - first, depth + 8)
            first = index


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort_on_byte(
    keys: cython.pointer[Ranked], out: cython.pointer[Ranked], count: uint32, shift: uint32
) -> cython.void:
    starts = cython.declare(uint32[257])
    memset(starts, 0, cython.sizeof(starts))
    index: uint32
    for index in range(count):
        starts[((keys[index].head >> shift) & 0xFF) + 1] += 1
    if starts[((keys[0].head >> shift) & 0xFF) + 1] == count:
        memcpy(out, keys, count * cython.sizeof(Ranked))
        return
    for index in range(256):
        starts[index + 1] += starts[index]
    for index in range(count):
        byte: uint32 = (keys[index].head >> shift) & 0xFF
        out[starts[byte]] = keys[index]
        starts[byte] += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _insertion_sort(
    keys: cython.pointer[Ranked], count: uint32, vocabulary: Vocabulary
) -> cython.void:
    index: uint32
    for index in range(1, count):
        moving: Ranked = keys[index]
        place: uint32 = index
        while place and _precedes(moving, keys[place - 1], vocabulary):
            keys[place] = keys[place - 1]
            place -= 1
        keys[place] = moving


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _precedes(left: Ranked, right: Ranked, vocabulary: Vocabulary) -> cython.bint:
    if left.head != right.head:
        return left.head < right.head
    order: cython.int = compare_keys(
        vocabulary.key(left.number),
        vocabulary.size(left.number),
        vocabulary.key(right.number),
        vocabulary.size(right.number),
    )
    return order < 0
