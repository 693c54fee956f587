"""JSON Lines: an object on each line, whose keys are the columns."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import json

from hcluster_cli.errors import DataError
from hcluster_cli.runtime.work import current_work

from .. import arrow
from ..source import Source, checked
from ..table.chunks import Chunk, Position, text_chunks
from ..table.grid import Table
from ..table.options import TableOptions
from .batches import BatchGrid, BatchTable, first_lengths, is_list

_STRING = rb'("(?:[^"\\\n]|\\.)*")'
_HUGE_WHOLE_NUMBER = rb'"\s*:\s*-?[0-9]{19,}\s*[,}]'


@dataclass(frozen=True, eq=False)
class JsonTable(BatchTable):
    """Its schema covers the keys and types of all lines."""

    options: TableOptions

    def chunks(self, start: Position | None = None, is_glance: bool = False) -> Iterator[Chunk]:
        return text_chunks(self.source, self.options, ",", start or self.start, is_glance)

    def grid(self, chunk: Chunk) -> BatchGrid:
        return BatchGrid(*self.parse(chunk), self.lengths)

    def parse(self, chunk: Chunk) -> tuple[pa.RecordBatch, np.ndarray]:
        """Return a chunk's rows and their lines. Keys that the schema lacks are added to it."""
        data = checked(chunk.data, self.source.name, chunk.start.line).removeprefix(codecs.BOM_UTF8)
        if b"NaN" in data:  # Python writes this for a missing value, though it is not JSON.
            data = re.sub(_STRING + rb"|NaN", lambda found: found[1] or b"null", data)
        texts = arrow.split(data, b"\n")
        filled = np.flatnonzero(arrow.matches(texts, r"\S"))
        lines = chunk.start.line + filled
        if not len(lines):
            empty = [pa.nulls(0, kind) for kind in self.schema.types]
            return pa.RecordBatch.from_arrays(empty, schema=self.schema), lines
        rows = self._read(data, len(lines))
        if isinstance(rows, str):
            own = data.split(b"\n")

            def fault(row: int) -> pa.RecordBatch | str:
                return self._read(b"\n".join(own[: filled[row] + 1]), row + 1)

            row = bisect_left(range(len(lines)), True, key=lambda at: isinstance(fault(at), str))
            raise _error(self.row_place(lines[row]), fault(row))
        if found := _has_huge_number(rows) and re.search(_HUGE_WHOLE_NUMBER, data):
            place = self.row_place(chunk.start.line + data.count(b"\n", 0, found.start()))
            raise DataError(f"{place}: a whole number that would lose digits. Write it in quotes.")
        return rows, lines

    def _read(self, data: bytes, count: int) -> pa.RecordBatch | str:
        """Return so many rows, or else what is wrong."""
        reading = json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        try:
            parsing = json.ParseOptions(explicit_schema=self.schema)
            rows = json.read_json(pa.BufferReader(data), reading, parsing).combine_chunks()
        except pa.ArrowException as error:
            return str(error)
        return rows.to_batches()[0] if len(rows) == count else "not one object"


def _has_huge_number(rows: pa.RecordBatch) -> bool:
    """Say if a column has a value beyond 64-bit integers, which Arrow has made a float."""
    floats = (own for own in rows.columns if own.type == pa.float64())
    return any((np.abs(arrow.to_numpy(own)) >= 2.0**63).any() for own in floats)


def _error(place: str, message: str) -> DataError:
    if change := re.search(r"Column\(/(.*?)(/\[\])*\) changed from (\w+) to (\w+)", message):
        return DataError(
            f"{place}, column {change[1]!r}: a JSON {change[4]} where other lines have a "
            f"{change[3]}. Give each key one type, and null for a missing value."
        )
    return DataError(
        f"{place}: this is not one JSON object, with each key once and finite numbers. Is the "
        "file damaged or cut short?"
    )


def open_json_lines(sources: list[Source], options: TableOptions) -> list[Table]:
    """Read files once for their common schema. A key or a fraction may first come on any line."""
    options, schema = replace(options, quote=""), pa.schema([])
    tables = [JsonTable(source, None, 0, Position(0, 1), schema, {}, options) for source in sources]
    for table in tables:
        schema = _widened(schema, table)
    if not schema.names:
        raise DataError(f"{sources[0].name} has no columns.")
    header = tuple(schema.names)
    tables = [replace(table, header=header, width=len(header), schema=schema) for table in tables]
    lengths: dict[int, int] = {}
    for table in tables:
        lengths = {at: lengths.get(at) or length for at, length in first_lengths(table).items()}
    return [replace(table, lengths=lengths) for table in tables]


def _widened(schema: pa.Schema, table: JsonTable) -> pa.Schema:
    """Return a schema that covers a file's rows too."""
    rows = 0
    for chunk, own, count in current_work().map(partial(_schema_of, table), table.chunks()):
        rows += count
        try:
            schema = pa.unify_schemas([schema, own], promote_options="permissive")
        except pa.ArrowException:
            replace(table, schema=schema).parse(chunk)  # This names the line.
            raise DataError(f"{table.source.name}: a key's values are of several types.") from None
    if rows == 1 and len(schema) > 1 and all(map(pa.types.is_nested, schema.types)):
        raise DataError(
            f"{table.source.name} looks like JSON with a key for each column. Save it as JSON "
            "Lines, with one object for each row."
        )
    return schema


def _schema_of(table: JsonTable, chunk: Chunk) -> tuple[Chunk, pa.Schema, int]:
    rows, _ = table.parse(chunk)
    fields = [field.with_type(_as_typed(field.type)) for field in rows.schema]
    return chunk, pa.schema(fields), len(rows)


def _as_typed(kind: pa.DataType) -> pa.DataType:
    """Undo Arrow's guess that strings which look like times are times."""
    if is_list(kind):
        return pa.list_(_as_typed(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_as_typed(field.type)) for field in kind])
    return pa.string() if pa.types.is_timestamp(kind) else kind
