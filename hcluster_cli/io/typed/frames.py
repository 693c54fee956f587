"""What pandas stores of a DataFrame in a schema's metadata and not in its columns."""

import json
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .. import arrow


class FrameNotes(NamedTuple):
    """Columns are by position, with that of a `counted` index after all the stored ones."""

    index_columns: tuple[int, ...] = ()
    counted: tuple[str, int, int] | None = None
    """The name, start and step of a named index that is a range."""
    periods: tuple[tuple[int, str], ...] = ()
    """The columns of periods, which are stored as counts since 1970, with their frequencies."""

    def schema(self, stored: pa.Schema) -> pa.Schema:
        """Return the schema of the `restored` batches."""
        fields = list(stored)
        for column, _ in self.periods:
            fields[column] = pa.field(fields[column].name, arrow.TEXT)
        return pa.schema(fields + ([pa.field(self.counted[0], pa.int64())] if self.counted else []))

    def restored(self, batch: pa.RecordBatch, first_row: int) -> pa.RecordBatch:
        """Return stored rows with their index, and with periods as text. Rows count from 0."""
        for column, frequency in self.periods:
            import pandas as pd

            stored = batch.column(column)
            counts = getattr(stored, "storage", stored).to_pylist()
            texts = [
                "" if own is None else str(pd.Period(ordinal=own, freq=frequency)) for own in counts
            ]
            batch = batch.set_column(column, batch.schema.names[column], arrow.from_strings(texts))
        if self.counted:
            name, start, step = self.counted
            rows = np.arange(first_row, first_row + len(batch))
            batch = batch.append_column(name, arrow.from_numpy(start + step * rows))
        return batch


def frame_notes(schema: pa.Schema) -> FrameNotes:
    """Read the notes, of which there are none unless pandas wrote the file."""
    notes, names = json.loads((schema.metadata or {}).get(b"pandas", b"{}")), schema.names
    index, counted = [], None
    for level in notes.get("index_columns", ()):
        if level in names:
            index.append(names.index(level))
        elif isinstance(level, dict) and level["name"] is not None and level["name"] not in names:
            index.append(len(names))
            counted = str(level["name"]), level["start"], level["step"]
    periods = [
        (names.index(own["field_name"]), own["numpy_type"].removeprefix("period[")[:-1])
        for own in notes.get("columns", ())
        if str(own.get("numpy_type")).startswith("period[") and own.get("field_name") in names
    ]
    return FrameNotes(tuple(index), counted, tuple(periods))
