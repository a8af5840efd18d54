"""The analyzers: each turns a text into tokens."""

from __future__ import annotations

from unicodedata import unidata_version
from zlib import crc32

from bm25store.analysis import stop_words
from bm25store.analysis.stemming import stemmer_version
from bm25store.analysis.tokens import HAN_KIND, PAIR_KIND, Choice, Token, Tokenizer, literal
from bm25store.errors import SettingsError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from bm25store.analysis.chinese.lexicon import Segmenter
    from bm25store.analysis.stemming import Stem

    Tokenize = Callable[[str], Iterable[str]]

# Raise it when the standard or the jieba analyzer gives other tokens for any text. Stores are then
# analysed again as they are opened.
VERSION = 1

NAMES = ("standard", "jieba", "whitespace")
_ENGLISH = ("english", "porter", "none")
FUNCTION = "function"  # the saved name of an analyzer that the user supplies

# Text on which a changed stemmer, table or function is likely to show. Stores have saved what
# their functions make of it, so it must never change.
_PROBE = (
    "The Quick foxes weren't running: generously, skies dying news communism university evening "
    "added pasted emergency organization geologist agreed relational 3.11 a_b parseHTTPHeader C++ "
    "häuser schönheiten continuellement nationalités corriendo informaciones lavorando kinderen "
    "flickorna taloissa kitapları красивыми книгами ανθρώπους الكتابات किताबें ＡＢ ｶﾞ 이용 "
)
_HAN_PROBE = "圖書館里的天气很好"


class Analyzer:
    name: str
    # Whether the scanner's output is all there is, so that indexing needs no Python objects.
    scans = False
    # Whether a stem starts as its word does; some languages' stemmers strip prefixes.
    keeps_starts = True

    def tokens(self, text: str, choice: Choice | None = None) -> list[Token]:
        """In order of position. With a `choice`, only those that it accepts."""
        raise NotImplementedError

    def stemmer(self) -> Stem:
        """For this thread alone."""
        return bytes

    def default_stop_words(self) -> list[str]:
        return []

    def fingerprint(self) -> int:
        return crc32(b" ".join(token.key for token in self.tokens(_PROBE + _HAN_PROBE)))

    def versions(self) -> dict[str, str] | None:
        """Of whatever decides its tokens, and could change with an installation."""
        return {}


class Standard(Analyzer):
    name = "standard"
    scans = True

    def __init__(self, language: str, words: Sequence[str]) -> None:
        self._language, self._words = language, words
        self.keeps_starts = language in _ENGLISH
        self._tokenizer = Tokenizer(language)
        self._segmenter: Segmenter | None = None

    def tokens(self, text: str, choice: Choice | None = None) -> list[Token]:
        return self._tokenizer.tokens(text, choice)

    def stemmer(self) -> Stem:
        return self._tokenizer.stemmer()

    def versions(self) -> dict[str, str]:
        stemmer = {} if self._language == "none" else {"stemmer": stemmer_version()}
        return {"analyzer": str(VERSION), "unicode": unidata_version, **stemmer}

    def cut(self, run: str) -> list[str]:
        """The words in a folded run of Han characters."""
        if self._segmenter is None:
            from bm25store.analysis.chinese.lexicon import Segmenter

            self._segmenter = Segmenter(run for word in self._words for run in self._han_runs(word))
        return self._segmenter.cut(run)

    def _han_runs(self, text: str) -> list[str]:
        tokens = (token for token in self._tokenizer.tokens(text) if token.kind != PAIR_KIND)
        return b"".join(t.form if t.kind == HAN_KIND else b" " for t in tokens).decode().split()

    def default_stop_words(self) -> list[str]:
        english = stop_words.ENGLISH if self._language in _ENGLISH else ""
        return (english + stop_words.CHINESE).split()


class Jieba(Standard):
    """The standard tokens, with jieba's words in place of Han characters and their pairs."""

    name = "jieba"
    scans = False

    def tokens(self, text: str, choice: Choice | None = None) -> list[Token]:
        found: list[Token] = []
        run: list[Token] = []
        position = 0
        pair = None

        def end_run() -> None:
            nonlocal position
            first = 0
            for word in self.cut(b"".join(token.form for token in run).decode()) if run else ():
                last = first + len(word) - 1
                found.append(literal(word.encode(), run[first].start, run[last].end, position))
                first, position = last + 1, position + 1
            run.clear()

        for token in self._tokenizer.tokens(text):
            if token.kind == PAIR_KIND:
                pair = token
                continue
            if token.kind == HAN_KIND:
                run.append(token)
                if pair is None:
                    end_run()
            else:
                end_run()
                if pair is not None and not self._han_runs(pair.form.decode()):
                    found.append(pair.moved(position))
                found.append(token.moved(position))
                position += token.takes_position
            pair = None
        return _only(found, choice)

    def fingerprint(self) -> int:
        # Without Han text, so that opening a store does not import jieba.
        return crc32(b" ".join(token.key for token in self.tokens(_PROBE)))


class Custom(Analyzer):
    """Tokens exactly as a function gives them."""

    def __init__(self, tokenize: Tokenize, name: str = FUNCTION) -> None:
        self._tokenize, self.name = tokenize, name

    def tokens(self, text: str, choice: Choice | None = None) -> list[Token]:
        words = self._tokenize(text)
        if isinstance(words, str | bytes) or not hasattr(words, "__iter__"):
            raise SettingsError(
                f"the analyzer returned a {type(words).__name__}; return a list of strings"
            )
        # Where each word lies is found by looking for it, since the function does not say.
        lowered = text.lower()
        haystack, fold = (lowered, str.lower) if len(lowered) == len(text) else (text, str)
        found: list[Token] = []
        start = end = 0
        for word in words:
            if not isinstance(word, str):
                raise SettingsError(f"the analyzer gave the token {word!r}; return strings")
            if not word.strip():
                continue
            at = haystack.find(fold(word), end, end + len(word) + _REACH)
            if at < 0:  # words may overlap
                at = haystack.find(fold(word), max(start - len(word), 0), end + len(word))
            if at >= 0:
                start, end = at, at + len(word)
            form = word.replace("\0", "\ufffd").encode(errors="surrogatepass")
            found.append(literal(form, start if at >= 0 else end, end, len(found)))
        return _only(found, choice)


# How far ahead a function's token is looked for; unbounded, absent ones would cost quadratic time.
_REACH = 1000


class Postponed(Analyzer):
    """Stands in for a function that is not at hand, and leaves the store outdated."""

    def __init__(self, fingerprint: int) -> None:
        self._fingerprint = fingerprint

    def tokens(self, text: str, choice: Choice | None = None) -> list[Token]:
        return []

    def fingerprint(self) -> int:
        return self._fingerprint

    def versions(self) -> None:
        return None


def is_later(ours: dict[str, str] | None, theirs: dict[str, str]) -> bool:
    """Whether they differ, and none of ours is the earlier."""

    def numbers(version: str) -> list[int]:
        return [int(part) for part in version.split(".") if part.isdecimal()]

    return ours not in (None, theirs) and all(
        numbers((ours or {}).get(name, "")) >= numbers(version) for name, version in theirs.items()
    )


def create(analyzer: str | Tokenize, language: str, words: Sequence[str]) -> Analyzer:
    if callable(analyzer):
        return Custom(analyzer)
    if analyzer == "whitespace":
        return Custom(str.split, analyzer)
    return (Jieba if analyzer == "jieba" else Standard)(language, words)


def _only(found: list[Token], choice: Choice | None) -> list[Token]:
    return (
        found
        if choice is None
        else [token for token in found if choice.accepts(token.form, token.key)]
    )
