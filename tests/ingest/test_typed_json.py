import json
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bm25store.ingest.typed_json import dumps, loads

TAGS = ["$bytes", "$date", "$datetime", "$dict", "$float", "$string"]
strings = st.text(st.characters(exclude_categories=()) | st.sampled_from("\ud83d\ude00\x9b\u2028"))
zones = st.sampled_from([None, UTC, timezone(timedelta(hours=5, minutes=30))])
scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | strings
    | st.binary()
    | st.dates()
    | st.datetimes(timezones=zones).map(lambda moment: moment.replace(fold=0))
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(TAGS) | strings, inner),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(values)
@example({"$date": "2024-03-01"})
@example({"$dict": [["a", 1]]})
@example({"\ud83d\ude00": "\ud83d\ude00", "\U0001f600": -0.0})
def test_every_value_comes_back_through_strict_printable_json(value):
    line = dumps(value)
    assert repr(loads(line.encode().decode())) == repr(value)
    json.loads(line, parse_constant=pytest.fail)
    assert len(line.splitlines()) == 1
    assert not any(ord(character) < 0x20 or 0x7F <= ord(character) < 0xA0 for character in line)


def test_the_tags_are_as_documented():
    assert dumps(
        [b"\0\1", date(2024, 3, 1), datetime(2024, 3, 1, 9, 30), float("nan"), "长城"]
    ) == (
        '[{"$bytes": "AAE="}, {"$date": "2024-03-01"}, {"$datetime": "2024-03-01T09:30:00"}, '
        '{"$float": "nan"}, "长城"]'
    )


@pytest.mark.parametrize(
    "value",
    [
        {"$date": 1709251200},
        {"$date": "2024-03-01T09:30:00Z"},
        {"$bytes": "not base64"},
        {"$float": 10**400},
        {"$float": "1.5"},
        {"$dict": [[1, 2]]},
        {"$dict": {"a": 1}},
    ],
)
def test_another_programs_dollar_keys_stay_objects(value):
    assert loads(json.dumps(value)) == value
