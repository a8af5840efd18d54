"""The standard analyzer's one definition of a token, for indexing, queries and highlights.

Text is folded (folding.py), then cut. A whole comes before its parts and a pair
before its first character; neither takes a position of its own:

    os.parseHeader    os.parseheader (compound), os, parseheader (camel), parse, header
    C++               c++ (suffixed), c
    上海人             上海 (pair), 上, 海人 (pair), 海, 人
"""

import cython
from cython.cimports.bm25store.analysis.folding import (
    CAPITAL,
    CODE,
    DIGIT,
    EMOJI,
    HAN,
    JOINER,
    LETTER,
    PADDING,
    ROLE_SHIFT,
    SPACE,
    UNSPACED,
    FoldedText,
)
from cython.cimports.bm25store.analysis.scanner import (
    CAMEL,
    CHARACTER,
    COMPOUND,
    HAN_CHARACTER,
    KEPT_OF_LONG,
    LONGEST_TOKEN,
    PAIR,
    SUFFIXED,
    WORD,
    Span,
)
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Loose64,
    Numbers,
    Output,
    trailing_zeros,
    uint32,
    uint64,
)

_LONGEST_JOINT = cython.declare(uint32, 3)  # as in ://
_EACH_BYTE = cython.declare(uint64, 0x0101010101010101)


@cython.cclass
class Sink:
    """Receives each token. The span and its text are valid only during the call."""

    def take(self, span: cython.pointer[Span]) -> cython.int:
        raise NotImplementedError


@cython.final
@cython.cclass
class Scanner:
    def __cinit__(self) -> None:
        self._source, self._encoded = FoldedText(), Buffer()

    def scan(self, text: str, sink: Sink) -> cython.int:
        count: uint32 = self._source.fold(text)
        roles: Bytes = self._source.roles
        self._folded, self._sink = self._source.characters, sink
        try:
            index: uint32 = _run_end(roles, 0, SPACE)
            while index < count:
                role: uint32 = roles[index]
                end: uint32 = _run_end(roles, index + 1, LETTER)
                if role <= DIGIT and _ends_plainly(self._folded, end):  # most words
                    self._emit(WORD, index, end, 1, role != DIGIT)
                    index = end + 1
                elif role <= DIGIT:
                    index = self._compound(index)
                elif role == JOINER:
                    index += 1
                elif role == EMOJI:
                    end = index + 1 + _is_flag(self._folded + index)
                    self._emit(WORD, index, end, 1, False)
                    index = end
                else:
                    index = self._unspaced_run(index)
                index = _run_end(roles, index, SPACE)
        finally:
            self._sink = None
        return 0

    def _compound(self, first: uint32) -> uint32:
        """Emit pieces of letters and digits that joiners connect; return the index after them."""
        folded: Numbers = self._folded
        end: uint32 = _piece_end(folded, first)
        last: uint32 = end
        following: uint32 = _next_piece(folded, last)
        while following:
            last = _piece_end(folded, following)
            following = _next_piece(folded, last)
        if last != end:
            self._emit(COMPOUND, first, last, 0, False)
        while end != last:
            self._piece(first, end)
            first = _next_piece(folded, end)
            end = _piece_end(folded, first)
        return self._piece(first, end) + 2 * _is_possessive(folded, end)

    def _piece(self, first: uint32, last: uint32) -> uint32:
        """Emit one run of letters and digits, by its camelCase parts too."""
        folded: Numbers = self._folded
        width: uint32 = 1
        index: uint32
        for index in range(first + 1, last):
            width += _starts_part(folded, index)
        suffix: uint32 = _suffix_length(folded, last)
        if suffix:
            self._emit(SUFFIXED, first, last + suffix, width, False)
        if width > 1:
            self._emit(CAMEL, first, last, width, _has_no_digit(folded, first, last))
            for index in range(first + 1, last):
                if _starts_part(folded, index):
                    self._emit(WORD, first, index, 1, _has_no_digit(folded, first, index))
                    first = index
        self._emit(WORD, first, last, 1, _has_no_digit(folded, first, last))
        return last

    def _unspaced_run(self, first: uint32) -> uint32:
        index: uint32 = first
        while _is_unspaced(self._folded[index]):
            if _is_unspaced(self._folded[index + 1]):
                self._emit(PAIR, index, index + 2, 2, False)
            han: cython.bint = _role(self._folded[index]) == HAN
            self._emit(HAN_CHARACTER if han else CHARACTER, index, index + 1, 1, False)
            index += 1
        return index

    def _emit(
        self, kind: uint32, first: uint32, last: uint32, width: uint32, stems: cython.bint
    ) -> cython.int:
        span = cython.declare(Span)
        if self._source.is_ascii:
            span.text, span.size = self._source.ascii + first, last - first
        else:
            out: Output = self._encoded.reserve(4 * (last - first) + PADDING)
            index: uint32
            for index in range(first, last):
                out = _put_utf8(out, self._folded[index] & CODE)
            span.text, span.size = self._encoded.data, out - self._encoded.data
        span.kind, span.width, span.stems = kind, width, stems and span.size <= LONGEST_TOKEN
        span.start = self._source.origins[first]
        # Up to the next character, so that dropped accents fall inside.
        span.end = max(self._source.origins[last], self._source.origins[last - 1] + 1)
        if span.size <= LONGEST_TOKEN:
            return self._sink.take(cython.address(span))
        short: bytes = shortened(cython.cast(cython.p_char, span.text)[: span.size])
        padded: bytes = short + bytes(PADDING)
        span.text, span.size = cython.cast(Bytes, cython.cast(cython.p_char, padded)), len(short)
        return self._sink.take(cython.address(span))


