"""Records from CSV and TSV, as spreadsheets and people save them."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from bm25store.ingest.decoding import suffix_of
from bm25store.ingest.records.column_types import Column
from bm25store.ingest.records.source import Record, Source

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 50
_LONGEST_NAME = 100
_LONGEST_CELL = 64 << 20  # No document is larger.
_CODE_FENCE = re.compile(r"```\w*")  # Around a table that was copied from a chat or a README.
_TOTALS = {"total", "totals", "sum", "合计", "总计"}

Row = tuple[int, list[str]]  # The line where it begins, and its cells.


class _Layout(NamedTuple):
    delimiter: str
    header_line: int
    header: list[str]
    has_rows_above: bool


class TableSource(Source):
    """Read twice: a column holds numbers or text only once all its cells are known."""

    def __init__(
        self, path: str, encoding: str | None, note: Callable[[str], None], names: Collection[str]
    ) -> None:
        """`names` are the columns that the caller asked for: text, and a sign of the header."""
        super().__init__(path, encoding, note)
        self._names = {"id", "_id", "text", *(name.lower() for name in names)}
        self._is_tsv = suffix_of(path) != ".csv"

    def __iter__(self) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        layout = self._layout()
        if layout is None:
            return
        columns = self._columns(layout)
        # Databases write TSV with no quoting, so there a cell may begin with a bare quote.
        quoted = layout.delimiter != "\t" or self._has_sound_quotes(layout.delimiter)
        line, cells = 0, [""]
        for line, cells in self._body(layout, columns, quoted):
            for index, column in columns.items():
                column.see(cells[index], line)
        if cells[0].lower() in _TOTALS:
            self.note(f"line {line} looks like a row of totals, and is indexed like the others")
        for column in columns.values():
            if message := column.settle():
                self.note(message)
        for line, cells in self._body(layout, columns, quoted):
            self.line = line
            values = ((column.name, column.value(cells[at])) for at, column in columns.items())
            yield {name: value for name, value in values if value is not None}

    def _rows(self, delimiter: str, *, quoted: bool = True, strict: bool = True) -> Iterator[Row]:
        """The rows that are not empty. After a `csv.Error`, `line` is where its row begins."""
        lines_read = 0
        with self.lines(lambda: lines_read) as lines:
            reader = csv.reader(
                lines,
                delimiter=delimiter,
                quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
                skipinitialspace=True,
                strict=strict,
            )
            self.line = 1
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells) and not _CODE_FENCE.fullmatch("".join(cells[:2])):
                    yield lines_read + 1, cells
                lines_read = reader.line_num
                self.line = lines_read + 1

    def _has_sound_quotes(self, delimiter: str) -> bool:
        try:
            return all(self._rows(delimiter))
        except csv.Error:
            return False

    def _layout(self) -> _Layout | None:
        """The delimiter under which a header is found and most rows are as wide as it is."""
        choices = []
        for delimiter in "\t" + _DELIMITERS if self._is_tsv else _DELIMITERS:
            try:
                rows = list(itertools.islice(self._rows(delimiter, strict=False), _SAMPLE_ROWS))
            except csv.Error:
                continue  # Under the wrong delimiter, a quote can open a cell that never ends.
            if not rows:
                return None
            at = self._header_index([cells for _, cells in rows])
            line, header = rows[at]
            agreeing = sum(len(cells) == len(header) > 1 for _, cells in rows[at:])
            merit = self._has_name(header), agreeing, len(header)
            choices.append((merit, _Layout(delimiter, line, header, at > 0)))
        if not choices:
            raise self.error(f"a cell is over {_LONGEST_CELL >> 20} MB; look for an unclosed quote")
        return max(choices, key=lambda choice: choice[0])[1]

    def _has_name(self, cells: list[str]) -> bool:
        return any(cell.lower() in self._names for cell in cells)

    def _header_index(self, rows: list[list[str]]) -> int:
        """Skips titles and export details, which fill fewer cells than the table's rows."""
        filled = [sum(map(bool, cells)) for cells in rows]
        up_to_widest = range(filled.index(max(filled)) + 1)
        if named := [at for at in up_to_widest if self._has_name(rows[at])]:
            return max(named, key=filled.__getitem__)
        widths = Counter(count for count in filled if count > 1)
        usual = widths.most_common(1)[0][0] if widths else 1
        first_full = next(at for at, count in enumerate(filled) if count >= usual)
        # A header may leave its first cell empty, over the numbers of the rows.
        if first_full and not rows[first_full - 1][0] and filled[first_full - 1] == usual - 1:
            return first_full - 1
        return first_full

    def _columns(self, layout: _Layout) -> dict[int, Column]:
        self.line = layout.header_line
        names = [" ".join(cell.lower().split()) for cell in layout.header]
        is_data = names[0].isdigit() or max(map(len, names)) > _LONGEST_NAME
        if is_data and not self._has_name(names):
            raise self.error("this row holds data, not column names; add a header row above it")
        names[0] = names[0] or "column 1"
        for name, count in Counter(filter(None, names)).items():
            if count > 1:
                raise self.error(f"{count} columns are named {name!r}; give each its own name")
        if layout.has_rows_above:
            self.note(f"took line {self.line} as the header, and left out what is above it")
        return {
            at: Column(name, layout.delimiter, is_text=name in self._names or name == "title")
            for at, name in enumerate(names)
            if name
        }

    def _body(self, layout: _Layout, columns: Collection[int], quoted: bool) -> Iterator[Row]:
        width = len(layout.header)
        unnamed = [at for at in range(width) if at not in columns]
        try:
            for line, cells in self._rows(layout.delimiter, quoted=quoted):
                if line <= layout.header_line:
                    continue
                cells += [""] * (width - len(cells))
                for at in itertools.chain(unnamed, range(width, len(cells))):
                    if cells[at]:
                        raise self.error(
                            f"cell {at + 1}, {cells[at][:40]!r}, has no name in the header on line "
                            f"{layout.header_line}; name its column, or put quotes around a cell "
                            f"that holds {layout.delimiter!r}",
                            line,
                        )
                yield line, cells
        except csv.Error as error:
            raise self.error(
                f'a quote is out of place ({error}); close it, and write "" for one inside a cell'
            ) from None
