"""JSON Lines: an object on each line, whose keys are the columns."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from pyarrow import json

from hcluster_cli.errors import DataError
from hcluster_cli.runtime.work import current_work

from .. import arrow
from ..source import Source, checked
from ..table.chunks import Chunk, Position, text_chunks
from ..table.options import TableOptions
from .batches import BatchGrid, BatchTable, first_lengths, is_list


@dataclass(frozen=True)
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
        lines = chunk.start.line + np.flatnonzero(arrow.matches(arrow.split(data, b"\n"), r"\S"))
        if not len(lines):
            return pa.RecordBatch.from_arrays(
                [pa.nulls(0, kind) for kind in self.schema.types], schema=self.schema
            ), lines
        reading = json.ReadOptions(use_threads=False, block_size=len(data))
        try:
            rows = json.read_json(
                pa.BufferReader(data), reading, json.ParseOptions(explicit_schema=self.schema)
            )
        except pa.ArrowException as error:
            raise self._error(str(error), lines) from None
        if len(rows) != len(lines):
            raise DataError(f"{self.source.name} is JSON, but not one object on each line.")
        return rows.combine_chunks().to_batches()[0], lines

    def _error(self, message: str, lines: np.ndarray) -> DataError:
        row = re.search(r"\.? in row (\d+)", message)
        place = self.row_place(lines[min(int(row[1]), len(lines) - 1)]) if row else self.source.name
        if change := re.search(r"Column\(/(.*?)(/\[\])*\) changed from (\w+) to (\w+)", message):
            return DataError(
                f"{place}, column {change[1]!r}: a JSON {change[4]} where other lines have a "
                f"{change[3]}. Give each key one type, and null for a missing value."
            )
        cause = message[: row.start() if row else 200].removeprefix("JSON parse error: ")
        return DataError(f"{place}: this is damaged, cut short or not JSON Lines ({cause}).")


def open_json_lines(source: Source, options: TableOptions) -> JsonTable:
    """Read the file once for its schema, since a key or a fraction may first come on any line."""
    options = replace(options, quote="")
    table = JsonTable(source, None, 0, Position(0, 1), 0, pa.schema([]), {}, options)
    schema = table.schema
    for chunk, own in current_work().map(
        lambda chunk: (chunk, _schema_of(table, chunk)), table.chunks()
    ):
        try:
            schema = pa.unify_schemas([schema, own], promote_options="permissive")
        except pa.ArrowException:
            replace(table, schema=schema).parse(chunk)  # This names the line.
            raise DataError(f"{source.name}: a key's values are of several types.") from None
    if not schema.names:
        raise DataError(f"{source.name} has no columns.")
    table = replace(table, header=tuple(schema.names), width=len(schema), schema=schema)
    return replace(table, lengths=first_lengths(schema, map(table.grid, table.chunks())))


def _schema_of(table: JsonTable, chunk: Chunk) -> pa.Schema:
    return pa.schema(
        [field.with_type(_as_typed(field.type)) for field in table.parse(chunk)[0].schema]
    )


def _as_typed(kind: pa.DataType) -> pa.DataType:
    """Undo Arrow's guess that strings which look like times are times."""
    if is_list(kind):
        return pa.list_(_as_typed(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_as_typed(field.type)) for field in kind])
    return pa.string() if pa.types.is_timestamp(kind) else kind
