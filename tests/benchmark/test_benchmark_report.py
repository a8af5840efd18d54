"""The two pages that are written from the saved results."""

import pytest

from tools.benchmark import losses, report, results
from tools.benchmark.rows import BARE_LMDB, COUNT, OURS, Row


def run_of(*rows, code=0):
    return results.Run(list(rows), 1, "--seed 0", "a machine", {"peer": "1"}, code)


def lost(label, ours=2, peer=1, **details):
    return Row(label, {OURS: ours, "peer": peer}, **details).no_slower()


@pytest.fixture
def pages(tmp_path):
    both = tmp_path / "summary.md", tmp_path / "tables.md"
    for page in both:
        page.write_text(f"above\n{report.START}\nstale\n{report.END}\nbelow\n")
    return both


def written(pages, *saved):
    work = pages[0].parent
    for suite, run in saved:
        results.save(work, suite, run)
    report.write(*pages, results.current(results.load(work)))
    return [page.read_text(encoding="utf-8") for page in pages]


def test_report_holds_each_suites_latest_run_and_keeps_the_prose(pages):
    saved = [("topk", "former"), ("build", "kept"), ("topk", "latest")]
    summary, tables = written(pages, *((suite, run_of(lost(label))) for suite, label in saved))
    assert "| latest | 2 s | peer 1 s | 0.5× | ≥ 1×: MISSED |" in tables
    assert "kept" in tables
    for text in (summary, tables):
        assert all(word in text for word in ("above", "0 of the 2", "below"))
        assert not any(word in text for word in ("stale", "former"))


def test_the_summary_has_the_headline_rows_the_growth_and_the_losses(pages):
    won = [lost("a", 1, 3).charted("Headline"), lost("Minor", 1, 3)]
    segments = Row("Segments", {OURS: 12}, COUNT).up_to(12)
    summary, _ = written(
        pages,
        ("topk", run_of(*won, lost("`suggest`", section="books"))),
        ("growth", run_of(segments)),
    )
    assert "| Headline | 1 s | peer 3 s | 3× as fast | ≥ 1×: met |" in summary
    assert "| Segments | 12 |  | at most 12: met |" in summary
    assert "| `suggest` | 1 of 1 | `suggest` (books) | 2 s | peer 1 s | 2× as long |" in summary
    assert "under 20 µs are left out" in summary
    assert "Minor" not in summary


@pytest.mark.parametrize(
    ("order", "large_code", "kept"),
    [
        ("large topk", 1, False),
        ("large topk", 0, True),
        ("topk large", 1, True),
        ("topk", 0, False),
    ],
)
def test_a_large_suite_that_is_absent_or_out_of_date_is_said_to_be(pages, order, large_code, kept):
    runs = {"topk": run_of(), "large": run_of(lost("Millions"), code=large_code)}
    for text in written(pages, *((suite, runs[suite]) for suite in order.split())):
        assert ("Millions" in text, "`large` (" in text) == (kept, not kept)


def test_neither_page_changes_if_one_has_no_markers(pages):
    pages[1].write_text("prose")
    with pytest.raises(report.ReportError, match="no place for the tables"):
        written(pages, ("topk", run_of()))
    assert "stale" in pages[0].read_text()


def test_losses_are_grouped_by_kind_with_the_worst_first():
    rows = [lost("`check`", 2), lost("`backup`", 4), lost("`rebuild`", 0.5), lost("Unheard of", 9)]
    found = losses.by_kind({"upkeep": run_of(*rows, lost("`suggest`", 0.5))})
    assert [(loss.kind, loss.worst.label, loss.lost, loss.raced) for loss in found] == [
        (losses.OTHER, "Unheard of", 1, 1),
        ("Upkeep", "`backup`", 2, 3),
    ]


def test_a_loss_is_negligible_only_if_both_sides_are_quick():
    rows = [lost("`len`", 19e-6, 1e-7), lost("`get`", 21e-6, 1e-5)]
    (loss,) = losses.by_kind({"sweep": run_of(*rows)})
    assert (loss.worst.label, loss.lost) == ("`get`", 1)


def test_work_counts_once_and_only_against_other_engines():
    row = Row("Commit", {OURS: 8, "slow": 9, "quick": 4, BARE_LMDB: 1, f"{OURS}'s second": 2})
    (loss,) = losses.by_kind({"commit": run_of(row, row.against("slow"))})
    assert (loss.worst.peers, loss.lost, loss.raced) == (["quick", "slow"], 1, 1)
