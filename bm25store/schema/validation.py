"""What a document must be, and the errors that say how one is not."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.schema.value_keys import id_key, utf8

from bm25store import limits
from bm25store.errors import DocumentError, UsageError
from bm25store.schema.value_keys import HIGHEST_INTEGER, LOWEST_INTEGER, Unstorable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Sparse weights are scored in single precision; smaller ones count as zero.
LEAST_SPARSE_WEIGHT = 1e-15
_HIGHEST_SPARSE_WEIGHT = 1e15
_ID_BYTES = cython.declare(cython.Py_ssize_t, limits.ID_BYTES)


def describe(value: object) -> str:
    """A value as an error shows it: escaped, and never long."""
    if type(value) is str and len(value) <= 70:
        return repr(value)
    from reprlib import Repr

    brief = Repr()
    brief.maxstring = brief.maxother = 80
    brief.maxlist = brief.maxdict = 12
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge integer"
    return brief.repr(value)


def refusal(document: Any, problem: str) -> DocumentError:
    return DocumentError(f"document {describe(document['id'])} {problem}")


def id_problem(document_id: Any) -> Any:
    if isinstance(document_id, str):
        length: cython.Py_ssize_t = len(document_id)
        if 4 * length > _ID_BYTES and (length > _ID_BYTES or len(utf8(document_id)) > _ID_BYTES):
            return f"is over the limit of {_ID_BYTES:,} bytes; use a hash of it"
        return None if length else "is empty; give each document a name"
    if isinstance(document_id, bool) or not isinstance(document_id, int):
        return f"is of type {type(document_id).__name__}; use a string or an integer"
    fits = LOWEST_INTEGER <= document_id <= HIGHEST_INTEGER
    return None if fits else "is beyond 64-bit integers; use it as a string"


def key_of(document_id: Any) -> bytes:
    """The key of an id to look for. One that no document could have matches none."""
    problem = id_problem(document_id)
    if problem is None:
        return id_key(document_id)
    if isinstance(document_id, bool) or not isinstance(document_id, (str, int)):
        raise UsageError(f"the id {describe(document_id)} {problem}")
    return id_key(str(document_id))


def require_id(document: Any) -> Any:
    if not isinstance(document, dict):
        raise DocumentError(
            f"a document must be a dict, not {describe(document)}; "
            'write it as {"id": ..., "text": ...}'
        )
    if "id" not in document:
        raise DocumentError(
            f"the document {describe(document)} has no 'id'; "
            "give it a string or an integer as its id"
        )
    document_id = document["id"]
    problem = id_problem(document_id)
    if problem is not None:
        raise DocumentError(f"the id {describe(document_id)} {problem}")
    return document_id


def require_text(document: Any, fields: dict, declared: cython.bint) -> list:
    """The value of each searchable field: a string, a list of strings, or None."""
    texts: list = []
    present: cython.bint = False
    for field in fields:
        text = cython.cast(dict, document).get(field)
        texts.append(text)
        if text is None:
            continue
        if not (isinstance(text, str) or (isinstance(text, list) and _all_strings(text))):
            raise refusal(
                document,
                f"has {describe(text)} in the searchable field {field!r}; "
                "it must hold a string or a list of strings",
            )
        present |= declared or field == "text"
    if not present:
        wanted = list(fields) if declared else ["text"]
        raise refusal(
            document,
            f"has no text under {' or '.join(map(repr, wanted))}; its keys are "
            f"{describe(list(document))}. Rename one, or create the store with fields=[...]",
        )
    return texts


def searchable_text(document: Any, fields: Any) -> str:
    """All of a valid document's searchable text, as a model should read it."""
    return "\n".join(filter(None, (field_text(document.get(field)) for field in fields)))


def field_text(value: Any) -> Any:
    return "\n".join(value) if isinstance(value, list) else value or ""


def sparse_weights(sparse: Any) -> dict:
    """A sparse vector with plain numbers as its weights. Raises `Unstorable`."""
    if not isinstance(sparse, dict):
        raise Unstorable(f"of type {type(sparse).__name__}; give a dict of token: weight")
    weights = {}
    for token, weight in sparse.items():
        is_number = hasattr(weight, "__float__") and not isinstance(weight, bool)
        if not (isinstance(token, str) and is_number and 0 <= weight <= _HIGHEST_SPARSE_WEIGHT):
            raise Unstorable(
                f"with the entry {describe(token)}: {describe(weight)}; tokens must be strings, "
                f"and weights numbers from 0 to {_HIGHEST_SPARSE_WEIGHT:g}"
            )
        weights[token] = weight if isinstance(weight, int) else float(weight)
    return weights


@cython.cfunc
def _all_strings(items: Any) -> cython.bint:
    return all(isinstance(item, str) for item in items)
