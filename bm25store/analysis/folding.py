"""A text as the scanner reads it: folded character by character, as characters.py says.

A folded character is a u32: its role in the top byte and its code point below.
"""

import cython
from cython.cimports.bm25store.analysis.folding import (
    CODE,
    IGNORED,
    JOINER,
    PADDING,
    ROLE_SHIFT,
    SEVERAL,
    SPACE,
)
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Bytes, Numbers, Output, is_ascii, uint32
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from cython.cimports.libc.string import memchr, memset

from bm25store.analysis import characters

_LOOKAHEAD = cython.declare(uint32, 4)  # spaces after the text
# What each code point folds to; 0 until first met. Untouched pages cost no memory.
_table = cython.declare(uint32[0x110000])
# For the role SEVERAL: (folded character, whether it may compose) for each of them.
_several = cython.declare(dict, {})


@cython.final
@cython.cclass
class FoldedText:
    def __cinit__(self) -> None:
        self._character_memory, self._origin_memory = Buffer(), Buffer()
        self._role_memory, self._ascii_memory = Buffer(), Buffer()

    def fold(self, text: str) -> uint32:
        """Replace the contents, and return how many characters there are now."""
        count: uint32 = len(text)
        self._reserve(0, count)
        self.is_ascii = is_ascii(text) and self._fold_ascii(
            cython.cast(Bytes, PyUnicode_DATA(text)), count
        )
        if not self.is_ascii:
            count = self._fold_any(text)
            self.is_ascii = _narrow(self.characters, count, self.ascii, self.roles)
        index: cython.size_t
        for index in range(count, count + _LOOKAHEAD):
            self.characters[index], self.origins[index] = SPACE << ROLE_SHIFT, len(text)
        memset(self.roles + count, 0, PADDING)  # no role, so that every run ends
        return count

    def _fold_ascii(self, text: Bytes, length: cython.size_t) -> cython.bint:
        """One for one; False if a character has not been met before."""
        folded: Numbers = self.characters
        origins: Numbers = self.origins
        index: cython.size_t
        for index in range(length):
            folded[index] = _table[text[index]]
        for index in range(length):
            origins[index] = index
        _narrow(folded, length, self.ascii, self.roles)
        return not memchr(self.roles, 0, length)

    def _fold_any(self, text: str) -> uint32:
        length: cython.size_t = len(text)
        kind: cython.int = PyUnicode_KIND(text)
        data: cython.p_void = PyUnicode_DATA(text)
        count: uint32 = 0
        origin: cython.size_t = 0
        while origin < length:
            # Locals, which the compiler can keep in registers, until an unusual character.
            folded_out: Numbers = self.characters
            origins_out: Numbers = self.origins
            while origin < length:
                folded: uint32 = _table[PyUnicode_READ(kind, data, origin)]
                if not SPACE <= folded >> ROLE_SHIFT <= JOINER:
                    count = self._fold_unusual(
                        PyUnicode_READ(kind, data, origin), origin, count, length - origin
                    )
                    origin += 1
                    break
                folded_out[count], origins_out[count] = folded, origin
                count += 1
                origin += 1
        return count

    def _fold_unusual(
        self, code: uint32, origin: uint32, count: uint32, remaining: cython.size_t
    ) -> uint32:
        if not _table[code]:
            _learn(code)
        if _table[code] >> ROLE_SHIFT == IGNORED:
            return count
        pieces: list = _several.get(code) or [(_table[code], False)]
        self._reserve(count, remaining + len(pieces))
        folded: uint32
        for folded, may_compose in pieces:
            before: uint32 = self.characters[count - 1] if count else 0
            both = (
                may_compose
                and before
                and characters.composed(chr(before & CODE), chr(folded & CODE))
            )
            if both:
                self.characters[count - 1] = (before >> ROLE_SHIFT << ROLE_SHIFT) | cython.cast(
                    uint32, ord(both)
                )
            elif folded >> ROLE_SHIFT != IGNORED:
                self.characters[count], self.origins[count] = folded, origin
                count += 1
        return count

    def _reserve(self, count: uint32, extra: cython.size_t) -> cython.int:
        self._character_memory.reserve(4 * (count + extra + _LOOKAHEAD))
        self._origin_memory.reserve(4 * (count + extra + _LOOKAHEAD))
        self.ascii = self._ascii_memory.reserve(count + extra + PADDING)
        self.roles = self._role_memory.reserve(count + extra + PADDING)
        self.characters = cython.cast(Numbers, self._character_memory.data)
        self.origins = cython.cast(Numbers, self._origin_memory.data)
        return 0


@cython.cfunc
def _learn(code: uint32) -> cython.int:
    pieces = [
        (role << ROLE_SHIFT | ord(plain), characters.may_compose(plain))
        for role, plain in characters.fold(chr(code))
    ]
    if len(pieces) == 1 and not pieces[0][1]:
        _table[code] = pieces[0][0]
    else:
        _several[code] = pieces
        _table[code] = SEVERAL << ROLE_SHIFT
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def _narrow(folded: Numbers, count: cython.size_t, text: Output, roles: Output) -> cython.bint:
    """Write each character's low byte and its role, and return whether all were ASCII."""
    combined: uint32 = 0
    index: cython.size_t
    for index in range(count):
        character: uint32 = folded[index]
        text[index], roles[index] = character, character >> ROLE_SHIFT
        combined |= character
    return combined & CODE < 0x80
