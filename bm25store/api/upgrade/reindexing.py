"""Indexing a store's contents anew: the one step behind every upgrade, and behind `rebuild`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bm25store.analysis.analyzers import Analyzer
from bm25store.api.handle import stamped
from bm25store.api.upgrade.contents import Contents
from bm25store.api.upgrade.format1 import Row
from bm25store.index.commit import copying
from bm25store.index.commit.pending import PendingCommit
from bm25store.index.commit.writer import Writer
from bm25store.schema.settings import Settings
from bm25store.storage import keys
from bm25store.storage.write import replacing
from bm25store.storage.write.writing import Writing, overwritten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.api.handle import Progress
    from bm25store.schema.vector_input import Embed


@dataclass
class Reindexing:
    """Vectors are kept, unless there is an `embed` to compute them again."""

    contents: Contents
    settings: Settings
    analyzer: Analyzer
    progress: Progress | None
    description: str
    embed: Embed | None = None

    def into(self, target: Writing) -> None:
        """Fill an empty file."""
        copying.start_store(self.settings, target)
        self._commit(PendingCommit(target))

    def in_place(self, turn: Writing) -> None:
        """All or nothing: one commit or, since no file may mix two formats, one renaming."""

        def fill(target: Writing) -> None:
            self.into(target)
            if self.contents.pages.outdated():
                raise overwritten(turn.file)

        if self.contents.format == keys.FORMAT_VERSION:
            self._commit(PendingCommit(turn))
        else:
            replacing.replace(turn, fill)

    def _commit(self, pending: PendingCommit) -> None:
        # A merge may have brought in documents that only declared fields allow.
        declared = self.settings.fields_declared

        def noting_fields(rows: Iterable[Row]) -> Iterator[Row]:
            nonlocal declared
            for row in rows:
                declared = declared or row[0].get("text") is None
                yield row

        pending.clear()
        pending.settings = stamped(self.settings, self.analyzer).replace(fields_declared=True)
        writer = Writer(pending, self.analyzer, self.embed)
        rows = noting_fields(self._rows())
        if self.embed is None:
            writer.add_rows(rows)
        else:
            writer.add(document for document, _ in rows)
        self.contents.close()
        pending.settings = pending.settings.replace(fields_declared=declared)
        writer.commit()

    def _rows(self) -> Iterable[Row]:
        rows = self.contents.rows()
        if self.progress is None:
            return rows
        return self.progress(rows, total=self.contents.documents, desc=self.description)
