"""Deciding whether a table's column holds numbers, and how they are written."""

import math
import re
import unicodedata

# Longer runs of digits are account numbers and the like, which a float would round.
_MOST_DIGITS = 15
# A leading zero or plus marks a postcode or a telephone number, so the whole column is text.
_CODE = re.compile(rf"[0+][0-9]+|[0-9]{{{_MOST_DIGITS + 4},}}")

# What a user may expect to filter by range, and how to save it so that they can.
_LOOKALIKES = {
    re.compile(r"-?[$€£¥￥] ?-?\d[\d.,]*|-?\d[\d.,]* ?(?:[%$€£¥元]|[A-Za-z]{1,3})"): (
        "numbers, move the unit to the header"
    ),
    re.compile(r"\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d{4}|\d{4}[/.年]\d\d?[/.月]\d\d?日?"): (
        "dates, write them as 2024-01-31"
    ),
}
_CELLS_JUDGED_AS_LOOKALIKES = 20


class _Notation:
    def __init__(self, decimal: str, thousands: str) -> None:
        whole = rf"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+"
        fraction = rf"[{decimal}][0-9]+"
        self._pattern = re.compile(
            rf"-?(?:(?:{whole})(?:{fraction})?|{fraction})(?:[eE][-+]?[0-9]+)?"
        )
        self._plain = str.maketrans(decimal, ".", thousands + " '")

    def read(self, cell: str) -> int | float | None:
        if len(cell) > 2 * _MOST_DIGITS:
            return None
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
        if not self._pattern.fullmatch(cell):
            return None
        plain = cell.translate(self._plain)
        if plain.lstrip("-").isdigit():
            return int(plain) if abs(int(plain)) < 2**63 else None
        number = float(plain)
        if number.is_integer() and abs(number) < 10**_MOST_DIGITS:
            return int(number)
        return number if math.isfinite(number) else None


_POINT = _Notation(decimal=".", thousands=",")
_COMMA = _Notation(decimal=",", thousands=".")


class Column:
    """Sees all of a column's cells, then `settle`s, and then gives each cell's value."""

    def __init__(self, name: str, delimiter: str, *, is_text: bool) -> None:
        self.name = name
        self._is_text = is_text
        self._delimiter = delimiter
        # Where numbers have a decimal comma, spreadsheets do not separate cells with commas.
        self._notations = [_POINT] if delimiter == "," else [_POINT, _COMMA]
        self._cells = 0
        self._first_cells: list[str] = []
        self._numbers = dict.fromkeys(self._notations, 0)
        self._first_misfit: dict[_Notation, str] = {}
        self._first_ambiguous = ""
        self._notation: _Notation | None = None

    def see(self, cell: str, line: int) -> None:
        if self._is_text or not cell:
            return
        if _CODE.fullmatch(cell):
            self._is_text = True
            return
        self._cells += 1
        if self._cells <= _CELLS_JUDGED_AS_LOOKALIKES:
            self._first_cells.append(cell[: 2 * _MOST_DIGITS])
        values = [notation.read(cell) for notation in self._notations]
        for notation, value in zip(self._notations, values, strict=True):
            if value is not None:
                self._numbers[notation] += 1
            elif notation not in self._first_misfit:
                self._first_misfit[notation] = f"{cell[:40]!r} on line {line}"
        if not self._first_ambiguous and None not in values and values[0] != values[-1]:
            self._first_ambiguous = f"{cell!r} on line {line}"

    def settle(self) -> str | None:
        """Chooses between numbers and text, and returns what a user should know of the choice."""
        best = max(self._notations, key=self._numbers.__getitem__)
        if self._is_text or not self._cells:
            return None
        if 2 * self._numbers[best] <= self._cells:
            return self._lookalike()
        is_tie = len(set(self._numbers.values())) == 1
        if is_tie and self._first_ambiguous and self._delimiter == ";":
            return (
                f"column {self.name!r} is kept as text: {self._first_ambiguous} could hold a "
                "decimal mark or a thousands mark; save it with commas between the cells"
            )
        self._notation = best
        if best in self._first_misfit:
            return (
                f"column {self.name!r} holds numbers, but {self._first_misfit[best]} is none; "
                f"such cells ({self._cells - self._numbers[best]:,}) are kept as text"
            )
        return None

    def _lookalike(self) -> str | None:
        for pattern, remedy in _LOOKALIKES.items():
            if all(map(pattern.fullmatch, self._first_cells)):
                return (
                    f"column {self.name!r} is kept as text, such as {self._first_cells[0]!r}; "
                    f"to filter and sort it as {remedy}"
                )
        return None

    def value(self, cell: str) -> str | int | float | None:
        if self._notation is None:
            return cell
        number = self._notation.read(cell)
        return (cell or None) if number is None else number
