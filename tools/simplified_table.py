"""Derive the table of traditional to simplified characters. Needs `pip install opencc`.

The table shapes the index: changing it makes existing stores ask for a rebuild.
"""

import unicodedata
from pathlib import Path

from opencc import OpenCC

TABLE = Path(__file__).parent.parent / "bm25store" / "analysis" / "simplified.txt"


def main() -> None:
    convert = OpenCC("t2s").convert
    pairs = {}
    for character in map(chr, range(0x3400, 0x323B0)):
        if unicodedata.name(character, "").startswith("CJK UNIFIED"):
            # Twice, because one character maps to another that is itself mapped.
            simplified = convert(convert(character))
            if simplified != character and len(simplified) == 1:
                pairs[character] = simplified
    TABLE.write_text(f"{''.join(pairs)}\n{''.join(pairs.values())}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
