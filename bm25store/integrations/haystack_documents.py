"""Between Haystack's documents and a store's."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import msgpack

from bm25store import Store
from bm25store.errors import DocumentError
from bm25store.extras import needs_extra
from bm25store.integrations.records import HAYSTACK, metadata_of, text_of, to_record
from bm25store.integrations.storable import storable

with needs_extra("haystack"):
    from haystack import Document
    from haystack.dataclasses import ByteStream, SparseEmbedding

MULTIVECTOR = "multivector_embedding"  # Not in Haystack 3.0.
_LONE_SURROGATES = "surrogatepass"


def record_of(store: Store, document: Document) -> dict[str, Any]:
    record = to_record(store, document.id, document.content or "", document.meta)
    rest = [document.embedding, document.blob, document.sparse_embedding]
    if (multivector := getattr(document, MULTIVECTOR, None)) is not None:
        rest.append(multivector)
    if document.content is None or any(part is not None for part in rest):
        # Packed, so that an embedding's numbers are not each indexed as a filter value.
        record[HAYSTACK] = _packed(document, [document.content is None, *rest])
    return record


def document_of(store: Store, record: Mapping[str, Any]) -> Document:
    no_content, embedding, blob, sparse, *multivector = (
        msgpack.unpackb(record[HAYSTACK], unicode_errors=_LONE_SURROGATES)
        if HAYSTACK in record
        else [None] * 4
    )
    newer = {MULTIVECTOR: multivector[0]} if multivector and hasattr(Document, MULTIVECTOR) else {}
    return Document(
        id=str(record["id"]),
        content=None if no_content else text_of(store, record),
        meta=metadata_of(record),
        embedding=embedding,
        blob=blob and ByteStream(**blob),
        sparse_embedding=sparse and SparseEmbedding.from_dict(sparse),
        **newer,
    )


def _packed(document: Document, parts: list[Any]) -> bytes:
    try:
        return bytes(
            msgpack.packb(storable(parts), default=_date_as_text, unicode_errors=_LONE_SURROGATES)
        )
    except (TypeError, ValueError) as error:
        raise DocumentError(
            f"document {document.id!r} cannot be stored: its embeddings or blob hold {error}; "
            "give numbers in an embedding, and plain values in a blob's meta"
        ) from error


def _date_as_text(value: object) -> str:
    if not isinstance(value, date):
        raise TypeError(f"a value of type {type(value).__name__}")
    return value.isoformat()
