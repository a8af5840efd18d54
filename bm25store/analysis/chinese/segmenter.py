"""jieba's way of cutting a run of Han characters, compiled, on jieba's own tables.

In Python it takes longer than the search that it is for. The likeliest sequence of dictionary
words is chosen, and then a hidden Markov model guesses at words among the characters left single.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.libc.math import INFINITY, log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A character begins a word, ends one, is in the middle of one, or is a word by itself.
_STATES = "BEMS"
_ENDS = cython.declare(cython.int, 1)
_SINGLE = cython.declare(cython.int, 3)


@cython.final
@cython.cclass
class Cutter:
    """`frequencies` has each word, and 0 for each start of one. `model` is `jieba.finalseg`."""

    _frequencies: dict
    _log_total: cython.double
    _unseen: cython.double
    _first: cython.double[4]
    _follows: cython.double[16]  # by the state before, and then the state
    _emissions: list

    def __init__(self, frequencies: dict, total: cython.double, model: Any) -> None:
        self._frequencies, self._log_total, self._unseen = frequencies, log(total), model.MIN_FLOAT
        self._emissions = [model.emit_P[state] for state in _STATES]
        for index, state in enumerate(_STATES):
            self._first[index] = model.start_P[state]
            for earlier, before in enumerate(_STATES):
                self._follows[4 * earlier + index] = model.trans_P[before].get(state, -INFINITY)

    def cut(self, run: str) -> list[str]:
        memory: Buffer = Buffer.__new__(Buffer)
        ends: cython.p_int = cython.cast(cython.p_int, memory.extend(4 * len(run)))
        self._choose_words(run, ends)
        words: list = []
        singles: cython.Py_ssize_t = 0  # where the characters left single start
        start: cython.Py_ssize_t = 0
        while start < len(run):
            end: cython.Py_ssize_t = ends[start]
            if end - start > 1 or not _is_modelled(run[start]):
                self._add_singles(run[singles:start], words)
                words.append(run[start:end])
                singles = end
            start = end
        self._add_singles(run[singles:], words)
        return words

    @cython.cfunc
    def _choose_words(self, run: str, ends: cython.p_int) -> cython.int:
        """For each place, where the word ends that starts the likeliest way through the rest."""
        memory: Buffer = Buffer.__new__(Buffer)
        likelihoods = cython.cast(cython.p_double, memory.zeroed(8 * (len(run) + 1)))
        start: cython.Py_ssize_t
        end: cython.Py_ssize_t
        for start in range(len(run) - 1, -1, -1):
            best: cython.double = -INFINITY
            for end in range(start + 1, len(run) + 1):
                frequency = self._frequencies.get(run[start:end])
                if frequency is None:
                    break
                if frequency:
                    likelihood: cython.double = log(frequency) - self._log_total + likelihoods[end]
                    if likelihood >= best:
                        best, ends[start] = likelihood, end
            if best == -INFINITY:
                best, ends[start] = likelihoods[start + 1] - self._log_total, start + 1
            likelihoods[start] = best
        return 0

    @cython.cfunc
    def _add_singles(self, singles: str, words: list) -> cython.int:
        if len(singles) < 2 or self._frequencies.get(singles):
            words.extend(singles)
            return 0
        states: bytearray = self._likeliest_states(singles)
        start: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        for index in range(len(singles)):
            if states[index] in (_ENDS, _SINGLE):
                words.append(singles[start : index + 1])
                start = index + 1
        return 0

    @cython.cfunc
    def _likeliest_states(self, text: str) -> bytearray:
        """By Viterbi's method. A tie goes to the later state."""
        came_from: bytearray = bytearray(4 * len(text))
        scores = cython.declare(cython.double[4])
        before = cython.declare(cython.double[4])
        index: cython.Py_ssize_t
        state: cython.int
        earlier: cython.int
        for index in range(len(text)):
            character, before = text[index : index + 1], scores
            for state in range(4):
                emission: cython.double = self._emissions[state].get(character, self._unseen)
                scores[state] = -INFINITY if index else self._first[state] + emission
                for earlier in range(4 if index else 0):
                    score: cython.double = before[earlier] + self._follows[4 * earlier + state]
                    if score + emission >= scores[state]:
                        scores[state], came_from[4 * index + state] = score + emission, earlier
        states: bytearray = bytearray(len(text))
        state = _ENDS if scores[_ENDS] > scores[_SINGLE] else _SINGLE
        for index in range(len(text) - 1, -1, -1):
            states[index], state = state, came_from[4 * index + state]
        return states


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_modelled(character: cython.Py_UCS4) -> cython.bint:
    """jieba leaves any rarer character on its own."""
    return "\u4e00" <= character <= "\u9fd5"
