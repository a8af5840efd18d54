import math
import re

import pytest

from bm25store import BM25, BM25Plus, TfIdf, evaluate, tune
from bm25store.errors import UsageError

SECOND_PLACE = 1 / math.log2(3)
METHODS = [{"method": "grid"}, {"method": "bayes", "trials": 20}]


@pytest.mark.parametrize("method", METHODS)
def test_finds_the_length_normalisation_that_the_judgments_want(store, wordy, method, capfd):
    steps = []
    tuning = tune(store, wordy.queries, wordy.qrels, progress=lambda *s: steps.append(s), **method)
    assert (tuning.before, tuning.after) == pytest.approx((SECOND_PLACE, 1))
    assert tuning.scorer.b < 0.75
    assert steps == [(done + 1, len(tuning.trials)) for done in range(len(tuning.trials))]
    assert all(0 <= t.scorer.k1 <= 3 and 0 <= t.scorer.b <= 1 for t in tuning.trials)
    assert capfd.readouterr() == ("", "")

    assert store.scorer == tuning.baseline == BM25()
    store.configure(scorer=tuning.scorer)
    assert evaluate(store, wordy.queries, wordy.qrels)["nDCG@10"] == 1


@pytest.mark.parametrize("method", METHODS)
def test_finds_a_field_weight(store, method):
    topics = [f"topic{letter}" for letter in "abcdfg"]
    for topic in topics:
        store.add({"id": f"{topic}-bait", "title": topic, "text": "other"})
        store.add({"id": topic, "title": "other", "text": topic})
    qrels = {topic: [topic] for topic in topics}
    tuning = tune(store, {topic: topic for topic in topics}, qrels, **method)
    assert tuning.scorer.weights["title"] < tuning.scorer.weights["text"]
    assert tuning.gain == pytest.approx(1 - SECOND_PLACE)


def test_held_out_judgments_play_no_part_in_the_choice(store, wordy):
    first = tune(store, wordy.queries, wordy.qrels)
    assert len(first.held_out) == 4
    assert sorted([*first.held_out, *first.tuned_on]) == sorted(wordy.queries)

    contrary = wordy.qrels | {query: [f"{query}-stub"] for query in first.held_out}
    second = tune(store, wordy.queries, contrary)
    assert second.trials == first.trials
    assert second.gain == pytest.approx(SECOND_PLACE - 1)


def test_the_margin_is_two_standard_errors(store, wordy):
    odd_one = tune(store, wordy.queries, wordy.qrels, method="bayes", trials=1).held_out[0]
    tuning = tune(store, wordy.queries, wordy.qrels | {odd_one: [f"{odd_one}-stub"]})
    # The gains are g, g, g and -g: a deviation of g, over the root of four.
    assert tuning.margin == pytest.approx(1 - SECOND_PLACE)


def test_a_seed_repeats_a_search(store, wordy):
    first, again, other = (
        tune(store, wordy.queries, wordy.qrels, method="bayes", trials=12, seed=seed)
        for seed in (1, 1, 2)
    )
    assert first == again
    assert first.held_out != other.held_out


def test_settings_that_cannot_be_beaten_are_kept(store, wordy):
    store.configure(scorer=BM25(k1=1.1, b=0.05))
    tuning = tune(store, wordy.queries, wordy.qrels)
    assert (tuning.scorer, tuning.gain) == (BM25(k1=1.1, b=0.05), 0)


def test_a_variant_stays_itself_and_other_scorers_give_way_to_bm25(store, wordy):
    tuned = tune(store, wordy.queries, wordy.qrels, scorer=BM25Plus(delta=0.3)).scorer
    assert (type(tuned), tuned.delta) == (BM25Plus, 0.3)
    tuning = tune(store, wordy.queries, wordy.qrels, scorer=TfIdf())
    assert (type(tuning.scorer), tuning.baseline, tuning.after) == (BM25, TfIdf(), 1)


def test_a_single_field_has_no_weight_to_tune(open_store, store, wordy):
    single = open_store("single.bm25", fields=["text"])
    single.add(store)
    assert len(tune(single, wordy.queries, wordy.qrels).trials) == 1 + 11 * 8


def test_heat_map_shows_each_cell_and_stars_the_best(store, wordy):
    tuning = tune(store, wordy.queries, wordy.qrels)
    header, *rows = tuning.heat_map().splitlines()
    b_values = [float(b) for b in header.split()[3:]]
    cells = {
        (float(row.split()[0]), b): cell
        for row in rows
        for b, cell in zip(b_values, row.split()[1:], strict=True)
    }
    assert len(cells) == 88
    assert cells[1.2, 0.75].startswith("0.6309")
    assert cells[1.2, 0].startswith("1.0000")
    assert [cell for cell in cells if "*" in cells[cell]] == [(tuning.scorer.k1, tuning.scorer.b)]
    assert len(set(re.findall(r"\x1b\[48;5;(\d+)", tuning.heat_map(colour=True)))) == 2


def test_heat_map_leaves_untried_cells_empty(store, wordy):
    drawn = tune(store, wordy.queries, wordy.qrels, method="bayes", trials=1).heat_map()
    assert drawn.count("-") == 86


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "luck"}, "'grid' or 'bayes'"),
        ({"trials": 0}, "at least 1"),
        ({"held_out": 1}, "between 0 and 1"),
        ({"held_out": math.nan}, "between 0 and 1"),
        ({"measure": "F1"}, "no measure"),
    ],
)
def test_bad_options_are_explained(store, wordy, options, message):
    with pytest.raises(UsageError, match=message):
        tune(store, wordy.queries, wordy.qrels, **options)


def test_too_few_queries_to_hold_any_out(store, wordy):
    with pytest.raises(UsageError, match="at least 3"):
        tune(store, {"topica": "topica"}, wordy.qrels)
