"""The reading calls by their rows' labels: the engines' method for each, and its arguments."""

from tools.benchmark.race import Work
from tools.benchmark.workload import Workload, calls


def searches(load: Workload) -> dict[str, tuple[str, Work]]:
    short, drawn = calls(load.short()), calls(load.drawn())
    # These read whole documents, which is slow on books.
    few = 2 if load.corpus.name == "books" else load.size
    common = {
        "`search` with documents": ("with_documents", short[:few]),
        "`offset=100`": ("page", calls(load.short(), 100)),
        '`match="all"`': ("all_words", drawn),
        "A phrase": ("phrase", drawn),
        "`order_by=`": ("by_bucket", short),
        "`collapse=`": ("collapsed", short),
        "`feedback=True`": ("feedback", short[:few]),
        "`count`": ("count", short),
        "`facets`": ("facets", short),
        "`search` and `snippet`": ("snippets", short[:few]),
        "`search` and `highlights`": ("highlights", short[:few]),
        "`explain`": ("explain", load.drawn_with_ids()[:few]),
        "`similar`": ("similar", calls(load.ids()[:few])),
        "`keywords`": ("keywords", calls(load.ids()[:few])),
    }
    if load.corpus.chinese:
        return common
    return common | {
        "`prefix=True`": ("prefix", calls(load.unfinished())),
        "`fuzzy=True`": ("fuzzy", calls(load.mistyped())),
        "`suggest`": ("suggest", calls([text.split()[-1] for text in load.unfinished()])),
    }


def lookups(load: Workload) -> dict[str, tuple[str, Work]]:
    first = min(len(load.corpus), 20_000)
    return {
        "`get`": ("get", calls(load.ids())),
        "`id in store`": ("contains", calls(load.ids())),
        "`len`": ("size", [()] * 5),
        f"Iterate over {first:,} documents": ("iterate", [(first,)]),
        "`stats`": ("stats", [()] * 5),
        "`snapshot`": ("snapshot", [()] * 5),
    }
