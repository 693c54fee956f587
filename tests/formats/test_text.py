import csv
import io

import numpy as np
import pytest

from hcluster_cli.io import arrow
from hcluster_cli.io.table.numbers import Notation, read_numbers, whole_numbers
from hcluster_cli.io.writing import table_bytes
from hcluster_cli.runtime.work import Work
from tests.formats.support import AWKWARD_IDS, texts


def written(names, columns, delimiter=",", threads=1):
    return b"".join(
        table_bytes(list(zip(names, columns, strict=True)), delimiter, Work(threads))
    ).decode()


def test_every_kind_of_column():
    columns = [
        np.array([1.0, np.nan, -np.inf, 100.05, np.inf]),
        np.ma.masked_equal([-1, 0, 3, 2**62, 0], 0),
        texts("é", 'a"', "", "x,y", "z"),
    ]
    assert written(["a", "b,", "c"], columns) == (
        'a,"b,",c\n1,-1,é\n,,"a"""\n-inf,3,\n100.05,4611686018427387904,"x,y"\ninf,,z\n'
    )


def test_no_rows_and_wholly_masked_columns():
    assert written(["a"], [np.empty(0)]) == "a\n"
    masked = [np.ma.masked_all(2, int), np.ma.masked_all(2, object)]
    assert written(["a", "b"], masked) == "a,b\n,\n,\n"


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
def test_text_reads_back(delimiter):
    text = written(["id", "n"], [texts(*AWKWARD_IDS), np.arange(len(AWKWARD_IDS))], delimiter)
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    assert rows[1:] == [[name, str(number)] for number, name in enumerate(AWKWARD_IDS)]


def test_any_float_reads_back_exactly_across_blocks():
    numbers = np.frombuffer(np.random.default_rng(0).bytes(8 * 150_000), np.float64)
    numbers = numbers[np.isfinite(numbers)]
    lines = written(["x"], [numbers], threads=2).split()[1:]
    assert list(map(float, lines)) == numbers.tolist()


def test_whole_numbers_are_read_only_as_they_are_written():
    numbers = np.random.default_rng(0).integers(0, 10 ** np.arange(1, 9), (500, 8)).ravel()
    assert whole_numbers(arrow.from_strings(list(map(str, numbers)))).tolist() == numbers.tolist()
    for odd in ("", "007", "00", "-1", "1.0", "1e3", " 1", "1:", "/", "9" * 19, "١"):
        assert whole_numbers(arrow.from_strings(["12", odd])) is None


def test_numbers_are_read_exactly():
    values = np.random.default_rng(0).normal(size=20_000) * 10.0 ** np.arange(-100, 100).repeat(100)
    cells = arrow.from_strings(list(map(repr, values.tolist())))
    assert read_numbers(cells, Notation()).tolist() == values.tolist()
