"""What a user's type checker must see, though `Hit` is compiled. `make lint` gives this to mypy."""

from typing import Any, assert_type

import bm25store

with bm25store.open("notes.bm25") as store:
    hit = store.search("words")[0]
    assert_type(hit, bm25store.Hit)
    assert_type(hit.id, str | int)
    assert_type(hit.score, float)
    assert_type(hit.doc, dict[str, Any])
    assert_type(hit.ranks, dict[str, tuple[int, float]])
    assert_type(hit.snippet(), str)
    assert_type(hit.highlights(), list[tuple[int, int]])
    assert_type(hit.passage(), tuple[str, list[tuple[int, int]]])
    hit.scroe  # type: ignore[attr-defined]  # noqa: B018
