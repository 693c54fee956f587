"""A table in any dialect reads back the same, whole or in blocks."""

import copy
import csv
import gzip
import io
import pickle
import random

import numpy as np
import pytest

from hcluster_cli.errors import DataError
from hcluster_cli.io.text import delimited_bytes
from hcluster_cli.prepare.files import open_batches

ID_PARTS = ["a", "007", "NA", "é", "名", ",", ";", "\t", '"', "'", " x", "\n", "\r\n", "#", "1e3"]


def random_table(rng):
    rows, columns = rng.randint(2, 60), rng.randint(1, 5)
    ids = ["r" + "".join(rng.choices(ID_PARTS, k=rng.randint(0, 3))) + str(i) for i in range(rows)]
    values = [[rng.gauss(0, 1) * 10 ** rng.randint(-9, 9) for _ in range(columns)] for _ in ids]
    return ids, values


def write(rng, ids, values):
    delimiter = rng.choice(",;\t ")
    decimal = rng.choice(".,")
    ending = rng.choice(["\n", "\r\n", "\r"])
    pad = "" if delimiter == "\t" else rng.choice(["", " "])
    quote_all = rng.random() < 0.3

    def line(cells):
        special = {delimiter, *'"\r\n\t'}
        quoted = [
            '"' + cell.replace('"', '""') + '"' if quote_all or special & set(cell) else cell
            for cell in cells
        ]
        return (pad + delimiter + pad).join(quoted) + ending * rng.choice([1, 1, 1, 2])

    names = [f"v{column}" for column in range(len(values[0]))]
    text = rng.choice(["", "\ufeff"]) + rng.choice(["", "# a comment" + ending])
    text += line(["id", *names])
    for row_id, row in zip(ids, values, strict=True):
        text += line([row_id, *(repr(value).replace(".", decimal) for value in row)])
    return rng.choice([bytes, gzip.compress])(text.encode())


@pytest.mark.parametrize("seed", range(150))
def test_any_dialect(read, stream, small_chunks, seed):
    rng = random.Random(seed)
    ids, values = random_table(rng)
    data = write(rng, ids, values)
    table, blocks = read(data), stream(data)
    assert (table.ids.tolist(), table.points.tolist()) == (ids, values)
    assert [row_id for block in blocks for row_id in block.ids] == ids
    assert np.concatenate([block.points for block in blocks]).tolist() == values
    assert blocks[-1].place(len(blocks[-1].ids) - 1) == table.place(len(ids) - 1)
    grids = [grid for block in blocks for _, grid in block.grids()]
    typed = b"".join(delimited_bytes(grid.written(","), ",") for grid in grids).decode()
    assert [row[0] for row in csv.reader(io.StringIO(typed, newline=""))] == ids


def test_row_numbers_run_on_over_files_and_pickling(opened, small_chunks):
    text = ("x,y\n" + "".join(f"{i % 7},{i % 5}\n\n" for i in range(100))).encode()
    reader, work = opened(text, gzip.compress(text), text)
    tasks = []

    def elsewhere(function, given):
        for task in given:
            tasks.append(task)
            yield pickle.loads(pickle.dumps(function))(task)

    sources = [table.source for table in reader.tables]
    blocks = list(open_batches(reader, work).on_workers(elsewhere, sources).map(copy.copy))
    assert len(tasks) > 2
    assert np.concatenate([block.ids for block in blocks]).tolist() == list(range(1, 301))
    assert all(block.first + 1 == block.ids[0] for block in blocks)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_bad_cell_in_the_last_block_names_its_line(read, stream, small_chunks, ending):
    text = ("x,y\n" + "1,2.5\n" * 500 + "1,oops\n").replace("\n", ending)
    for reader in (read, stream):
        with pytest.raises(DataError, match=r"t1\.csv, line 502, column 'y': 'oops'"):
            reader(text)


def test_a_wide_table(read):
    values = np.random.default_rng(3).normal(size=(6, 5000))
    text = "\n".join(",".join(map(repr, row)) for row in values.tolist())
    np.testing.assert_array_equal(read(text).points, values)
