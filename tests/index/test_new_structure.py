"""A structure needs only `write`, `merge` and `check`. This one, in plain Python, is an example."""

from random import Random

import pytest

import bm25store
from bm25store.index.commit import writer
from bm25store.index.structures.registry import STRUCTURES
from bm25store.support.buffer import buffer_of


class TitleLengths:
    """A byte for each document. It stands for a module, which would have the same names."""

    NAME = "title lengths"
    IS_ANALYSED = True

    def write(self, batch, new):
        lengths = memoryview(batch.field_lengths).cast("I")
        new.streams[self.NAME] = buffer_of(bytes(min(title, 255) for title in lengths[::2]))

    @classmethod
    def rows(cls, segment):
        """A segment that is older than the structure lacks the stream, so they are derived."""
        stream = segment.streams[cls.NAME]
        if stream.size:
            return stream.read(0, stream.size)
        return bytes(min(segment.field_totals([n])[0], 255) for n in range(segment.documents))

    def merge(self, step):
        index = step.progress or 0  # of the input to copy in this slice
        rows, dead = self.rows(step.inputs.segments[index]), step.inputs.deletes[index]
        live = bytes(row for n, row in enumerate(rows) if not dead or n not in dead.bitmap)
        step.append({self.NAME: buffer_of(live)})
        step.progress, step.work = index + 1, step.work + 100 * len(rows)
        return step.progress == len(step.inputs.segments)

    def check(self, segment, settings, first):
        return sum(hash(pair) for pair in enumerate(self.rows(segment), first))


@pytest.fixture
def titles():
    STRUCTURES.append(structure := TitleLengths())
    yield structure
    STRUCTURES.remove(structure)


def stored(store):
    with store._session.viewing() as view:
        return [
            view.segments[index].streams[TitleLengths.NAME].read(ordinal, 1)[0]
            for index, ordinals in view.by_segment(view.live())
            for ordinal in ordinals
        ]


def test_an_older_store_gains_the_structure(tmp_path, request):
    with bm25store.open(tmp_path / "notes.bm25") as store:
        store.add({"id": id, "title": "word " * id, "text": ""} for id in range(3))
        request.getfixturevalue("titles")
        store.add({"id": 3, "title": "a b c", "text": ""})
        store.check()
        store.compact()
        assert stored(store) == [0, 1, 2, 3]
        store.check()


def test_a_new_structure_is_written_merged_copied_and_checked(titles, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_MERGE_BUDGET", 10_000)
    monkeypatch.setattr(writer, "_MERGE_BUDGET_PER_BYTE", 0)
    rng = Random(0)
    with bm25store.open(tmp_path / "notes.bm25") as store:
        for _ in range(60):
            ids = rng.sample(range(500), 30)
            store.add({"id": id, "title": "word " * rng.randrange(9), "text": ""} for id in ids)
        due = [len(document["title"].split()) for document in store]
        assert stored(store) == due
        store.backup(tmp_path / "copy.bm25")
        store.compact()
        assert stored(store) == due
    with bm25store.open(tmp_path / "copy.bm25") as copy:
        assert stored(copy) == due
        copy.check()
        titles.write = lambda batch, new: new.streams.update({titles.NAME: buffer_of(b"wrong")})
        with pytest.raises(bm25store.CorruptStoreError, match="title lengths"):
            copy.check()
