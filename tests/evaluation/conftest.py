import json
from types import SimpleNamespace

import pytest


@pytest.fixture
def wordy(store, tmp_path):
    """Judged queries whose answers are long, so that the default b ranks each one second.

    They are in `store`, and in a BEIR folder.
    """
    topics = [f"topic{letter}" for letter in "abcdfghjklmn"]
    docs = []
    for topic in topics:
        docs.append({"id": f"{topic}-stub", "text": f"{topic} note"})
        docs.append({"id": f"{topic}-full", "text": f"{topic} {topic} " + "detail " * 40})
    store.add(docs)

    folder = tmp_path / "wordy"
    (folder / "qrels").mkdir(parents=True)
    (folder / "queries.jsonl").write_text(
        "".join(json.dumps({"_id": topic, "text": topic}) + "\n" for topic in topics)
    )
    for split, answer in [("test", "full"), ("dev", "stub")]:
        rows = "".join(f"{topic}\t{topic}-{answer}\t1\n" for topic in topics)
        (folder / "qrels" / f"{split}.tsv").write_text("query-id\tcorpus-id\tscore\n" + rows)
    return SimpleNamespace(
        folder=folder,
        queries={topic: topic for topic in topics},
        qrels={topic: [f"{topic}-full"] for topic in topics},
    )
