"""Flipped bytes in LMDB's own pages, which have no checksum: its headers and its tree.

`open` walks the tree of a small store only, so the tree is also tried as a large store's is.
A crash there is counted, not failed: docs/reliability.md states it.
"""

from pathlib import Path
from random import Random
from unittest.mock import patch

from bm25store.storage import inspection, pages
from tools.reliability.report import Report
from tools.reliability.specimen import Specimen, flipped


def run(folder: Path, count: int, seed: int) -> Report:
    report, random, specimen = Report(), Random(seed), Specimen(folder, seed)
    contents, size = specimen.contents, specimen.page_size
    headers = [*range(pages.BODY, pages.HEADER.size), *range(size, size + pages.HEADER.size)]
    for number in range(count):
        kind, offsets = (
            ("tree", random.choice(specimen.tree)) if number % 3 else ("header", headers)
        )
        offset = random.choice(offsets)
        damaged = flipped(contents, offset, random)
        specimen.trial(damaged, kind, offset, report)
        if kind == "tree":
            with patch.object(inspection, "MOST_VALUES_WALKED", 1):
                specimen.trial(damaged, "tree, as if large", offset, report, may_crash=True)
    return report
