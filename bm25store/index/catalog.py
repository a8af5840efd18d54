"""Opens views, reusing whatever a commit did not change."""

from __future__ import annotations

from bm25store.errors import StoreBusyError
from bm25store.index import streams
from bm25store.index.cache import Cache
from bm25store.index.manifest import Manifest
from bm25store.index.segment import Deletes, Segment, open_segment
from bm25store.index.settings import Settings
from bm25store.index.view import View
from bm25store.storage import keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.index.manifest import SegmentInfo
    from bm25store.storage.database import Database
    from bm25store.storage.reading import Reading, Values

CACHE_BYTES = 48 << 20


class Catalog:
    """Knows only committed segments, so a rollback cannot leave anything stale in it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._decoded = Cache(CACHE_BYTES)
        self._latest: tuple[int, View | None] = (-1, None)
        self._settings: tuple[int, Settings | None] = (-1, None)
        self._segments: dict[int, Segment] = {}
        self._deletes: dict[tuple[int, int], Deletes] = {}

    def view(self, reading: Reading) -> View:
        state, view = self._latest
        if state != reading.state or view is None:
            manifest = read_manifest(reading)
            segments = [self.segment(info) for info in manifest.segments]
            deletes = [self._deletes_of(reading, info) for info in manifest.segments]
            view = View(manifest, self.settings(reading, manifest), segments, deletes)
            self._segments = {segment.id: segment for segment in segments}
            self._deletes = {
                (info.id, info.deleted): dead
                for info, dead in zip(manifest.segments, deletes, strict=True)
                if dead is not None
            }
            self._latest = (reading.state, view)
        return view

    def reopened(self, reading: Reading, old: View) -> View:
        """An earlier view again, after the map has moved and its addresses with it."""
        for info in old.manifest.segments:
            prefix = keys.segment_prefix(info.id)
            if not next(reading.keys_from(prefix), b"").startswith(prefix):
                raise StoreBusyError(
                    "the file had to be mapped again, and another process has since merged "
                    "away what this snapshot saw; begin a new one, or allow more address space"
                )
        segments = list(map(self.segment, old.manifest.segments))
        return View(old.manifest, old.settings, segments, old.deletes)

    def settings(self, reading: Reading, manifest: Manifest) -> Settings:
        version, settings = self._settings
        if version != manifest.settings_version or settings is None:
            settings = Settings.unpack(reading.blob(keys.SETTINGS))
            self._settings = (manifest.settings_version, settings)
        return settings

    def segment(self, info: SegmentInfo) -> Segment:
        return self._segments.get(info.id) or open_segment(self._database, info, self._decoded)

    def _deletes_of(self, reading: Reading, info: SegmentInfo) -> Deletes | None:
        if not info.deleted:
            return None
        return self._deletes.get((info.id, info.deleted)) or read_deletes(reading, info)


def catalog_of(database: Database) -> Catalog:
    """Ask anew in each reading: a change of the map discards it."""
    catalog = database.cache.get("catalog")
    if catalog is None:
        catalog = database.cache["catalog"] = Catalog(database)
    return catalog  # type: ignore[return-value]


def read_manifest(reading: Values) -> Manifest:
    return Manifest.unpack(reading.blob(keys.MANIFEST))


def read_deletes(reading: Values, info: SegmentInfo) -> Deletes:
    from pyroaring import BitMap

    bitmap = BitMap.deserialize(reading.blob(keys.stream_prefix(info.id, streams.DELETES)))
    if len(bitmap) != info.deleted or bitmap.max() >= info.documents:
        raise keys.damaged(f"the deletes of segment {info.id} disagree with the manifest")
    return Deletes(bitmap, info.documents)


def first_values(settings: Settings) -> dict[bytes, bytes]:
    """What a new store holds."""
    from bm25store.storage.staging import sealed_blob

    return sealed_blob(keys.MANIFEST, Manifest().pack()) | sealed_blob(
        keys.SETTINGS, settings.pack()
    )
