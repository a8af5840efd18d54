"""Reading runs of bit-packed numbers, and listing the bits of a bitset.

Numbers are packed from the lowest bit. Eight bytes after any input must be readable, and an
output needs room for eight numbers more than it is given.
"""

import cython
from cython.cimports.bm25store.support.native import (
    Bytes,
    Floats,
    Loose64,
    Numbers,
    count_ones,
    trailing_zeros,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memcpy

_ONE = cython.declare(uint64, 1)
_MIXER = cython.declare(uint64, 0x9E3779B97F4A7C15)
# Four numbers of up to this width fit in a positive 32-bit integer.
_NARROW = cython.declare(uint32, 7)
# For each value of a byte, the places of its set bits.
_PLACES = cython.declare(uint32[2056])


def unpack_gaps(
    data: Bytes, width: uint32, count: uint32, before: uint32, out: Numbers
) -> cython.void:
    """The numbers after `before`, from each one's gap less one."""
    if width <= 7:
        _unpack_gaps(data, width, count, before, out, 8)
    elif width <= 14:
        _unpack_gaps(data, width, count, before, out, 4)
    else:
        _unpack_gaps(data, width, count, before, out, 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _unpack_gaps(
    data: Bytes, width: uint32, count: uint32, number: uint32, out: Numbers, group: uint32
) -> cython.void:
    """Take `group` gaps from each load. The compiler unrolls it for each constant."""
    mask: uint32 = (_ONE << width) - 1
    end: Numbers = out + count
    bit: uint32 = 0
    step: uint32
    while out < end:
        word: uint64 = _word_at(data, bit)
        for step in range(group):
            number += (cython.cast(uint32, word) & mask) + 1
            out[step] = number
            word >>= width
        out += group
        bit += group * width


def add_weighted(
    data: Bytes,
    width: uint32,
    count: uint32,
    least: cython.float,
    weight: cython.float,
    out: Floats,
) -> cython.void:
    """Add weight * (number + least) to each of `out`.

    Narrow numbers are masked where they lie, four at a time, and scaled down exactly as floats:
    that vectorises, where shifting each by its own amount does not.
    """
    index: cython.size_t = 0
    if width > _NARROW:
        for index in range(count):
            number: cython.int = _word_at(data, index * width) & ((_ONE << width) - 1)
            out[index] += weight * (number + least)
        return
    masks = cython.declare(cython.int[4])
    scales = cython.declare(cython.float[4])
    lane: cython.size_t
    for lane in range(4):
        masks[lane] = ((1 << width) - 1) << (lane * width)
        scales[lane] = 1 / cython.cast(cython.float, 1 << (lane * width))
    while index < count:
        word: uint64 = cython.cast(Loose64, data).value
        _add_four(word, masks, scales, least, weight, out + index)
        _add_four(word >> (4 * width), masks, scales, least, weight, out + index + 4)
        data += width
        index += 8


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_four(
    word: cython.int,
    masks: cython.p_int,
    scales: Floats,
    least: cython.float,
    weight: cython.float,
    out: Floats,
) -> cython.void:
    lane: cython.size_t
    for lane in range(4):
        out[lane] += weight * (cython.cast(cython.float, word & masks[lane]) * scales[lane] + least)


def packed_sum(data: Bytes, width: uint32, first: uint32, end: uint32) -> uint64:
    """Of a range of numbers, by counting the ones at each place in many of them at once."""
    if not width:
        return 0
    group: uint32 = 56 // width
    lowest_bits: uint64 = ((_ONE << (group * width)) - 1) // ((_ONE << width) - 1)
    total: uint64 = 0
    place: uint32
    while first < end:
        word: uint64 = _word_at(data, first * width)
        word &= (_ONE << (min(group, end - first) * width)) - 1
        for place in range(width):
            total += cython.cast(uint64, count_ones(word & (lowest_bits << place))) << place
        first += group
    return total


def narrow_at(data: Bytes, index: uint64, width: uint32) -> uint32:
    """One of a run of numbers that take `width` bytes each."""
    return _word_at(data, 8 * index * width) & ((_ONE << 8 * width) - 1)


def mixed(number: uint64) -> uint64:
    """A hash, for sums that stand for sets of numbers."""
    number *= _MIXER
    return (number ^ (number >> 31)) * _MIXER


def set_bits(bits: Bytes, words: uint32, base: uint32, out: Numbers) -> uint32:
    """List the bits that are set, counting from `base`, and return how many."""
    first: Numbers = out
    index: uint32
    for index in range(words):
        word: uint64 = cython.cast(Loose64, bits)[index].value
        if word:
            out = list_word(word, base + 64 * index, out)
    return out - first


def list_word(word: uint64, base: uint32, out: Numbers) -> Numbers:
    """List the bits of a word, and return the address after them."""
    after: Numbers = out + count_ones(word)
    top: uint64 = _ONE << 63  # keeps the count of zeros defined
    step: uint32
    while out < after:  # three at a time, because this branch is hard to predict
        for step in range(3):
            out[step] = base + trailing_zeros(word | top)
            word &= word - 1
        out += 3
    return after


def list_dense(bits: Bytes, size: uint32, base: uint32, out: Numbers) -> cython.void:
    """`set_bits` for `size` bytes of which many are not zero. It has no branch to mispredict."""
    numbers = cython.declare(uint32[8])
    bases = cython.declare(uint32[8])
    step: cython.size_t
    for step in range(8):
        bases[step] = base
    index: cython.size_t
    for index in range(size):
        byte: cython.uchar = bits[index]
        for step in range(8):
            numbers[step] = _PLACES[8 * byte + step] + bases[step]
            bases[step] += 8
        memcpy(out, numbers, cython.sizeof(numbers))
        out += count_ones(byte)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word_at(data: Bytes, bit: uint64) -> uint64:
    """At least 57 bits."""
    return cython.cast(Loose64, data + (bit >> 3)).value >> (bit & 7)


@cython.cfunc
def _list_places() -> cython.int:
    byte: uint32
    for byte in range(256):
        list_word(byte, 0, _PLACES + 8 * byte)
    return 0


_list_places()
