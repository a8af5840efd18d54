"""The benchmark's own arithmetic, which needs none of the peers."""

import pytest

from tools.benchmark import race
from tools.benchmark.race import Entry
from tools.benchmark.rows import OURS, Row, show


@pytest.fixture
def taking(monkeypatch):
    """Makes calls that each move a made-up clock on by the next of the given seconds."""
    clock = [0.0]
    monkeypatch.setattr(race, "perf_counter", lambda: clock[0])

    def make(*seconds, answer=None):
        steps = iter(seconds)

        def call(*_):
            clock[0] += next(steps)
            return answer

        return call

    return make


def test_each_query_counts_its_best_round(taking):
    row = race.race("", [Entry(OURS, taking(1, 9, 9, 3, 9, 9))], [("a",), ("b",)])
    assert row.values == {OURS: 2}


def test_beside_a_batch_everyone_counts_a_whole_round(taking):
    ours = Entry(OURS, taking(1, 9, 9, 3, 9, 9))
    peer = Entry("peer", taking(30, 20, 40, answer=[None, None]), batch=True)
    assert race.race("", [ours, peer], [("a",), ("b",)]).values == {OURS: 5, "peer": 10}


def test_a_peer_races_in_its_fastest_mode(taking):
    entries = [
        Entry(OURS, taking(4, 4, 4)),
        Entry("peer", taking(3, 3), "slow"),
        Entry("peer", taking(9, 2, 2, 2, 2), "fast once warm"),
    ]
    row = race.race("", entries, [("a",)])
    assert (row.modes, row.ratio) == ({"peer": "fast once warm"}, 0.5)


def test_a_slow_write_is_not_dropped(taking):
    entries = [Entry(OURS, taking(*[1] * 24, 76))]
    rows = race.race_once(entries, [()] * 25, {"all": sum, "tail": race.percentile_99})
    assert [row.values[OURS] for row in rows] == [100, 76]


@pytest.mark.parametrize(
    ("ours", "theirs", "share"),
    [
        ([["a", "b"], []], [["b", "c"], []], 0.5),
        ([["a", "b"]], [[]], 0),
        ([3, 4, 0], [3, 5, 0], 0.5),
        ([[], None], [[], None], None),
    ],
)
def test_agreement_gives_no_credit_for_two_empty_answers(ours, theirs, share):
    assert race.agreement(ours, theirs) == share


def test_unequal_counts_show_how_far_apart_they_are(taking):
    entries = [Entry(OURS, taking(1, answer=200)), Entry("peer", taking(1, answer=199))]
    row = race.race("", entries, [()], rounds=1)
    assert row.cells()[2] == "peer 1 s (agrees 0%, totals 0.5% apart)"


def test_targets_are_judged_against_the_best_peer():
    row = Row("work", {OURS: 0.002, "slow": 0.02, "quick": 0.001})
    assert row.at_least(2).cells()[3:] == ["0.5×", "≥ 2×: MISSED"]
    assert row.against("slow").at_least(10).met
    assert (row.at_most(2).met, row.at_most(1.9).met) == (True, False)
    assert (row.under(0.003).met, row.under(0.002).met) == (True, False)


def test_figures_have_three_digits_and_a_unit():
    shown = [show(0.0000004), show(0.09996), show(1234.5), show(140e6, "B")]
    assert show(0.0000000000315) == "0.0000315 µs"
    assert shown == ["0.4 µs", "100 ms", "1,234 s", "140 MB"]
