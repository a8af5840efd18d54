"""Further copies of some texts, with as many new words as that much more real text would bring.

Heaps' law says that n words of text hold about K * n ** exponent distinct ones. Each copy gets its
share by respelling some of the rarest words. Common words stay, so queries match as they did.
"""

import math
import random
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice

WORD = re.compile(r"[^\W_]+")

HALVINGS = 4  # the law is fitted from a sixteenth of the texts up to all of them
CONTEXT = 3  # a new word's next letter depends on this many before it
EDGE = " "  # stands before and after a word
TRIES = 20


class Vocabulary:
    """The words of the texts in lower case, and how quickly their number grows."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.counts: Counter[str] = Counter()
        # Shuffled, or the curve would jump wherever one source gives way to the next.
        shuffled = random.Random("order").sample(texts, len(texts))
        points, start = [], 0
        for halvings in range(HALVINGS, -1, -1):
            end = len(texts) >> halvings
            for text in shuffled[start:end]:
                self.counts.update(WORD.findall(text.lower()))
            start = end
            if self.counts:
                points.append((math.log(self.counts.total()), math.log(len(self.counts))))
        if len(set(points)) < 2:
            raise ValueError(f"{len(texts)} texts show no growth in words; give a larger corpus")
        self.exponent = statistics.linear_regression(*zip(*points, strict=True)).slope

    def size(self, copies: int) -> int:
        """The distinct words in this many copies, the original among them."""
        return round(len(self.counts) * math.pow(copies, self.exponent))

    def further_copies(self, copies: int) -> Iterator[list[str]]:
        """The texts of each copy after the original. Unchanged ones are shared, to save memory."""
        generator = random.Random("respelling")
        shares = [self.size(copy + 1) - self.size(copy) for copy in range(1, copies)]
        rare = self._rarest(max(shares, default=0))
        cut = self._cut_around(set(rare))
        fresh = new_words(self.counts, generator)
        for share in shares:
            chosen = generator.sample(rare, min(share, len(rare)))
            spellings = dict(zip(chosen, islice(fresh, len(chosen)), strict=True))
            texts = list(self.texts)
            for number, pieces in cut.items():
                if any(word.lower() in spellings for word in pieces[1::2]):
                    texts[number] = _respelled(pieces, spellings)
            yield texts

    def _rarest(self, least: int) -> list[str]:
        """At least so many words, and every other that is as rare as those."""
        ceiling = max(sorted(self.counts.values())[:least], default=0)
        return [word for word, times in self.counts.items() if times <= ceiling]

    def _cut_around(self, rare: set[str]) -> dict[int, list[str]]:
        """Each text that has rare words, by its number, cut so that they are the odd pieces."""
        cut = {}
        for number, text in enumerate(self.texts):
            if rare.isdisjoint(WORD.findall(text.lower())):
                continue
            pieces, start = [], 0
            for word in WORD.finditer(text):
                if word[0].lower() in rare:
                    pieces += [text[start : word.start()], word[0]]
                    start = word.end()
            cut[number] = [*pieces, text[start:]]
        return cut


def new_words(known: Iterable[str], generator: random.Random) -> Iterator[str]:
    """Endless different words whose letters follow one another as those of the known words do."""
    taken, followers = set(), defaultdict(list)
    for word in known:
        taken.add(word)
        padded = EDGE * CONTEXT + word + EDGE
        for at in range(len(word) + 1):
            followers[padded[at : at + CONTEXT]].append(padded[at + CONTEXT])

    def draw() -> str:
        word = EDGE * CONTEXT
        while (letter := generator.choice(followers[word[-CONTEXT:]])) != EDGE:
            word += letter
        return word[CONTEXT:]

    while True:
        # A small vocabulary runs out of single words, and goes on with compounds.
        tries = ("".join(draw() for _ in range(1 + failed // TRIES)) for failed in count())
        taken.add(word := next(each for each in tries if each not in taken))
        yield word


def _respelled(pieces: list[str], spellings: dict[str, str]) -> str:
    pieces = pieces.copy()
    for at in range(1, len(pieces), 2):
        if new := spellings.get(pieces[at].lower()):
            pieces[at] = new.capitalize() if pieces[at][0].isupper() and new.isascii() else new
    return "".join(pieces)
