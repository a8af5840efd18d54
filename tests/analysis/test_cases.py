"""Inputs on which other search engines have failed; see fixtures/README.md."""

import json
from pathlib import Path

import pytest

CASES = [
    json.loads(line)
    for path in sorted((Path(__file__).parents[1] / "fixtures").glob("*cases.jsonl"))
    for line in path.read_bytes().splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}-{case['query'][:20]}")
def test_case(store, case):
    store.add({"id": id, "text": text} for id, text in case["docs"].items())
    hits = store.search(case["query"])
    ids = [hit.id for hit in hits]
    assert set(case["found"]) <= set(ids)
    assert not set(case["absent"]) & set(ids)
    assert case["first"] is None or ids[0] == case["first"]
    assert store.count(case["query"]) == len(hits)
    for hit in hits:
        assert hit.score > 0
        assert hit.highlights("text")
        assert store.explain(case["query"], hit.id).score == hit.score
