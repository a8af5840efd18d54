"""Atheris on `parse` and the analyzer, through a real store. Needs `pip install atheris`.

Coverage of the Python modules guides it; the compiled ones run unobserved.
"""

import subprocess
import sys
from pathlib import Path

from tools.reliability.report import Report

TOKENS = [
    *('"', '"~3', "(", ")", " AND ", " OR ", "NOT ", "+", "-", "*", "~", "^2", "title:", "\\"),
    *(
        "备份",
        "長城",
        "カタカナ",
        "한국어",
        "ไทย",
        "é",
        "e\u0301",
        "ﬁ",
        "ß",
        "İ",
        "\u00ad",
        "\u200d",
    ),
    *("👍", "\ud800", "parseHeader", "A_B", "3.11", "C++", "a@b.org", "\ufdfa", "’s"),
]


def run(folder: Path, count: int, seed: int) -> Report:
    report = Report()
    escaped = ("".join(f"\\x{b:02x}" for b in t.encode(errors="surrogatepass")) for t in TOKENS)
    (folder / "tokens").write_text("".join(f'"{token}"\n' for token in escaped))
    options = [f"-runs={count}", f"-seed={seed}", f"-dict={folder}/tokens", "-max_len=200"]
    options += ["-timeout=20", f"-artifact_prefix={folder}/"]
    command = [sys.executable, "-m", __name__, str(folder / "fuzzed.bm25"), *options]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode or f"Done {count} runs" not in done.stderr:
        report.failures.append(done.stdout[-3000:] + done.stderr[-1500:])
    else:
        report.counts["inputs"] = count
    return report


def main(path: str, options: list[str]) -> None:
    import atheris

    with atheris.instrument_imports(include=["bm25store"]):
        import bm25store

        store = bm25store.open(path)
        store.add({"id": number, "text": token} for number, token in enumerate(TOKENS))
        store.search(bm25store.parse('"备份 a" b* c~'))

    def attempt(data: bytes) -> None:
        try:
            text = data.decode(errors="surrogatepass")
        except UnicodeDecodeError:
            text = data.decode(errors="ignore")
        store.add({"id": "fuzzed", "text": text})
        for query in (text, bm25store.parse(text)):
            hits = store.search(query, 100)
            assert len(hits) == store.count(query)
            for hit in hits:
                size = len(hit.doc["text"])
                assert all(0 <= start < end <= size for start, end in hit.highlights("text"))

    atheris.Setup([path, *options], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
