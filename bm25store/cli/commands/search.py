from __future__ import annotations

import argparse
import sys

from bm25store.cli import options, stores, terminal

_FACET_VALUES = 10


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=False)
    add = parser.add_argument
    add(
        "query",
        nargs="*",
        default=[],
        metavar="QUERY",
        help='words, "a phrase", +must, -not, AND, OR, NOT, (brackets), field:word, pre*, typo~',
    )
    add("-k", type=options.at_least(0), default=10, metavar="N", help="how many hits (10)")
    add("--offset", type=options.at_least(0), default=0, metavar="N", help="skip the first N hits")
    add("--json", action="store_true", help="print an object a line, with id, score and doc")
    add("--count", action="store_true", help="print only how many documents match")
    add("--sort", metavar="[-]KEY", help="order by this key; with a dash, descending")
    add("--facet", action="append", default=[], metavar="KEY", help="count this key's values")
    options.add_matching(parser)
    options.add_ranking(parser)


def run(args: argparse.Namespace) -> int:
    text = _query_text(args)
    query = None if text is None else options.query(text, args)
    matching = options.matching(args)
    wants_model = bool(text) and args.mode != "text" and not (args.count or args.sort)
    with stores.for_searching(args, wants_model) as store, store.snapshot() as view:
        if args.count:
            print(view.count(query, **matching))
            return 0
        ranking = options.ranking(args, store.scorer)
        hits = view.search(
            query, args.k, order_by=args.sort, offset=args.offset, **matching, **ranking
        )
        facets = {key: view.facets(key, query, k=_FACET_VALUES, **matching) for key in args.facet}
        if args.json:
            terminal.print_json({"id": hit.id, "score": hit.score, "doc": hit.doc} for hit in hits)
            terminal.print_json(
                {"facet": key, "value": value, "count": count}
                for key, counts in facets.items()
                for value, count in counts
            )
            return 0
        from bm25store.cli import results

        results.print_hits(hits, store.fields, args.offset + 1, args.sort)
        results.print_facets(facets)
        if args.k and not hits and sys.stderr.isatty():
            suggestions = view.suggest(text, 1, where=args.where) if text else []
            others = [other for other in suggestions if other != text]
            terminal.note(f"no hits; did you mean {others[0]!r}?" if others else "no hits")
    return 0


def _query_text(args: argparse.Namespace) -> str | None:
    """None stands for all documents."""
    for word in args.query[1:]:
        if word.startswith("--") and word[2:3].isalpha():
            raise options.wrong_usage(
                f"there is no option {word}; to search for it, put the whole query in quotes"
            )
    if args.query:
        return " ".join(args.query)
    if args.where is None and not (args.sort or args.facet or args.count):
        raise options.wrong_usage("give a QUERY, or list documents with --where or --sort")
    return None
