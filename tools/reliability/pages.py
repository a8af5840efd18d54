"""Flipped bytes in LMDB's own pages, which have no checksum: its headers and its tree."""

from pathlib import Path
from random import Random

from bm25store.storage.btree import pages
from tools.reliability.report import Report
from tools.reliability.specimen import BODY, Specimen, flipped


def run(folder: Path, count: int, seed: int) -> Report:
    report, random, specimen = Report(), Random(seed), Specimen(folder, seed)
    contents, size = specimen.contents, specimen.page_size
    headers = [*range(BODY, pages.HEADER.size), *range(size, size + pages.HEADER.size)]
    for number in range(count):
        kind, offsets = (
            ("tree", random.choice(specimen.tree)) if number % 3 else ("header", headers)
        )
        offset = random.choice(offsets)
        damaged = flipped(contents, offset, random)
        specimen.trial(damaged, kind, offset, report)
    return report
