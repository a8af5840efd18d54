"""How to get a list of doubles back from the f32 row that holds it rounded.

A *recipe* is empty if the row is exact. Otherwise, in little-endian order:

    rule u8, digits u8    how an element comes from its f32
    residual i32 ...      under rule 4 only, one for each element
    index u32, f64 ...    the elements that the rule gets wrong

    0  as it is
    1  rounded to `digits` decimal places
    2  rounded to the fewest significant digits, from `digits` up, that give the same f32
    3  rounded to `digits` significant digits
    4  as a double, with its residual added to its bits

Rounding is a multiplication, `rint` and a division, by a power of ten that a double holds exactly,
so every machine gives the same bits. A writer tries each rule on each element as a reader will.
"""

from __future__ import annotations

from array import array

import cython
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Bytes, Loose32, Loose64, int64, uint32, uint64
from cython.cimports.libc.math import fabs, rint
from cython.cimports.libc.string import memcpy

from bm25store.errors import CorruptStoreError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_AS_IT_IS = cython.declare(cython.int, 0)
_PLACES = cython.declare(cython.int, 1)
_SHORTEST = cython.declare(cython.int, 2)
_SIGNIFICANT = cython.declare(cython.int, 3)
_RESIDUALS = cython.declare(cython.int, 4)
_HEAD_SIZE = cython.declare(uint32, 2)
_EXCEPTION_SIZE = cython.declare(uint32, 12)

# Every decimal of six digits comes back from an f32, and nine tell every f32 from the others.
_SAFE_DIGITS = cython.declare(cython.int, 6)
_ENOUGH_DIGITS = cython.declare(cython.int, 9)
# Rules with their digits, the likeliest first. Fewer than six digits are a case of the shortest.
_ROUNDINGS = cython.declare(
    list,
    [(_AS_IT_IS, 0), (_SHORTEST, _SAFE_DIGITS)]
    + [(_PLACES, places) for places in range(6, 19)]
    + [(_SIGNIFICANT, digits) for digits in range(7, 17)],
)

_HIGHEST_POWER = cython.declare(cython.int, 22)  # of ten, that a double holds exactly
_POWERS = cython.declare(cython.double[23], [float(10**power) for power in range(23)])


def recipe_for(numbers: Any, row: bytes) -> bytes:
    """The shortest recipe that is found for a list, given the row that was made of it."""
    doubles: bytes = array("d", numbers).tobytes()
    count: uint32 = len(doubles) // 8
    if count != len(row) // 4 - 1:
        raise ValueError(f"a row of {len(row)} bytes was not made of these {count} numbers")
    wanted: Loose64 = cython.cast(Loose64, cython.cast(cython.p_char, doubles))
    singles: Loose32 = cython.cast(Loose32, cython.cast(cython.p_char, row))
    best: tuple = (_RESIDUALS, 0)
    to_beat: uint32 = count // 3 + 1  # exceptions; so many are longer than the residuals
    for rounding in _ROUNDINGS:
        misses: uint32 = _misses(wanted, singles, count, rounding[0], rounding[1], to_beat)
        if misses < to_beat:
            best, to_beat = rounding, misses
        if not misses:
            return b"" if best[0] == _AS_IT_IS else bytes(best)
    return bytes(best) + _corrections(wanted, singles, count, best[0], best[1])


def recovered(recipe: bytes, row: bytes) -> list[float]:
    """The list that `recipe_for` was given, from a recipe that is not empty."""
    count: uint32 = len(row) // 4 - 1
    size: uint64 = len(recipe)
    data: Bytes = cython.cast(Bytes, cython.cast(cython.p_char, recipe))
    rule: cython.int = data[0]
    at: uint64 = _HEAD_SIZE + (4 * cython.cast(uint64, count) if rule == _RESIDUALS else 0)
    if len(row) < 4 or size < at or (size - at) % _EXCEPTION_SIZE or rule > _RESIDUALS:
        raise _damaged()
    singles: Loose32 = cython.cast(Loose32, cython.cast(cython.p_char, row))
    residuals: Loose32 = cython.cast(Loose32, data + _HEAD_SIZE)
    numbers: list = []
    index: uint32
    for index in range(count):
        bits: uint64 = _guess(singles[index].value, rule, data[1])
        if rule == _RESIDUALS:
            bits = _with_residual(bits, residuals[index].value)
        numbers.append(_double_of(bits))
    while at < size:
        index = cython.cast(Loose32, data + at).value
        if index >= count:
            raise _damaged()
        numbers[index] = _double_of(cython.cast(Loose64, data + at + 4).value)
        at += _EXCEPTION_SIZE
    return numbers


