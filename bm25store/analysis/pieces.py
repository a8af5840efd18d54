"""A long text as short pieces that have the same words, so that it is never analysed whole.

Equal pieces are counted, and analysed once.
"""

from __future__ import annotations

import re
from collections import Counter
from itertools import islice

from bm25store.analysis.analyzers import FUNCTION
from bm25store.analysis.chinese.lexicon import LONGEST_RUN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from bm25store.analysis.analyzers import Analyzer

_STRETCH = 2048  # characters that are split, or analysed, at once
_HELD = 1 << 19  # characters of distinct pieces that are counted together

_HAN = "[一-鿿]"  # each of these folds to one Han character
_BREAK = r"""[\s!"$%&()*,;<=>?\[\]^`{|}~、。，；！？]"""  # no token has or looks past one
_UP_TO_A_SPACE = re.compile(rf".{{1,{_STRETCH}}}\S*", re.DOTALL)
_UP_TO_A_BORDER = re.compile(
    rf"""
    .{{1,{_STRETCH}}} (?: \Z | (?<={_BREAK}) | (?<=[!-~])(?={_HAN}) )
    # Where the segmenter would stop anyway. It is not asked about a rest of under three.
    | (?:{_HAN}{{{LONGEST_RUN}}}){{1,{_STRETCH // LONGEST_RUN}}} (?={_HAN}{{3}})
    | .+? (?: \Z | (?<={_BREAK}) )
    """,
    re.DOTALL | re.VERBOSE,
)


def counted_pieces(text: str, analyzer: Analyzer) -> Iterator[Mapping[str, int]]:
    """Batches of pieces in the order first met, each with how often. Spaces may join a batch."""
    # A function's tokens may depend on anything in the text.
    if len(text) <= _STRETCH or analyzer.name == FUNCTION:
        yield {text: 1}
        return
    stretches = _UP_TO_A_SPACE if analyzer.name == "whitespace" else _UP_TO_A_BORDER
    counts: Counter[str] = Counter()
    held = 0
    for stretch in stretches.finditer(text):
        known = len(counts)
        counts.update(stretch[0].split())
        held += sum(map(len, islice(reversed(counts), len(counts) - known)))
        if held > _HELD:
            yield from _batches(counts)
            counts, held = Counter(), 0
    yield from _batches(counts)


def _batches(counts: Mapping[str, int]) -> Iterator[Mapping[str, int]]:
    batch: dict[str, int] = {}
    size = 0
    for piece, times in counts.items():
        batch[piece] = times
        size += len(piece)
        if size >= _STRETCH:
            yield batch
            batch, size = {}, 0
    yield batch
