"""How many segments a store settles in."""

from random import Random

import pytest

from bm25store.index.manifest import PackInfo, SegmentInfo
from bm25store.index.merge import policy

BYTES_OF_A_PASSAGE = 200


def segment(id, documents):
    streams = {"postings": BYTES_OF_A_PASSAGE * documents}
    return SegmentInfo(
        id, documents, 0, 0, [], streams, [PackInfo(id, documents, documents, {})], None
    )


def merge_all(segments):
    """Do each merge that the policy asks for, and give the documents that each rewrote."""
    while run := policy.next_merge(segments, ()):
        first = next(index for index, info in enumerate(segments) if info is run[0])
        documents = sum(info.documents for info in run)
        segments[first : first + len(run)] = [segment(first, documents)]
        yield documents


@pytest.mark.parametrize(
    ("commits", "most_rewritten"),
    [
        pytest.param([[70_000] * 57], 1, id="at once"),
        pytest.param([[1000]] * 4000, 12, id="by thousands"),
        pytest.param([[70_000] * 57, *[[1]] * 3000], 1.1, id="then singly"),
        pytest.param([[10 ** Random(n).randrange(5)] for n in range(2000)], 8, id="unevenly"),
    ],
)
def test_four_million_passages_never_need_more_than_twelve(commits, most_rewritten):
    segments, rewritten = [], 0
    for sizes in commits:
        segments += [segment(len(segments) + n, size) for n, size in enumerate(sizes)]
        rewritten += sum(merge_all(segments))
        assert len(segments) <= 12
    assert rewritten <= most_rewritten * sum(map(sum, commits))


def test_tiny_segments_use_the_room_that_large_ones_leave():
    segments, merges = [segment(n, 70_000) for n in range(7)], 0
    for _ in range(500):
        segments.append(segment(len(segments), 1))
        merges += len(list(merge_all(segments)))
    assert merges < 150


def test_a_real_store_keeps_to_twelve(store):
    rng = Random(0)
    for commit in range(300):
        count = rng.choice([1, 1, 1, 10, 100])
        store.add({"id": f"{commit}-{n}", "text": f"w{rng.randrange(9999)}"} for n in range(count))
        assert store.stats()["segments"] <= 12


@pytest.mark.parametrize(("dimension", "count"), [(1536, 200), (0, 10_000)])
def test_merging_keeps_up_with_documents_of_little_text(store, dimension, count):
    rng, vector = Random(0), {"vector": (1.0,) * dimension} if dimension else {}
    for _ in range(60):
        store.add({"id": id, "text": "a", **vector} for id in rng.sample(range(20 * count), count))
    stats = store.stats()
    assert stats["segments"] <= 12
    assert stats["deleted"] < stats["documents"] / 2
