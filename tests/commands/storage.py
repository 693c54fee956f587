"""Saves one DataFrame in each kind of file, with other programs' writers."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import feather, parquet


def _arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


def _stream(frame, path):
    table = _arrow(frame)
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=97)


def _with_list(frame, path):
    numbers = frame.select_dtypes("number")
    table = _arrow(frame.drop(columns=numbers.columns))
    lists = pa.array(numbers.to_numpy().tolist(), pa.list_(pa.float64()))
    columns = dict(zip(table.column_names, table.columns, strict=True))
    parquet.write_table(pa.table({**columns, "v": lists}), path, row_group_size=150)


def _packed_parquet(frame, path):
    Path(path).write_bytes(gzip.compress(frame.to_parquet(index=False)))


def _array(order):
    def save(frame, path):
        with Path(path).open("wb") as file:
            np.save(file, np.asarray(frame.select_dtypes("number"), order=order))

    return save


def _text(**dialect):
    return lambda frame, path: frame.to_csv(path, index=False, **dialect)


def _workbook(frame, path):
    with Path(path).open("wb") as file:
        frame.to_excel(file, index=False, engine="openpyxl", startrow=2, startcol=1)


TEXT_WRITERS = {
    "csv": _text(),
    "tabs": _text(sep="\t", lineterminator="\r\n"),
    "semicolons": _text(sep=";", decimal=",", encoding="utf-8-sig"),
    "blanks": _text(sep=" ", na_rep="NA"),
    "quoted": _text(quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "gzip": _text(compression="gzip"),
    "xz": _text(sep="|", compression="xz"),
    "workbook": _workbook,
}
WRITERS = {
    **TEXT_WRITERS,
    "parquet": lambda frame, path: frame.to_parquet(path, index=False, row_group_size=111),
    "parquet.gz": _packed_parquet,
    "feather": lambda frame, path: feather.write_feather(_arrow(frame), path, chunksize=73),
    "stream": _stream,
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "lists": _with_list,
    "npy": _array("C"),
    "npy by columns": _array("F"),
}
WITHOUT_HEADER = ("npy", "npy by columns")
