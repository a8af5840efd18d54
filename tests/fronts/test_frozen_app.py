import json
import os
import subprocess
import sys
from pathlib import Path

import bm25store

PROGRAM = """
import json, sys
from importlib.util import find_spec
from pathlib import Path
import bm25store

with bm25store.open(Path(__file__).with_name("help.bm25"), immutable=True) as store:
    found = [[(hit.id, hit.score, hit.snippet()) for hit in store.search(q)] for q in sys.argv[1:]]
    store.check()
with bm25store.open("notes.bm25") as notes:
    bm25store.index_folder(notes, "notes")
    [hit] = notes.search(bm25store.parse("frozn~"), where={"year": 2024})
unused = [name for name in ("bm25store.evaluation", "starlette", "torch") if find_spec(name)]
print(json.dumps({"frozen": sys.frozen, "found": found, "note": hit.snippet(), "unused": unused}))
"""
# They need jieba's dictionary, the table of traditional characters and the stemmer.
QUERIES = ["怎样备份照片", "備份手機", "restored photo"]


def test_a_one_file_program_searches_its_bundled_store(tmp_path):
    source, elsewhere = tmp_path / "source", tmp_path / "elsewhere"
    source.mkdir()
    elsewhere.mkdir()
    with bm25store.open(source / "help.bm25") as store:
        store.add(
            [
                {"id": "zh", "text": "如何备份手机里的照片"},
                {"id": "rain", "text": "今天下雨天气冷"},
                {"id": "en", "text": "Restoring photos from a backup"},
            ]
        )
        expected = [[[h.id, h.score, h.snippet()] for h in store.search(q)] for q in QUERIES]
    assert [[hit[0] for hit in hits] for hits in expected] == [["zh"], ["zh"], ["en"]]

    (source / "app.py").write_text(PROGRAM)
    build = [sys.executable, "-m", "PyInstaller", "--onefile", "--add-data", "help.bm25:."]
    # PyInstaller cannot follow an editable install by itself.
    build += ["--paths", Path(bm25store.__file__).parent.parent]
    subprocess.run([*build, "--distpath", elsewhere, "app.py"], cwd=source, check=True)
    (source / "help.bm25").unlink()

    [program] = elsewhere.iterdir()
    (elsewhere / "notes").mkdir()
    (elsewhere / "notes" / "a.md").write_text("---\nyear: 2024\n---\nIndexed while frozen")
    environment = {name: value for name, value in os.environ.items() if "PYTHON" not in name}
    done = subprocess.run([program, *QUERIES], cwd=elsewhere, env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads(done.stdout) == {
        "frozen": True,
        "found": expected,
        "note": "Indexed while frozen",
        "unused": [],
    }
