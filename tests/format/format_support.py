"""The kept stores, and a way to watch upgrades."""

import lzma
from pathlib import Path

from format_fixture import DOCUMENTS, FIELDS, SETTINGS

READING = {"readonly": {"readonly": True}, "immutable": {"immutable": True}}
OPENINGS = {"writing": {}, **READING}


def kept_bytes(name="format-1"):
    return lzma.decompress(Path(__file__).with_name(f"{name}.bm25.xz").read_bytes())


def ids(store, *query, **options):
    return [hit.id for hit in store.search(*query, **options)]


def require_whole(store):
    assert list(store) == DOCUMENTS
    assert (store.fields, store.scorer) == (FIELDS, SETTINGS["scorer"])
    assert ids(store, "电脑") == ["pc"]
    assert ids(store, vector=[1, 0, 0, 0], k=1) == ["wall"]


class Upgrades(list):
    """As `progress=`, it notes the description of each."""

    def __call__(self, documents, total, desc):
        self.append(desc)
        return documents
