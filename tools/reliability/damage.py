"""Cuts of the file, and flipped bytes in the values that it stores."""

from pathlib import Path
from random import Random

from tools.reliability.report import Report
from tools.reliability.specimen import HARMLESS, Specimen, flipped


def run(folder: Path, count: int, seed: int) -> Report:
    report, random, specimen = Report(), Random(seed), Specimen(folder, seed)
    contents = specimen.contents
    for number in range(count):
        if number % 4:
            # By value rather than by byte, or the small ones would hardly ever be hit.
            offset = random.choice(random.choice(specimen.values))
            outcome = specimen.trial(flipped(contents, offset, random), "flip", offset, report)
            if outcome == HARMLESS:
                report.failures.append(f"check missed a flip at {offset}")
        else:
            offset = random.randrange(1, len(contents))
            if random.random() < 0.5:
                offset += -offset % specimen.page_size
            specimen.trial(contents[:offset], "cut", offset, report)
    return report
