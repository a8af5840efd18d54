"""Moving segments between files: into a compacted one, or in from another store."""

from __future__ import annotations

from bm25store.index import merge_policy, merging
from bm25store.index.manifest import Manifest, empty_segment
from bm25store.index.view import View
from bm25store.storage import keys
from bm25store.storage.staging import Staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.index.draft import Draft
    from bm25store.storage.database import Database

_PIECE_BYTES = 64 * keys.CHUNK_BYTES


def compact_into(view: View, target: Database) -> None:
    """Merge the live documents into as few segments as may be. Call it in a reading of `view`."""
    staging = Staging(target)
    manifest = Manifest()
    manifest.settings_version = view.manifest.settings_version
    manifest.next_segment = view.manifest.next_segment
    first = 0
    for group in merge_policy.compaction_groups(view.manifest.segments):
        end = first + len(group)
        inputs = View(
            Manifest.of(group), view.settings, view.segments[first:end], view.deletes[first:end]
        )
        first = end
        merge, done = merging.begin(group, manifest.new_segment()), False
        while inputs.documents and not done:
            merge, done, _ = merging.advance(
                merge, inputs, staging, merging.LARGEST_SLICE, thorough=True
            )
            staging.flush_if_large()
        manifest.segments += [merge.output] * done
    staging.put_blob(keys.SETTINGS, view.settings.pack())
    staging.put_blob(keys.MANIFEST, manifest.pack())
    staging.commit()


def import_segments(view: View, draft: Draft) -> None:
    """Append copies of another store's segments. Call it in a reading of `view`."""
    for segment, info, dead in zip(
        view.segments, view.manifest.segments, view.deletes, strict=True
    ):
        copy = empty_segment(draft.manifest.new_segment(), len(info.totals))
        for number, stream in enumerate(segment.streams):
            for offset in range(0, stream.size, _PIECE_BYTES):
                piece = stream.read(offset, min(_PIECE_BYTES, stream.size - offset))
                copy = merging.extend(draft.staging, copy, {number: piece})
                draft.staging.flush_if_large()
        totals = segment.field_totals(range(info.documents))
        copy = copy._replace(documents=info.documents, keys=info.keys, totals=totals)
        draft.append(copy, dead.bitmap if dead else None)
