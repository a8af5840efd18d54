"""The ways in which a phrase may be spelled in the index.

A camelCase word covers a position for each of its parts, so what follows "youtube" in a
document is one position on or, after "YouTube", two.
"""

from __future__ import annotations

from itertools import islice, product

import cython
from cython.cimports.bm25store.analysis import scanner
from cython.cimports.bm25store.analysis.queries import Unit
from cython.cimports.bm25store.analysis.tokens import Token

from bm25store.analysis.tokens import TERM_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from bm25store.analysis.queries import QueryAnalyzer

    Spelling = list[tuple[bytes, int]]  # keys, each with its offset from the phrase's start
    KeysStarting = Callable[[bytes], list[bytes]]

# Of groups, and of spellings in one group.
_MOST_SPELLINGS = 16


def spellings(
    analysis: QueryAnalyzer, text: str, sloppy: cython.bint, keys_starting: KeysStarting
) -> list[list[Spelling]]:
    """In groups, the plainest first; a document with any of a group has the keys of its first.

    `keys_starting` lists the index's keys that have a prefix.
    """
    units: list = []
    unit: Unit
    for unit in analysis.units(text):
        units += unit.inner if unit.token.kind == scanner.COMPOUND else [unit]
    if not units:
        return []
    loose_ends = _word_ends(analysis, units) if sloppy else ()
    # For each unit, its groups; for each group, its ways; a way is keys with their widths.
    choices: list = []
    paired: cython.bint = False
    for unit in units:
        token: Token = unit.token
        if unit.pair is not None and token.position not in loose_ends:
            choices.append([[[(unit.pair.key, 1)]]])
            paired = True
            continue
        camel: cython.bint = token.kind == scanner.CAMEL
        ways: list = [[(None if paired else token.key, 1 if camel else token.width)]]
        paired = False
        if (token.stems or camel) and unit is not units[-1]:
            ways += [[(key, key[-1])] for key in keys_starting(TERM_PREFIX + token.form + b"\0")]
        choices.append([ways, [[(part.token.key, 1) for part in unit.inner]]] if camel else [ways])
    return [
        [_laid_out(chosen) for chosen in islice(product(*group), _MOST_SPELLINGS)]
        for group in islice(product(*choices), _MOST_SPELLINGS)
    ]


@cython.cfunc
def _word_ends(analysis: QueryAnalyzer, units: list) -> set:
    """The positions at which an unspaced run may be pulled apart."""
    ends: set = set()
    run: list = []
    unit: Unit
    for unit in units:
        run.append(unit)
        if unit.pair is None:
            ends.update([word[-1].token.position for word in analysis.words_in(run)])
            run = []
    return ends


@cython.cfunc
def _laid_out(ways: tuple) -> list:
    spelling: list = []
    offset: cython.Py_ssize_t = 0
    for way in ways:
        for key, width in way:
            if key is not None:
                spelling.append((key, offset))
            offset += width
    return spelling
