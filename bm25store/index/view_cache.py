"""Opens views, reusing whatever a commit did not change."""

from __future__ import annotations

from bm25store.errors import StorageError
from bm25store.index import stream_set
from bm25store.index.deletes import Deletes
from bm25store.index.manifest import Manifest, owners
from bm25store.index.segment import Segment, open_segment
from bm25store.index.view import View
from bm25store.schema.settings import Settings
from bm25store.storage import keys
from bm25store.support.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from bm25store.index.manifest import SegmentInfo
    from bm25store.storage.btree.tree import Tree
    from bm25store.storage.open_file import OpenFile
    from bm25store.storage.reading import Reading, Values

    T = TypeVar("T")

CACHE_BYTES = 48 << 20


class ViewCache:
    """Knows only committed segments, so a rollback cannot leave anything stale in it.

    Nor can a backup that is copied over the file: what it reuses, it first finds in the new tree.
    """

    def __init__(self) -> None:
        self._decoded = Cache(CACHE_BYTES)
        self._latest: tuple[Tree | None, View | None] = (None, None)
        self._blobs: dict[bytes, tuple[list[int], Any]] = {}

    def view(self, reading: Reading) -> View:
        """The latest state, which the reading then holds."""
        tree, view = self._latest
        if tree is not reading.tree or view is None or not reading.hold(view.manifest.lock):
            view = reading.steadily(lambda: self.look(reading))
            self._latest = (reading.tree, view)
        return view

    def advance(
        self,
        file: OpenFile,
        tree: Tree,
        base: View,
        manifest: Manifest,
        deletes: list[Deletes | None],
    ) -> None:
        """Take a writer's word for the state that it has committed with the same settings."""
        known = {segment.info.id: segment for segment in base.segments}
        segments = self._opened(file, manifest, known)
        self._latest = (tree, View(manifest, base.settings, segments, deletes))

    def settings(self, reading: Reading) -> Settings:
        """Without the cost of a view."""
        return reading.steadily(lambda: self._manifest_and_settings(reading)[1])

    def look(self, reading: Reading) -> View:
        """The state in the reading's tree. It counts only if that is still the latest."""
        manifest, settings = self._manifest_and_settings(reading)
        reading.hold(manifest.lock)
        deleted = {deletes_prefix(info.id): info for info in manifest.segments if info.deleted}
        found = {
            info.id: self._decoded_blob(reading, prefix, read_deletes, info)
            for prefix, info in deleted.items()
        }
        for prefix in set(self._blobs).difference(deleted, (keys.MANIFEST, keys.SETTINGS)):
            self._blobs.pop(prefix, None)
        deletes = [found.get(info.id) for info in manifest.segments]
        segments, last = self._segments(reading, manifest), self._latest[1]
        parts = (manifest, settings, segments, deletes)
        if last and parts == (last.manifest, last.settings, last.segments, last.deletes):
            return last
        return View(*parts)

    def _manifest_and_settings(self, reading: Reading) -> tuple[Manifest, Settings]:
        manifest = self._decoded_blob(reading, keys.MANIFEST, read_manifest)
        return manifest, self._decoded_blob(reading, keys.SETTINGS, _read_settings)

    def _decoded_blob(
        self, reading: Reading, prefix: bytes, read: Callable[..., T], *arguments: object
    ) -> T:
        tree, mark = reading.tree, reading.blob_mark(prefix)
        known_mark, decoded = self._blobs.get(prefix, (None, None))
        if known_mark != mark:
            decoded = read(reading, *arguments)
            if tree is reading.tree:  # else the mark may be another's
                self._blobs[prefix] = (mark, decoded)
        return decoded  # type: ignore[return-value]

    def _segments(self, reading: Reading, manifest: Manifest) -> list[Segment]:
        last = self._latest[1]
        known = {segment.info.id: segment for segment in last.segments} if last else {}
        if not all(
            known[info.id].is_in(reading.tree, info)
            for info in manifest.segments
            if info.id in known
        ):
            known = {}
        return self._opened(reading.file, manifest, known)

    def _opened(
        self, file: OpenFile, manifest: Manifest, known: dict[int, Segment]
    ) -> list[Segment]:
        return [
            known[info.id].as_of(info)
            if info.id in known
            else open_segment(file, info, self._decoded)
            for info in manifest.segments
        ]


def view_cache_of(reading: Reading) -> ViewCache:
    view_cache = reading.file.cache.get("views")
    if view_cache is None:
        view_cache = reading.file.cache["views"] = ViewCache()
    return view_cache  # type: ignore[return-value]


def require_kept(reading: Reading, view: View) -> None:
    """Writers keep a snapshot's segments, but a backup that is copied over the file does not."""

    def is_kept() -> bool:
        manifest = read_manifest(reading)
        listed = {info.id: info for info in manifest.segments}
        kept = {*manifest.in_use(), *manifest.retired}
        return manifest.state >= view.manifest.state and all(
            all(owner.id in kept for owner in owners(info))
            and segment.is_in(reading.tree, listed.get(info.id, info))
            for info, segment in zip(view.manifest.segments, view.segments, strict=True)
        )

    if not reading.steadily(is_kept):
        raise StorageError(
            f"{reading.file.path!r} has been overwritten since this snapshot or iteration began; "
            "begin a new one"
        )


def _read_settings(reading: Values) -> Settings:
    return Settings.unpack(reading.blob(keys.SETTINGS))


def deletes_prefix(segment: int) -> bytes:
    return keys.stream_prefix(segment, stream_set.DELETES)


def read_manifest(reading: Values) -> Manifest:
    return Manifest.unpack(reading.blob(keys.MANIFEST))


def read_deletes(reading: Values, info: SegmentInfo) -> Deletes:
    from pyroaring import BitMap

    bitmap = BitMap.deserialize(reading.blob(deletes_prefix(info.id)))
    if len(bitmap) != info.deleted or bitmap.max() >= info.documents:
        raise keys.damaged(f"the deletes of segment {info.id} disagree with the manifest")
    return Deletes(bitmap, info.documents)
