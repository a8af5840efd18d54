"""What the kept store of each format holds, and the script that writes one.

    python tests/format/format_fixture.py tests/format/format-1.bm25.xz

Run it once, when a format is released. The file then stands for users' stores, and is never remade.
"""

import lzma
import sys
import tempfile
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import bm25store

FIELDS = {"title": 2.0, "text": 1.0}
SETTINGS = {
    "words": ["万里长城"],
    "stop_words": ["the"],
    "synonyms": [["电脑", "计算机"]],
    "scorer": bm25store.BM25(k1=1.5, b=0.5),
}
VALUES = {
    "none": None,
    "bool": True,
    "negative": -7,
    "huge": 2**64 - 1,
    "real": 2.5,
    "string": "café \ud800",
    "long": "x" * 2000,
    "bytes": b"\0\xff",
    "date": date(2024, 2, 29),
    "naive": datetime(2024, 3, 1, 9, 30),
    "aware": datetime(2024, 3, 1, 9, 30, tzinfo=timezone(timedelta(hours=8))),
}
# Enough for dense blocks, skips, a stream of two chunks and a compression dictionary.
FILLER = [
    {
        "id": number,
        "text": "common " * (1 + number % 3) + ("sometimes" if number % 20 == 0 else ""),
        "vector": [0.0, 1.0, 0.0, 0.0],
        "shelf": "in the long gallery, on the left of the door",
    }
    for number in range(3400)
]
WALL = {
    "id": "wall",
    "title": "长城",
    "text": "萬里長城是古代的防御工程",
    "vector": [1.0, 0.0, 0.0, 0.0],
    "sparse": {"fortress": 1.5},
}
TYPED = {
    "id": "typed",
    "text": ["running dogs", "call parseHeader on A100-X " + "y" * 200],
    "vector": [0.0, 0.0, 0.1, 0.0],  # which single precision rounds
    "nested": {"list": [1, "two"], "empty": []},
    **VALUES,
}
DELETED = {"id": "gone", "text": "长城 dogs", "vector": [1.0, 0.0, 0.0, 0.0]}
COMPUTER = {
    "id": "pc",
    "title": "Repairs",
    "text": "计算机无法启动",
    "vector": [0.0, 0.0, 0.0, 1.0],
}
DOCUMENTS = [*FILLER, WALL, TYPED, COMPUTER]


def write(path):
    with bm25store.open(path, fields=FIELDS) as store:
        store.add([*FILLER, WALL, DELETED])
        store.add([TYPED, COMPUTER])
        store.delete(DELETED["id"])
        store.configure(**SETTINGS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, "made.bm25")
        write(made)
        Path(sys.argv[1]).write_bytes(lzma.compress(made.read_bytes()))
