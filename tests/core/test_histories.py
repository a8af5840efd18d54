"""After any history of writes, a store answers as a plain model of its live documents does."""

import shutil
import tempfile
from pathlib import Path
from random import Random

import pytest
from fixtures import synthetic
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from model import Model, assert_top

import bm25store
from bm25store.index.batch import batch
from bm25store.index.commit import writer

# Around a block (128), a window stored as bits (204) and a window (3,264).
sizes = st.sampled_from([1, 2, 7, 127, 128, 129, 204, 205, 600, 3265])
unit = st.floats(0, 1)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.patch = pytest.MonkeyPatch()
        self.model = Model()
        self.store = None
        self.next_id = 0

    @initialize(
        seed=st.integers(0, 1 << 30),
        analyzer=st.sampled_from(["standard", "whitespace"]),
        small_batches=st.booleans(),
        slow_merges=st.booleans(),
    )
    def create(self, seed, analyzer, small_batches, slow_merges):
        self.rng, self.analyzer = Random(seed), analyzer
        if small_batches:
            self.patch.setattr(batch, "BATCH_BYTES", 300_000)
        if slow_merges:  # so that a merge spans commits, with writes in between
            self.patch.setattr(writer, "_MERGE_BUDGET", 10_000)
            self.patch.setattr(writer, "_MERGE_BUDGET_PER_BYTE", 0)
            self.patch.setattr(writer, "_MERGE_BUDGET_PER_DELETE", 0)
        self.store = bm25store.open(self.folder / "test.bm25", analyzer=analyzer)

    def teardown(self):
        try:
            if self.store is not None:
                with self.store:
                    self.store.check()
                    assert list(self.store) == self.model.select()
        finally:
            self.patch.undo()
            shutil.rmtree(self.folder)

    def new_documents(self, count):
        self.next_id += count
        return synthetic.documents(self.rng, range(self.next_id - count, self.next_id))

    def some_ids(self, count):
        """Live, deleted and unused ids, with repeats."""
        return self.rng.choices(range(self.next_id + 2), k=count)

    def write(self, documents):
        assert self.store.add(iter(documents)) == len(documents)
        self.model.add(documents)

    @rule(count=sizes)
    def add(self, count):
        self.write(self.new_documents(count))

    @rule(count=st.sampled_from([1, 30, 130]))
    def add_until_segments_merge(self, count):
        for _ in range(9):
            self.write(self.new_documents(count))

    @rule(count=sizes)
    def replace(self, count):
        self.write(synthetic.documents(self.rng, self.some_ids(count)))

    @rule(count=sizes)
    def delete(self, count):
        ids = self.some_ids(count)
        assert self.store.delete(ids) == self.model.delete(ids)

    @rule()
    def delete_by_filter(self):
        where = synthetic.where(self.rng)
        ids = [document["id"] for document in self.model.select(where)]
        assert self.store.delete(where=where) == self.model.delete(ids)

    @rule(count=sizes, commit=st.booleans())
    def transact(self, count, commit):
        draft = Model(self.model.select())
        try:
            with self.store.transaction() as txn:
                for documents in (
                    self.new_documents(count),
                    synthetic.documents(self.rng, self.some_ids(5)),
                ):
                    txn.add(documents)
                    draft.add(documents)
                    ids = self.some_ids(count // 4 + 1)
                    assert txn.delete(ids) == draft.delete(ids)
                    for id in self.some_ids(5):
                        assert txn.get(id) == draft.documents.get(str(id))
                if not commit:
                    raise InterruptedError
            self.model = draft
        except InterruptedError:
            pass

    @rule(count=sizes)
    def fail_part_way(self, count):
        with pytest.raises(bm25store.DocumentError):
            self.store.add([*synthetic.documents(self.rng, self.some_ids(count)), {"id": "bad"}])

    @rule(count=sizes)
    def merge_another_store(self, count):
        path = self.folder / f"part-{self.next_id}.bm25"
        documents = self.new_documents(count) + synthetic.documents(self.rng, self.some_ids(3))
        part, gone = Model(documents), self.some_ids(5)
        with bm25store.open(path, analyzer=self.analyzer) as other:
            other.add(documents)
            assert other.delete(gone) == part.delete(gone)
        assert self.store.merge([path]) == len(part.documents)
        self.model.add(part.select())

    @rule()
    def compact(self):
        self.store.compact()
        assert self.store.stats()["deleted"] == 0

    @rule()
    def reopen(self):
        self.store.close()
        self.store = bm25store.open(self.folder / "test.bm25")

    @rule(k1=st.floats(0, 100), b=unit, k=st.integers(0, 5000))
    def search_with_any_parameters(self, k1, b, k):
        self.compare(bm25store.BM25(k1, b), k)

    @invariant()
    def agrees_with_the_model(self):
        assert len(self.store) == len(self.model.documents)
        for id in self.some_ids(3):
            assert self.store.get(id) == self.model.documents.get(str(id))
        self.compare(bm25store.BM25(), 10)
        self.compare(bm25store.BM25(self.rng.uniform(0, 3), self.rng.random()), 3)

    def compare(self, scorer, k):
        query = synthetic.query(self.rng)
        where = self.rng.choice([None, synthetic.where(self.rng)])
        options = {"where": where, "match": self.rng.choice(["any", "any", "all"])}
        scores = self.model.scores(query, scorer, **options)
        assert_top(self.store.search(query, k, scorer=scorer, **options), scores, k)
        assert self.store.count(query, **options) == len(scores)


TestHistory = History.TestCase
TestHistory.settings = settings(
    max_examples=25,
    stateful_step_count=16,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],  # shrinking would replay thousands of commits
    suppress_health_check=list(HealthCheck),
)
