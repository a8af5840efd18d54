"""The ways in which a phrase may be spelled in the index.

A camelCase word covers a position for each of its parts, so what follows "youtube" in a
document is one position on or, after "YouTube", two.
"""

from __future__ import annotations

from itertools import islice, product

from bm25store.analysis.tokens import CAMEL_KIND, COMPOUND_KIND, TERM_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from bm25store.analysis.queries import QueryAnalyzer, Unit

    Spelling = list[tuple[bytes, int]]  # keys, each with its offset from the phrase's start
    Steps = list[tuple[bytes | None, int]]  # keys, each with the positions that it covers
    KeysAfter = Callable[[bytes], list[bytes]]

_MOST_SPELLINGS = 64


def spellings(
    analysis: QueryAnalyzer, text: str, *, sloppy: bool, keys_starting: KeysAfter
) -> list[Spelling]:
    """The plainest comes first. `keys_starting` lists the index's keys that have a prefix."""
    units = list(_without_compounds(analysis.units(text)))
    loose_ends = _word_ends(analysis, units) if sloppy else set()
    choices: list[list[Steps]] = []
    paired = False
    for unit in units:
        token = unit.token
        if unit.pair is not None and token.position not in loose_ends:
            choices.append([[(unit.pair.key, 1)]])
            paired = True
            continue
        ways: list[Steps] = [
            [(None if paired else token.key, 1 if token.kind == CAMEL_KIND else token.width)]
        ]
        paired = False
        if token.kind == CAMEL_KIND:
            ways.append([(part.token.key, 1) for part in unit.inner])
        if token.stems or token.kind == CAMEL_KIND:
            wide = keys_starting(TERM_PREFIX + token.form + b"\0") if unit is not units[-1] else []
            ways += [[(key, key[-1])] for key in wide]
        choices.append(ways)
    return (
        [_laid_out(steps) for steps in islice(product(*choices), _MOST_SPELLINGS)] if units else []
    )


def _without_compounds(units: list[Unit]) -> Iterator[Unit]:
    for unit in units:
        yield from unit.inner if unit.token.kind == COMPOUND_KIND else (unit,)


def _word_ends(analysis: QueryAnalyzer, units: list[Unit]) -> set[int]:
    """The positions at which an unspaced run may be pulled apart."""
    ends: set[int] = set()
    run: list[Unit] = []
    for unit in units:
        run.append(unit)
        if unit.pair is None:
            ends.update(word[-1].token.position for word in analysis.words_in(run))
            run = []
    return ends


def _laid_out(choices: tuple[Steps, ...]) -> Spelling:
    spelling: Spelling = []
    offset = 0
    for steps in choices:
        for key, width in steps:
            if key is not None:
                spelling.append((key, offset))
            offset += width
    return spelling
