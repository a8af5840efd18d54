import subprocess
import sys
from datetime import UTC, datetime

import pytest
from fronts.loader_values import SEVERAL, SINGLE

from bm25store.errors import DocumentError
from bm25store.integrations.records import to_record
from bm25store.integrations.storable import storable


@pytest.mark.parametrize(("given", "kept"), SINGLE + SEVERAL, ids=repr)
def test_a_value_takes_its_plain_form(given, kept):
    assert repr(storable(given)) == repr(kept)


def test_a_row_of_pandas_is_stored(store):
    pandas = pytest.importorskip("pandas")
    row = {
        "at": pandas.Timestamp("2024-03-01T09:30Z"),
        "took": pandas.Timedelta("90s"),
        "month": pandas.Period("2024-03"),
        "gaps": [pandas.NA, pandas.NaT],
        "column": pandas.Series(["2024-03-01", None], dtype="datetime64[ns]"),
    }
    store.add(to_record(store, "a", "x", row))
    [found] = store.documents(storable({"at": row["at"], "month": row["month"]}))
    assert [found[key] for key in row] == [
        datetime(2024, 3, 1, 9, 30, tzinfo=UTC),
        90,
        "2024-03",
        [None, None],
        [datetime(2024, 3, 1), None],
    ]


def test_what_would_lose_its_meaning_is_refused(store):
    endless = []
    endless += [endless, endless]
    for value, said in [
        (object(), "'k' holds a value of type object"),
        (len, "'k' holds a value of type builtin"),
        (2**64, "64-bit"),
        (endless, "nested"),
        ({1: "a", "1": "b"}, "the same as strings"),
    ]:
        with pytest.raises(DocumentError, match=said):
            store.add(to_record(store, "a", "x", {"k": value}))


def test_numpy_is_not_imported():
    script = """
import sys, uuid
from bm25store.integrations.storable import storable
storable({1: {uuid.uuid4()}})
sys.exit("numpy" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
