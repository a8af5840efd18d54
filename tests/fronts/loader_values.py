"""What loaders put into metadata, each with what a store gives back for it."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction
from ipaddress import ip_address
from pathlib import PurePosixPath
from types import MappingProxyType
from uuid import UUID

import numpy as np
from pydantic import AnyUrl, BaseModel


class Colour(Enum):
    RED = "red"


class Level(IntEnum):
    HIGH = 3


@dataclass
class Box:
    corner: tuple


class Author(BaseModel):
    born: date


SINGLE = [
    (np.int64(7), 7),
    (np.uint64(2**64 - 1), 2**64 - 1),
    (np.float32(0.1), 0.10000000149011612),
    (np.longdouble(1.5), 1.5),
    (np.bool_(True), True),
    (np.str_("north"), "north"),
    (np.array(4), 4),
    (np.datetime64("2024-03-01"), date(2024, 3, 1)),
    (np.datetime64("2024-03-01T09:30:00.000005000"), datetime(2024, 3, 1, 9, 30, 0, 5)),
    (np.datetime64("NaT", "ns"), None),
    (np.timedelta64(1_500_000_000, "ns"), 1.5),
    (UUID(int=10), "00000000-0000-0000-0000-00000000000a"),
    (Decimal("19.99"), 19.99),
    (Decimal(2**60 + 1), 2**60 + 1),
    (Fraction(1, 4), 0.25),
    (Colour.RED, "red"),
    (Level.HIGH, 3),
    (time(9, 30), "09:30:00"),
    (timedelta(minutes=2), 120.0),
    (PurePosixPath("a/b"), "a/b"),
    (bytearray(b"raw"), b"raw"),
    (ip_address("192.0.2.1"), "192.0.2.1"),
    (AnyUrl("https://example.org/a"), "https://example.org/a"),
]
SEVERAL = [
    ((1, UUID(int=0)), [1, "00000000-0000-0000-0000-000000000000"]),
    (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
    (np.array(["2024-03-01"], "datetime64[ns]"), [datetime(2024, 3, 1)]),
    ({10, 9, 100}, [9, 10, 100]),
    (frozenset({"a", 1}), ["a", 1]),
    ({1: "one", Colour.RED: np.int8(2), None: 3}, {"1": "one", "red": 2, "None": 3}),
    (MappingProxyType({"a": Decimal(1)}), {"a": 1}),
    (Box((np.float32(1), 2)), {"corner": [1.0, 2]}),
    (Author(born=date(1990, 1, 2)), {"born": date(1990, 1, 2)}),
]
