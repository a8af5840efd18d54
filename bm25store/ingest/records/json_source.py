"""Records from JSON: an object a line, an array of objects, or indented objects in a row."""

import json
import re
from collections.abc import Iterator

from bm25store.errors import DocumentError
from bm25store.ingest.records.source import Record, Source
from bm25store.ingest.typed_json import DECODER

_SPACE = re.compile(r"\s*")


class JsonSource(Source):
    def __iter__(self) -> Iterator[Record]:
        parse = DECODER.raw_decode
        is_first = True
        with self.lines(lambda: self.line) as lines:
            for self.line, line in enumerate(lines, 1):
                text = line.strip()
                if not text:
                    continue
                if is_first and (text[0] == "[" or text[-1] in "{["):
                    yield from self._spread_over_lines(line, lines)
                    return
                is_first = False
                try:
                    record, end = parse(text)
                    if end != len(text):
                        raise json.JSONDecodeError("more follows the object", text, end)
                except (ValueError, RecursionError) as error:
                    raise self._not_json(error, self.line) from None
                if type(record) is not dict:
                    raise self._not_object(record)
                yield record

    def _spread_over_lines(self, first: str, rest: Iterator[str]) -> Iterator[Record]:
        first_line, lines = self.line, [first]
        for self.line, line in enumerate(rest, first_line + 1):
            lines.append(line)
        text = "".join(lines)
        del lines
        self.line, counted = first_line, 0
        values = _values(text)
        while True:
            try:
                start, record = next(values)
            except StopIteration:
                return
            except (ValueError, RecursionError) as error:
                raise self._not_json(error, first_line) from None
            self.line += text.count("\n", counted, start)
            counted = start
            if type(record) is not dict:
                raise self._not_object(record)
            yield record

    def _not_json(self, error: Exception, first_line: int) -> DocumentError:
        if not isinstance(error, json.JSONDecodeError):
            return self.error(f"this JSON is beyond what can be read ({error})")
        near = error.doc[max(0, error.pos - 20) : error.pos + 20]
        return self.error(
            f"not JSON ({error.msg.removesuffix(' at')}, near {near!r}); "
            "write one object a line, or one array of objects",
            first_line + error.lineno - 1,
        )

    def _not_object(self, value: object) -> DocumentError:
        example = '{"id": "1", "text": "..."}'
        return self.error(f"{value!r:.40} is not a record; write an object, such as {example}")


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Each value in the text, or in its arrays, with its offset."""

    def after_space(offset: int) -> int:
        space = _SPACE.match(text, offset)
        return space.end() if space else offset

    offset, in_array = after_space(0), False
    while in_array or offset < len(text):
        if text.startswith("]" if in_array else "[", offset):
            offset, in_array = after_space(offset + 1), not in_array
            continue
        value, end = DECODER.raw_decode(text, offset)
        yield offset, value
        offset = after_space(end)
        if in_array and text.startswith(",", offset):
            offset = after_space(offset + 1)
        elif in_array and not text.startswith("]", offset):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, offset)
