"""Files of records as one stream of documents: finding the id, the fields and repeats."""

import hashlib
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from bm25store.errors import DocumentError
from bm25store.ingest import decoding, typed_json
from bm25store.ingest.records.json_source import JsonSource
from bm25store.ingest.records.source import Record, Source, SourceError
from bm25store.ingest.records.table_source import TableSource

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab"}
_SAMPLE_RECORDS = 100
_PROGRESS_EVERY = 1024
_REPEATS_SHOWN = 3


def holds_records(path: str) -> bool:
    """Whether a file named on its own is records, and not one document to cut into passages."""
    suffix = decoding.suffix_of(path)
    if path == decoding.STANDARD_INPUT or suffix in JSON_SUFFIXES | TABLE_SUFFIXES:
        return True
    if not os.path.isfile(path):
        return True  # A pipe.
    with decoding.open_bytes(path) as file:  # An export, saved under any name.
        try:
            return file.read(2) == b'{"'
        except decoding.GZIP_ERRORS:
            return False


class Records:
    """The documents in some files of records. They can be read once."""

    def __init__(
        self,
        paths: Sequence[str],
        *,
        id_key: str | None = None,
        fields: Collection[str] = (),
        encoding: str | None = None,
        note: Callable[[str], None] = lambda message: None,
    ) -> None:
        """`fields` are the keys known to be searched, which a table keeps as text."""
        names = [*fields, id_key] if id_key else fields
        self._sources = [
            TableSource(path, encoding, note, names)
            if decoding.suffix_of(path) in TABLE_SUFFIXES
            else JsonSource(path, encoding, note)
            for path in paths
        ]
        self._id_key = id_key
        self._note = note
        self._started: dict[Source, tuple[list[tuple[int, Record]], Iterator[Record]]] = {}
        self._current: Source | None = None
        self.size = sum(source.size for source in self._sources)

    def _start(self, source: Source) -> tuple[list[tuple[int, Record]], Iterator[Record]]:
        """The first records with their lines, and the rest."""
        if source not in self._started:
            rest = iter(source)
            head = [(source.line, record) for record in itertools.islice(rest, _SAMPLE_RECORDS)]
            self._started[source] = head, rest
        return self._started[source]

    def _first_records(self) -> list[Record]:
        heads = (self._start(source)[0] for source in self._sources)
        return [record for _, record in next(filter(None, heads), [])]

    def spelling(self, name: str) -> str:
        """A key as the first records spell it."""
        return _key_named(name, _keys(self._first_records())) or name

    def text_keys(self) -> list[str]:
        """The keys that hold words in the first records, and nothing but strings."""
        records = self._first_records()
        keys = _keys(records)
        id_key = self._id_among(keys)
        return [
            key
            for key in keys
            if key not in ("id", id_key) and _is_text([record.get(key) for record in records])
        ]

    def has_key(self, key: str) -> bool:
        return key in _keys(self._first_records())

    def _id_among(self, keys: Collection[str]) -> str | None:
        if self._id_key:
            return _key_named(self._id_key, keys)
        return _key_named("id", keys) or _key_named("_id", keys)

    def placed(self, error: DocumentError, *, reads_ahead: bool = False) -> DocumentError:
        """A store's complaint about the document that it has just drawn, with its file and line."""
        if self._current is None or isinstance(error, SourceError):
            return error
        place = f"line {self._current.line}" + (" or shortly before" if reads_ahead else "")
        return SourceError(f"{self._current.name}, {place}: {error}")

    def documents(
        self, fields: Collection[str], progress: Callable[[int], object] = lambda done: None
    ) -> Iterator[Record]:
        """Documents for a store that searches `fields`. `progress` gets the bytes read so far."""
        repeats = _Repeats()
        count = bytes_done = 0
        for source in self._sources:
            self._current = source
            for document in self._identified(source, fields):
                repeats.see(document["id"], source)
                count += 1
                if not count % _PROGRESS_EVERY:
                    progress(bytes_done + source.position)
                yield document
            bytes_done += source.size
        self._current = None
        if repeats.count:
            self._note(repeats.summary())

    def _identified(self, source: Source, fields: Collection[str]) -> Iterator[Record]:
        head, rest = self._start(source)
        del self._started[source]
        if not head:
            source.note("holds no records")
            return
        keys = _keys([record for _, record in head])
        id_key = self._id_among(keys)
        if self._id_key and not id_key:
            problem = f"there is no {self._id_key!r} to use as the id; choose from {list(keys)}"
            raise source.error(problem, head[0][0])
        renamed = {}
        if not any(field in keys for field in fields):
            renamed = {key: field for field in fields if (key := _key_named(field, keys))}
        made = 0
        for record in itertools.chain(_replay(head, source), rest):
            if id_key != "id" and id_key in record:
                _move_id(record, id_key, keep=bool(self._id_key))
            if record.get("id") in (None, ""):
                record["id"] = _id_from_content(record)
                made += 1
            if renamed:
                record = {renamed.get(key, key): value for key, value in record.items()}
            yield record
        if made:
            source.note(
                f"made ids from the content of records that have none ({made:,}); "
                "to use a column, name it with --id"
            )


def _replay(head: list[tuple[int, Record]], source: Source) -> Iterator[Record]:
    for source.line, record in head:
        yield record


def _keys(records: list[Record]) -> dict[str, None]:
    return dict.fromkeys(itertools.chain.from_iterable(records))


def _key_named(name: str, keys: Collection[str]) -> str | None:
    if name in keys:
        return name
    return next((key for key in keys if key.lower() == name.lower()), None)


def _is_text(values: list[object]) -> bool:
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    strings = [item for item in items if isinstance(item, str)]
    only_strings = len(strings) + values.count(None) == len(items)
    return only_strings and any(map(str.isalpha, itertools.chain.from_iterable(strings)))


def _move_id(record: Record, key: str, *, keep: bool) -> None:
    if "id" in record:
        record["original_id"] = record["id"]
    record["id"] = record[key] if keep else record.pop(key)


def _id_from_content(record: Record) -> str:
    content = typed_json.dumps({key: record[key] for key in sorted(record) if key != "id"})
    return hashlib.blake2b(content.encode(), digest_size=10).hexdigest()


class _Repeats:
    """Finds repeated ids in 8 bytes an id, where a set of millions would outweigh the indexing."""

    def __init__(self) -> None:
        self.count = 0
        self._examples: list[str] = []
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def see(self, id: object, source: Source) -> None:
        number = hash(str(id))
        bucket = self._buckets[number & 0xFFFF]
        fingerprint = number.to_bytes(8, signed=True)
        if bucket.find(fingerprint) < 0:
            bucket += fingerprint
            return
        self.count += 1
        if self.count <= _REPEATS_SHOWN:
            self._examples.append(f"{id!r} ({source.name}, line {source.line})")

    def summary(self) -> str:
        more = ", ..." if self.count > _REPEATS_SHOWN else ""
        return (
            f"repeated ids ({self.count:,}), of which the last record is kept: "
            f"{', '.join(self._examples)}{more}"
        )
