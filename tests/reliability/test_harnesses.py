"""Short runs of the harnesses in tools/reliability."""

import shutil
from random import Random

import pytest

import bm25store
from tools.reliability import (
    churn,
    damage,
    faults,
    flips,
    kills,
    large,
    mishaps,
    pages,
    power,
    specimen,
    upgrades,
)
from tools.reliability.history import WORDS
from tools.reliability.report import Report

needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")


def passages(count):
    random = Random(0)
    for number in range(count):
        text = " ".join(random.choices(WORDS, k=50))
        yield {"id": number, "text": text, "bucket": number % 1000, "source": f"s{number % 5}"}


def test_kills_lose_nothing(tmp_path):
    report = kills.run(tmp_path, count=75, seed=1)
    assert report.failures == []
    assert report.counts["kills of a writer"] > 30


def test_kills_during_an_upgrade_leave_the_old_store_or_the_new(tmp_path):
    report = upgrades.run(tmp_path, count=10, seed=1)
    assert report.failures == []
    assert report.counts.total() == 20


@needs_strace
@pytest.mark.unsanitized
def test_power_cuts_lose_nothing(tmp_path):
    report = power.cut_power(tmp_path, count=120, seed=1)
    assert report.failures == []
    assert report.counts["reopened at the commit in flight"]


@needs_strace
@pytest.mark.unsanitized
@pytest.mark.parametrize("without", power.SYNCS)
def test_power_cuts_are_noticed_when_syncing_is_off(tmp_path, without):
    assert power.cut_power(tmp_path, count=25, seed=1, without=without).failures


@needs_strace
@pytest.mark.unsanitized
@pytest.mark.parametrize("error", faults.ERRORS)
def test_a_failure_at_any_write_loses_nothing(tmp_path, error):
    report = faults.run(tmp_path, steps=2, errors=(error,))
    assert report.failures == []
    assert report.counts[f"{error} at fdatasync"] >= 2  # one for each step
    assert report.counts[f"{error} at fsync"] >= 6  # creating, compacting and backing up


def test_cuts_and_flips_give_the_right_answer_or_an_error(tmp_path):
    report = damage.run(tmp_path, count=80, seed=1)
    assert report.failures == []
    assert report.counts[f"flip: {specimen.REFUSED}"]
    assert report.counts[f"cut: {specimen.REFUSED_AT_OPEN}"]


@pytest.mark.unsanitized
def test_flips_in_lmdb_pages_give_no_wrong_answer(tmp_path):
    report = pages.run(tmp_path, count=150, seed=1)
    assert report.failures == []
    assert report.counts[f"tree: {specimen.REFUSED_AT_OPEN}"]
    assert report.counts[f"tree: {specimen.REFUSED}"]


@pytest.mark.unsanitized
def test_flips_in_lmdb_pages_harm_nothing_when_writes_follow(tmp_path):
    report = flips.run(tmp_path, count=48, seed=1, megabytes=20)
    assert report.failures == []
    assert report.counts["free list: refused a write"]
    assert report.counts["head of a value: harmless"]


@pytest.mark.unsanitized
@pytest.mark.parametrize("act", mishaps.ACTS_WITH_NO_RACE)
def test_everyday_acts_lose_nothing(tmp_path, act):
    report = mishaps.run(tmp_path, count=5, seed=1, acts=[act])
    assert report.failures == []
    assert report.counts["commits that returned"] > 20


@pytest.fixture(scope="module")
def churned(tmp_path_factory):
    report = Report()
    churn.replace_all(tmp_path_factory.mktemp("churn"), list(passages(8000)), 5, report)
    return report


def test_replacing_everything_again_reuses_the_space(churned):
    growth = churned.figures["MB after round 5"] - churned.figures["MB after round 2"]
    assert growth < churned.figures["MB compacted"]  # three times that was written


@pytest.mark.xfail(
    strict=True, reason="a store of a few MB settles above 2.5 times its compacted size"
)
def test_replacing_everything_leaves_the_file_in_proportion(churned):
    assert churned.failures == []


@pytest.mark.unsanitized
def test_a_corpus_larger_than_the_heap(tmp_path):
    def bulky():
        random = Random(0)
        for passage in passages(6000):
            yield passage | {"scan": random.randbytes(100_000)}

    def add():
        with bm25store.open(path) as store:
            return store.add(bulky())

    def maintain():
        with bm25store.open(path) as store:
            store.delete(where={"bucket": 0})
            store.compact()
            store.check()

    def read():
        with bm25store.open(path) as store:
            return len(store.search("1001", where={"source": "s1"})), sum(1 for _ in store)

    # Compressed or not, the documents come to more than either cap.
    path = tmp_path / "large.bm25"
    assert large.capped(large.WRITING_MB, add)[1] == 6000
    large.capped(large.WRITING_MB, maintain)
    assert large.capped(large.READING_MB, read)[1] == (10, 5994)
    path.unlink()