def shortened(text: bytes) -> bytes:
    """A token of at most LONGEST_TOKEN bytes that is as distinct as `text`, and starts like it."""
    if len(text) <= LONGEST_TOKEN:
        return text
    from hashlib import blake2b

    kept = text[:KEPT_OF_LONG].decode(errors="ignore").encode()
    return (
        kept + blake2b(text, digest_size=(LONGEST_TOKEN - KEPT_OF_LONG) // 2).hexdigest().encode()
    )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _role(folded: uint32) -> uint32:
    return folded >> ROLE_SHIFT


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_alphanumeric(folded: uint32) -> cython.bint:
    return LETTER <= _role(folded) <= DIGIT


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_unspaced(folded: uint32) -> cython.bint:
    return HAN <= _role(folded) <= UNSPACED


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_flag(folded: Numbers) -> cython.bint:
    """Two regional indicators make one flag."""
    return 0x1F1E6 <= folded[0] & CODE <= 0x1F1FF and 0x1F1E6 <= folded[1] & CODE <= 0x1F1FF


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _run_end(roles: Bytes, index: uint32, role: uint32) -> uint32:
    """The first place from `index` on that has another role."""
    while True:
        others: uint64 = cython.cast(Loose64, roles + index).value ^ (role * _EACH_BYTE)
        if others:
            return index + trailing_zeros(others) // 8
        index += 8


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _ends_plainly(folded: Numbers, end: uint32) -> cython.bint:
    """Whether nothing can be joined to the letters before `end`. It is written not to branch."""
    code: uint32 = folded[end] & CODE
    space: cython.bint = (_role(folded[end]) == SPACE) & (code != ord("#")) & (code != ord("+"))
    return space | ((_role(folded[end]) == JOINER) & (_role(folded[end + 1]) == SPACE))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _piece_end(folded: Numbers, index: uint32) -> uint32:
    while _is_alphanumeric(folded[index]):
        index += 1
    return index


@cython.cfunc
@cython.exceptval(check=False)
def _next_piece(folded: Numbers, end: uint32) -> uint32:
    """Where the piece that is joined to the one before `end` starts, or 0."""
    index: uint32 = end
    while _role(folded[index]) == JOINER and index - end < _LONGEST_JOINT:
        index += 1
    if index == end or not _is_alphanumeric(folded[index]) or _is_possessive(folded, end):
        return 0
    joiner: uint32 = folded[end] & CODE
    if index - end > 1 and (joiner == ord("-") or joiner == ord(".")):
        return 0  # a dash or an ellipsis
    return index


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_possessive(folded: Numbers, end: uint32) -> cython.bint:
    return (
        folded[end] & CODE == ord("'")
        and folded[end + 1] & CODE == ord("s")
        and not _is_alphanumeric(folded[end + 2])
    )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _starts_part(folded: Numbers, index: uint32) -> cython.bint:
    """True at the H of parseHeader and the last S of HTTPServer, but nowhere in URLs."""
    if _role(folded[index]) != CAPITAL:
        return False
    if _role(folded[index - 1]) == LETTER:
        return True
    plural: cython.bint = (
        folded[index + 1] & CODE == ord("s") and _role(folded[index + 2]) != LETTER
    )
    return _role(folded[index + 1]) == LETTER and not plural


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _suffix_length(folded: Numbers, end: uint32) -> uint32:
    """How much of what follows belongs to a name such as C++ or C#."""
    if _role(folded[end - 1]) == DIGIT:
        return 0
    if folded[end] & CODE == ord("#") and not _is_alphanumeric(folded[end + 1]):
        return 1
    return 2 * (folded[end] & CODE == ord("+") and folded[end + 1] & CODE == ord("+"))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _has_no_digit(folded: Numbers, first: uint32, last: uint32) -> cython.bint:
    """A word with a digit is a code, which is not stemmed."""
    while first < last and _role(folded[first]) != DIGIT:
        first += 1
    return first == last


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_utf8(out: Output, code: uint32) -> Output:
    if code < 0x80:
        out[0] = code
        return out + 1
    size: uint32 = 2 + (code >= 0x800) + (code >= 0x10000)
    index: uint32
    for index in range(size - 1, 0, -1):
        out[index] = 0x80 | (code & 0x3F)
        code >>= 6
    out[0] = (0xF00 >> size) | code
    return out + size
