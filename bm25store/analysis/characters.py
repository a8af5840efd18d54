"""What each character is, and what it folds to. The scanner asks once per character."""

from __future__ import annotations

import os
import unicodedata

# Roles. folding.pxd has the same numbers.
SPACE, LETTER, CAPITAL, DIGIT, HAN, UNSPACED, EMOJI, JOINER, IGNORED = range(1, 10)

_JOINERS = "_-./@:\\'"
# Letters that Unicode does not decompose, spelling variants, and typographic punctuation.
_PLAIN = {
    **dict(zip("øłđðħıŧ", "olddhit", strict=True)),
    "æ": "ae",
    "œ": "oe",
    **dict(zip("أإآٱىیک", "ااااييك", strict=True)),
    **dict.fromkeys("‘’ʼ′", "'"),
    **dict.fromkeys("‐‑−", "-"),
}
_HAN = ((0x3005, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF))
_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1100, 0x11FF),  # Hangul jamo
    (0x1780, 0x17FF),  # Khmer
    (0x3040, 0x31FF),  # kana, bopomofo
    (0xAC00, 0xD7FF),  # Hangul
)
_EMOJI = (
    (0x231A, 0x231B),
    (0x23E9, 0x23FA),
    (0x2600, 0x27BF),
    (0x2B05, 0x2B55),
    (0x1F000, 0x1FAFF),
)
_DROPPED_MARKS = (
    (0x0300, 0x036F),  # accents
    (0x0483, 0x06FF),  # Cyrillic signs, Hebrew and Arabic vowels
    (0x1AB0, 0x1AFF),
    (0x1DC0, 0x1DFF),
    (0x20D0, 0x20FF),
    (0x3099, 0x309A),  # kana voicing, unless it composes
    (0xFE00, 0xFE2F),  # variation selectors
    (0xE0100, 0xE01EF),
)
_DECORATION = ((0x0640, 0x0640), (0x1F3FB, 0x1F3FF))  # tatweel, skin tones
# Characters that may form one with the character before: the breve of й, Indic vowel signs,
# Hangul vowels and finals, and kana voicing.
_COMPOSING = ((0x0306, 0x0306), (0x0900, 0x0DFF), (0x1161, 0x11C2), (0x3099, 0x309A))
_CYRILLIC_END = 0x0530

_simplified: list[str] = []


def fold(character: str) -> list[tuple[int, str]]:
    """The role and folded form of each character that this one stands for."""
    compatible = unicodedata.normalize("NFKC", character)
    folded = [
        (_role(plain, capital=piece != piece.lower()), plain)
        for piece in compatible
        for small in piece.casefold()
        for plain in _plain(small)
    ]
    if len(compatible) > 1 and compatible.isascii() and unicodedata.category(character) == "So":
        return [(SPACE, " "), *folded, (SPACE, " ")]  # ™ is no part of the word before it
    return folded


def may_compose(character: str) -> bool:
    return _within(character, _COMPOSING) and (
        unicodedata.category(character)[0] == "M" or _within(character, _UNSPACED)
    )


def composed(first: str, second: str) -> str:
    """The one folded character that two make together, or nothing."""
    both = unicodedata.normalize("NFC", first + second)
    return _plain(both) if len(both) == 1 else ""


def _plain(character: str) -> str:
    if character.isascii():
        return character
    base = unicodedata.normalize("NFD", character)[0]
    if ord(base) < _CYRILLIC_END and base.isalpha() and character != "й":  # й is its own letter
        character = base
    if "ァ" <= character <= "ヶ":
        return chr(ord(character) - ord("ァ") + ord("ぁ"))
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if _within(character, _HAN):
        return _simplify(character)
    return _PLAIN.get(character, character)


def _simplify(character: str) -> str:
    if not _simplified:
        with open(os.path.join(os.path.dirname(__file__), "simplified.txt"), "rb") as table:
            _simplified[:] = table.read().decode().split()
    index = _simplified[0].find(character)
    return character if index < 0 else _simplified[1][index]


def _role(character: str, *, capital: bool) -> int:
    category = unicodedata.category(character)
    dropped_mark = category[0] == "M" and _within(character, _DROPPED_MARKS)
    if category == "Cf" or dropped_mark or _within(character, _DECORATION):
        return IGNORED
    # By range rather than category, so that newer Unicode versions agree with older ones.
    if _within(character, _HAN):
        return HAN
    if _within(character, _EMOJI) and category in ("So", "Cn"):
        return EMOJI
    if category[0] in "LM":
        return UNSPACED if _within(character, _UNSPACED) else CAPITAL if capital else LETTER
    if category[0] == "N":
        return DIGIT
    return JOINER if character in _JOINERS else SPACE


def _within(character: str, ranges: tuple[tuple[int, int], ...]) -> bool:
    """The ranges are in order."""
    code = ord(character)
    return code >= ranges[0][0] and any(first <= code <= last for first, last in ranges)
