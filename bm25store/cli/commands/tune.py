import argparse

from bm25store.cli import options, stores, terminal
from bm25store.cli.judged import add_judged, progress_bar, read_judged
from bm25store.evaluation import Tuning, tune


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=True)
    parser.set_defaults(immutable=False)
    add_judged(parser)
    add = parser.add_argument
    add("--apply", action="store_true", help="save the result, unless held-out queries lose by it")
    add("--method", choices=["grid", "bayes"], default="grid", help="how to search (grid)")
    add("--trials", type=options.at_least(1), default=60, metavar="N", help="for bayes (60)")
    add("--measure", default="nDCG@10", metavar="NAME", help="what to raise (nDCG@10)")
    add("--held-out", type=float, default=1 / 3, metavar="SHARE", help="of the queries (a third)")
    add("--seed", type=int, default=0, metavar="N", help="decides which queries are held out (0)")


def run(args: argparse.Namespace) -> int:
    queries, qrels = read_judged(args)
    with stores.for_writing(args) if args.apply else stores.for_reading(args) as store:
        with progress_bar(" trials") as progress:
            tuning = tune(
                store,
                queries,
                qrels,
                method=args.method,
                measure=args.measure,
                trials=args.trials,
                held_out=args.held_out,
                seed=args.seed,
                progress=progress,
                scorer=options.scorer(args, store.scorer),
                **options.matching(args),
            )
        applied = args.apply and tuning.gain >= 0
        if applied:
            store.configure(scorer=tuning.scorer)
    if args.json:
        terminal.print_json([_as_json(tuning) | {"applied": applied}])
    else:
        print(f"{tuning.measure} on the {len(tuning.tuned_on):,} queries tuned on (* is the best)")
        print(tuning.heat_map(colour=terminal.has_colour()), tuning, sep="\n\n")
        print("saved as the store's default" if applied else f"not saved: {_reason(tuning)}")
    return 0


def _reason(tuning: Tuning) -> str:
    return "the held-out queries rank worse" if tuning.gain < 0 else "add --apply to save it"


def _as_json(tuning: Tuning) -> dict[str, object]:
    figures = ("measure", "before", "after", "gain", "margin")
    return {
        "scorer": type(tuning.scorer).__name__,
        **{name: getattr(tuning.scorer, name) for name in ("k1", "b", "weights")},
        **{name: getattr(tuning, name) for name in figures},
        "held_out": len(tuning.held_out),
    }
