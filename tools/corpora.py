"""Build the real-text speed corpora from Debian's documentation packages.

    python -m tools.corpora en OUT.jsonl      English passages
    python -m tools.corpora zh OUT.jsonl      Chinese passages with English mixed in
    python -m tools.corpora large OUT.jsonl --en en.jsonl
                                              ten times the English passages, with new rare words

The first two need apt-get (after `apt-get update`) and dpkg, and all need `pip install selectolax`.
Each row is {"id", "title", "text", "source", "bucket"}; `bucket` is a stable
pseudo-random integer in 0..999, for filters of any selectivity.
"""

import argparse
import gzip
import json
import re
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from tools.benchmark.corpus import COPIES, Corpus

Sources = dict[str, str]  # Debian package -> glob of its text files

CORPORA: dict[str, Sources] = {
    "en": {
        "dict-gcide": "**/*.dict.dz",
        "dict-wn": "**/*.dict.dz",
        "dict-foldoc": "**/*.dict.dz",
        "linux-doc-6.1": "**/Documentation/**/*.gz",
        "python3.11-doc": "**/_sources/**/*.txt",
        "perl-doc": "**/*.pod",
        "postgresql-doc-15": "**/*.html",
        "anarchism": "**/html/*.html",
        "libreoffice-help-en-us": "**/*.html",
        "debian-handbook": "**/en-US/*.html",
    },
    "zh": {
        "libreoffice-help-zh-cn": "**/*.html",
        "fortunes-zh": "**/chinese",
        "debian-handbook": "**/zh-CN/*.html",
        "linux-doc-6.1": "**/Documentation/translations/zh_CN/**/*.gz",
        "manpages-zh": "**/zh_CN/**/*.gz",
    },
}
PASSAGE_BYTES = 240
HAN = re.compile("[\u4e00-\u9fff]")
MARKUP = re.compile(r"\x1b\[[0-9;]*m|\\f[A-Z]|^\.[A-Z]+\b|[-=~^*#_]{4,}", re.MULTILINE)


def read(path: Path) -> str:
    raw = path.read_bytes()
    text = (gzip.decompress(raw) if path.suffix in {".gz", ".dz"} else raw).decode(errors="ignore")
    if path.suffix != ".html":
        return MARKUP.sub(" ", text)
    return "\n\n".join(node.text() for node in LexborHTMLParser(text).css("p, pre, div.para"))


def passages(text: str) -> Iterator[str]:
    """Join paragraphs (lines, in a long paragraph) until a passage is long enough."""
    parts: list[str] = []
    for paragraph in re.split(r"\n\s*\n", text):
        for piece in paragraph.splitlines() if len(paragraph) > 2000 else [paragraph]:
            parts += piece.split()
            if len((passage := " ".join(parts)).encode()) >= PASSAGE_BYTES:
                yield passage
                parts = []


def build(sources: Sources, out: Path, *, chinese: bool) -> None:
    seen: set[str] = set()
    with out.open("w", encoding="utf-8") as sink:
        for package, pattern in sources.items():
            with tempfile.TemporaryDirectory() as scratch:
                subprocess.run(["apt-get", "-qq", "download", package], cwd=scratch, check=True)
                subprocess.run(
                    ["dpkg", "-x", next(Path(scratch).glob("*.deb")), scratch], check=True
                )
                for path in sorted(Path(scratch).glob(pattern)):
                    if path.is_symlink() or not path.is_file():
                        continue
                    for text in passages(read(path)):
                        if text in seen or (len(HAN.findall(text)) > 20) != chinese:
                            continue
                        seen.add(text)
                        row = {
                            "id": f"d{len(seen)}",
                            "title": path.name.split(".")[0],
                            "text": text,
                            "source": package,
                            "bucket": zlib.crc32(text.encode()) % 1000,
                        }
                        sink.write(json.dumps(row, ensure_ascii=False) + "\n")
    size = sum(len(text.encode()) for text in seen)
    print(f"{out}: {len(seen):,} passages, {size / 1e6:.1f} MB of text")


def grow(english: Path, out: Path) -> None:
    """Write the corpus that the benchmark's large suites make for themselves."""
    corpus = Corpus.load(english, None)
    large, words = corpus.grown(), corpus.vocabulary
    with out.open("w", encoding="utf-8") as sink:
        sink.writelines(json.dumps(doc, ensure_ascii=False) + "\n" for doc in large)
    print(
        f"{out}: {len(large):,} passages, {words.size(COPIES):,} distinct words "
        f"(from {words.size(1):,}, by Heaps' law with exponent {words.exponent:.3f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", choices=[*CORPORA, "large"])
    parser.add_argument("out", type=Path, help="the JSONL file to write")
    parser.add_argument(
        "--en", type=Path, metavar="FILE", help="the corpus that `large` grows from"
    )
    args = parser.parse_args()
    if args.corpus != "large":
        build(CORPORA[args.corpus], args.out, chinese=args.corpus == "zh")
    elif args.en and args.en.is_file():
        grow(args.en, args.out)
    else:
        parser.error("`large` needs --en, naming the file that `python -m tools.corpora en` wrote")


if __name__ == "__main__":
    main()