@cython.cfunc
def _damaged() -> Any:
    return CorruptStoreError("a document does not fit its stored vector; restore a backup")


@cython.cfunc
@cython.exceptval(check=False)
def _misses(
    wanted: Loose64,
    singles: Loose32,
    count: uint32,
    rule: cython.int,
    digits: cython.int,
    to_beat: uint32,
) -> uint32:
    """How many elements a rounding gets wrong; `to_beat` as soon as it looks no better."""
    misses: uint32 = 0
    index: uint32
    for index in range(count):
        misses += _guess(singles[index].value, rule, digits) != wanted[index].value
        if misses >= to_beat or misses > 8 + index // 2:
            return to_beat
    return misses


@cython.cfunc
def _corrections(
    wanted: Loose64, singles: Loose32, count: uint32, rule: cython.int, digits: cython.int
) -> bytes:
    residuals: Buffer = Buffer()
    exceptions: Buffer = Buffer()
    index: uint32
    for index in range(count):
        bits: uint64 = _guess(singles[index].value, rule, digits)
        if rule == _RESIDUALS:
            # A double has 29 bits more than an f32, so this falls short only for a tiny one.
            residual: uint32 = cython.cast(uint32, wanted[index].value - bits)
            residuals.append32(residual)
            bits = _with_residual(bits, residual)
        if bits != wanted[index].value:
            exceptions.append32(index)
            exceptions.append(wanted + index, 8)
    residuals.append(exceptions.data, exceptions.size)
    return cython.cast(cython.p_char, residuals.data)[: residuals.size]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _with_residual(bits: uint64, residual: uint32) -> uint64:
    return bits + cython.cast(uint64, cython.cast(int64, cython.cast(cython.int, residual)))


@cython.cfunc
@cython.exceptval(check=False)
def _guess(single_bits: uint32, rule: cython.int, digits: cython.int) -> uint64:
    """The bits of the double that a rule makes of an f32, before any residual."""
    single: cython.float = 0
    memcpy(cython.address(single), cython.address(single_bits), 4)
    value: cython.double = single
    if rule == _PLACES:
        value = _rounded(single, digits)
    elif rule == _SIGNIFICANT:
        value = _rounded(single, digits - _whole_digits(single))
    elif rule == _SHORTEST:
        whole: cython.int = _whole_digits(single)
        value = _rounded(single, digits - whole)
        while cython.cast(cython.float, value) != single and digits < _ENOUGH_DIGITS:
            digits += 1
            value = _rounded(single, digits - whole)
    bits: uint64 = 0
    memcpy(cython.address(bits), cython.address(value), 8)
    return bits


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _rounded(value: cython.double, places: cython.int) -> cython.double:
    if 0 <= places <= _HIGHEST_POWER:
        return rint(value * _POWERS[places]) / _POWERS[places]
    if -_HIGHEST_POWER <= places < 0:
        return rint(value / _POWERS[-places]) * _POWERS[-places]
    return value


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _whole_digits(value: cython.double) -> cython.int:
    """2 for 12.3, 0 for 0.123 and -1 for 0.0123. Not by log10, whose last bit varies."""
    size: cython.double = fabs(value)
    power: cython.int = 0
    if size >= 1:
        while power <= _HIGHEST_POWER and size >= _POWERS[power]:
            power += 1
        return power
    while power < _HIGHEST_POWER and size * _POWERS[power + 1] < 1:
        power += 1
    return -power


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _double_of(bits: uint64) -> cython.double:
    value: cython.double = 0
    memcpy(cython.address(value), cython.address(bits), 8)
    return value
