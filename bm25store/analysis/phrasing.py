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

# Of groups, and of spellings in one group.
_MOST_SPELLINGS = 16


def spellings(
    analysis: QueryAnalyzer, text: str, *, sloppy: bool, keys_starting: KeysAfter
) -> list[list[Spelling]]:
    """In groups, the plainest first; a document with any of a group has the keys of its first.

    `keys_starting` lists the index's keys that have a prefix.
    """
    units = analysis.units(text)
    if any(unit.inner for unit in units):
        units = list(_without_compounds(units))
    loose_ends = _word_ends(analysis, units) if sloppy else ()
    choices: list[list[list[Steps]]] = []  # for each unit: its groups, and their ways
    paired = False
    for unit in units:
        token = unit.token
        if unit.pair is not None and token.position not in loose_ends:
            choices.append([[[(unit.pair.key, 1)]]])
            paired = True
            continue
        camel = token.kind == CAMEL_KIND
        ways: list[Steps] = [[(None if paired else token.key, 1 if camel else token.width)]]
        paired = False
        if (token.stems or camel) and unit is not units[-1]:
            ways += [[(key, key[-1])] for key in keys_starting(TERM_PREFIX + token.form + b"\0")]
        choices.append([ways, [[(part.token.key, 1) for part in unit.inner]]] if camel else [ways])
    return [
        list(map(_laid_out, islice(product(*group), _MOST_SPELLINGS)))
        for group in islice(product(*choices), _MOST_SPELLINGS if units else 0)
    ]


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
