"""The ways in which a phrase may be spelled in the index.

A camelCase word covers a position for each of its parts, so what follows "youtube" in a
document is one position on or, after "YouTube", two.
"""

from __future__ import annotations

from itertools import combinations, product

import cython
from cython.cimports.bm25store.analysis import scanner
from cython.cimports.bm25store.analysis.tokens import Token
from cython.cimports.bm25store.analysis.units import Splitter, Unit

from bm25store.analysis.tokens import TERM_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Spelling = list[tuple[bytes, int]]  # keys, each with its offset from the phrase's start
    KeysStarting = Callable[[bytes], list[bytes]]

# Of groups, and of spellings in one group. A long phrase gets fewer, to keep its cost linear.
_MOST_SPELLINGS = 32
_MOST_UNITS = 1024


def spellings(
    analysis: Splitter, typed: list, sloppy: cython.bint, keys_starting: KeysStarting
) -> list[list[Spelling]]:
    """In groups, starting with the units as `typed`.

    A document with any spelling of a group has the keys of the group's first.
    `keys_starting` lists the index's keys that have a prefix.
    """
    units: list = []
    unit: Unit
    for unit in typed:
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
        choices.append([[[(part.token.key, 1) for part in unit.inner]], ways] if camel else [ways])
    most: cython.Py_ssize_t = min(_MOST_UNITS // len(units) + 1, _MOST_SPELLINGS)
    groups: list = _picks(choices, most)
    most = max(most // len(groups), min(most, 4))
    return [[_laid_out(ways) for ways in _picks(group, most)] for group in groups]


@cython.cfunc
def _picks(options: list, most: cython.Py_ssize_t) -> list:
    """Ways to take one of each list of options, starting with the fewest that are not its first."""
    firsts: list = [listed[0] for listed in options]
    varied: list = [index for index in range(len(options)) if len(options[index]) > 1]
    picks: list = [firsts]
    count: cython.Py_ssize_t
    for count in range(1, len(varied) + 1):
        for places in combinations(varied, count):
            for others in product(*[options[place][1:] for place in places]):
                if len(picks) == most:
                    return picks
                picks.append(firsts[:])
                for place, other in zip(places, others, strict=True):
                    picks[-1][place] = other
    return picks


@cython.cfunc
def _word_ends(analysis: Splitter, units: list) -> set:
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
def _laid_out(ways: list) -> list:
    spelling: list = []
    offset: cython.Py_ssize_t = 0
    for way in ways:
        for key, width in way:
            if key is not None:
                spelling.append((key, offset))
            offset += width
    return spelling
