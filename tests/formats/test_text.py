import csv
import io

import numpy as np
import pytest

from hcluster_cli.io.plain_numbers import counting_numbers, json_numbers
from hcluster_cli.io.text import join_cells, table_bytes, text_cells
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


def test_counting_numbers_are_read_only_as_they_are_written():
    numbers = np.random.default_rng(0).integers(0, 10 ** np.arange(1, 9), (500, 8)).ravel()
    assert counting_numbers(text_cells(list(map(str, numbers)))).tolist() == numbers.tolist()
    for odd in ("", "007", "00", "-1", "1.0", "1e3", " 1", "1:", "/", "123456789", "١"):
        assert counting_numbers(text_cells(["12", odd])) is None


def test_json_numbers_are_exact_and_nothing_else_passes():
    values = np.random.default_rng(0).normal(size=20_000) * 10.0 ** np.arange(-100, 100).repeat(100)
    assert json_numbers(",".join(map(repr, values.tolist())).encode()).tolist() == values.tolist()
    for odd in (b"true", b"false", b"null", b'"2"', b"[2]", b"{}", b"", b"1e999", b"NaN"):
        assert json_numbers(b"1,%b,3" % odd) is None


def test_a_last_empty_cell_is_no_json_number_wherever_the_list_is_parted():
    assert all(json_numbers(b"1.5," * count) is None for count in range(16_380, 16_390))


def test_one_long_cell_among_many_short_ones():
    texts = ["a"] * 5000 + ["b" * 100_000] + ["c"] * 5000
    assert join_cells([text_cells(texts)], [b"\n"]).decode().split() == texts
