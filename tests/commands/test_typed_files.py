"""Parquet, Arrow, NumPy, JSON Lines and workbooks, in and out."""

import json
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from hcluster_cli.io.source import open_source
from hcluster_cli.prepare.loading import load_table
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.reader import open_reader
from hcluster_cli.runtime.work import Work
from tests.commands.storage import WRITERS
from tests.formats.support import AWKWARD_IDS

FRAME = pd.DataFrame({"id": list("abcd"), "x": [0, 1, 10, 11.5], "y": [3, 4, 9, 9]})
READERS = {
    ".parquet": lambda path: parquet.read_table(path).to_pylist(),
    ".jsonl": lambda path: list(map(json.loads, Path(path).read_bytes().splitlines())),
    ".xlsx": lambda path: workbook_records(path),
}


def workbook_records(path):
    header, *rows = openpyxl.load_workbook(path).active.iter_rows()
    assert all(cell.data_type != "f" for row in rows for cell in row)
    return [
        {name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in rows
    ]


def save_lines(*records):
    Path("t").write_text("".join(json.dumps(record) + "\n" for record in records))


def test_a_lone_list_is_the_only_feature(hcluster):
    save_lines({"id": "a", "v": [0, 1, 1, 0], "year": 1}, {"id": "b", "v": [1, 0, 0, 1], "year": 9})
    assert hcluster("agnes t").heights == [2]
    assert hcluster("agnes t -c v,3 --metric manhattan").heights == [12]
    assert hcluster("agnes t -k 1 -f clusters").out.startswith(
        "cluster,size,height,medoid,v_1,v_2,"
    )


def test_several_lists_are_all_features(hcluster):
    save_lines({"u": [0, 0], "v": [0], "x": 0}, {"u": [1, 2], "v": [3], "x": 4})
    assert hcluster("agnes t --metric manhattan").heights == [10]


def test_a_key_may_come_late_and_text_stays_text(hcluster, small_blocks):
    save_lines(
        *[{"id": "2020-01-01", "x": 1}] * 2000, {"id": "2020-01-02T10:00:00", "x": 1.5, "y": 2}
    )
    run = hcluster("agnes t -k 2 --missing mean --append")
    assert run.out.endswith("2020-01-01,1,,1\n2020-01-02T10:00:00,1.5,2,2\n")


def test_typed_text_is_not_sniffed(hcluster):
    table = pa.table(
        {"zip": ["007", "100", "900"], "x": [Decimal("0.1"), Decimal("0.4"), Decimal(5)]}
    )
    parquet.write_table(table, "t")
    pd.DataFrame({"zip": ["007", "100", "900"], "x": [0.1, 0.4, 5]}).to_excel("t.xlsx", index=False)
    for name in ("t", "t.xlsx"):
        assert hcluster(f"agnes {name} -k 2").out == "id,cluster\n007,1\n100,1\n900,2\n"
        assert hcluster(f"agnes {name}").heights[0] == 0.4 - 0.1


def test_the_index_of_pandas_is_the_id(hcluster):
    FRAME.drop(columns="id").set_axis([7, 3, 90, 4]).to_parquet("t")
    assert hcluster("agnes t -k 2").out == "id,cluster\n7,1\n3,1\n90,2\n4,2\n"


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "u1", "i8", "?"])
@pytest.mark.parametrize(
    "job",
    [
        "agnes --linkage ward -k 3 -f clusters",
        "agnes --metric manhattan --scale zscore",
        "diana --metric canberra -k 2..4 -f scores",
        "birch -k 3 --refine",
        "cure -k 3 --sample 20 -f representatives",
    ],
)
def test_arrays_of_any_number_type(hcluster, dtype, job):
    values = np.random.default_rng(0).uniform(-0.9, 40, (40, 9)).clip(0).astype(dtype)
    values = np.random.default_rng(0).random((40, 9)) > 0.5 if dtype == "?" else values
    np.save("t.npy", values)
    np.savetxt("t.csv", values.astype(float), "%.17g", ",")
    assert hcluster(f"{job} t.npy -q") == hcluster(f"{job} t.csv -q --no-header")


def test_float32_is_held_as_it_is():
    values = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
    np.save("t.npy", values)
    parquet.write_table(pa.table({"v": list(values)}), "t.parquet")
    for name in ("t.npy", "t.parquet"):
        with open_source(name) as source:
            held = load_table(open_reader([source], Preparation(), Work()), Work())[0].rows.values
        assert (held.dtype, held.tolist()) == (np.float32, values.tolist())


def test_sheets(hcluster):
    with pd.ExcelWriter("t.xlsx") as workbook:
        FRAME[:2].to_excel(workbook, sheet_name="First", index=False)
        FRAME.to_excel(workbook, sheet_name="All", index=False)
    assert hcluster("agnes t.xlsx -k 2").labels == [1, 2]
    for sheet in ("All", "2"):
        assert hcluster(f"agnes t.xlsx -k 2 --sheet {sheet}").labels == [1, 1, 2, 2]
    assert hcluster("agnes t.xlsx --sheet none").refused(2, "'First', 'All'")
    assert hcluster("agnes iris.csv --sheet All").refused(2, "workbook")


@pytest.mark.parametrize(
    "kind", [own for own in WRITERS if own not in ("csv", "tabs", "semicolons", "blanks", "quoted")]
)
@pytest.mark.parametrize("command", ["agnes", "birch"])
def test_a_file_that_is_cut_off(hcluster, kind, command):
    WRITERS[kind](FRAME, "t")
    data = Path("t").read_bytes()
    for end in (len(data) // 2 + 3, len(data) - 8):
        Path("t").write_bytes(data[:end])
        assert hcluster(f"{command} t -k 2 -o out.csv").refused(1, "cut short")
        assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ([{"v": [1, 2]}, {"v": [1, 2, 3]}], ["line 2, column 'v'", "3 where the first has 2"]),
        ([{"v": [1, 2]}, {"v": []}], ["line 2, column 'v'"]),
        ([{"v": [1, 2]}, {"v": [1, None]}], ["line 2, column 'v'", "--missing"]),
        ([{"v": [1, 2]}, {"v": None}], ["line 2, column 'v'", "--missing"]),
        ([{"x": 1, "at": {"a": 1}}, {"x": 2, "at": {"a": 5}}], ["'at'", "nested", "--exclude"]),
        ([{"v": [[1], [2]]}], ["'v'", "nested"]),
        ([{"x": 1}, {"x": "two"}], ["line 2, column 'x'", "string"]),
        ([{"x": 1}, {"x": float("inf")}], ["line 2", "finite"]),
        ([{"x": 1}, {"x": float("nan")}], ["line 2, column 'x'", "--missing"]),
        ([{"id": 1, "x": 1}, {"id": 2**64 - 1, "x": 1}], ["line 2", "lose digits"]),
        ([{"x": 1}, [2]], ["line 2"]),
        ([{}], ["no columns"]),
    ],
)
def test_records_that_are_no_table(hcluster, records, words):
    save_lines(*records)
    assert hcluster("agnes t").refused(1, *words)


def test_what_is_left_out_may_be_anything(hcluster):
    save_lines({"x": 1, "at": {"a": 1}, "v": [1]}, {"x": 3, "at": {"a": 5}, "v": [1, 2]})
    assert hcluster("agnes t --exclude at,v").heights == hcluster("agnes t -c x").heights == [2]
    assert hcluster("agnes t -c x -k 1 --append").column("at") == ['{"a":1}', '{"a":5}']


@pytest.mark.parametrize(
    "array",
    [
        np.array([[{}, 1]], object),
        np.array([["a"]]),
        np.zeros((2, 2, 2)),
        np.zeros((0, 3)),
        np.zeros(2, complex),
        np.zeros(2, [("x", float)]),
        np.array(1.0),
    ],
)
def test_an_array_that_is_no_table_of_numbers(hcluster, array):
    np.save("t.npy", array)
    assert hcluster("agnes t.npy").refused(1, "not a table of numbers")


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("command", ["agnes", "birch", "agnes --leaf-order"])
def test_text_is_stored_as_text(hcluster, suffix, command):
    ids = ["007", "=1+1", "1e3", "http://a.b", "<r><b></r>"]
    rows = [f"{name},{at}.5,{at * at},0{at},{'' if at else 7}" for at, name in enumerate(ids)]
    Path("t.csv").write_text("\n".join(["id,x,n,zip,label", *rows]))
    assert hcluster(f"{command} t.csv -k 1 --exclude zip --append -o out{suffix}").code == 0
    records = sorted(READERS[suffix](f"out{suffix}"), key=lambda record: record["x"])
    assert [record["id"] for record in records] == ids
    assert records[2] == {"id": "1e3", "x": 2.5, "n": 4, "zip": "02", "label": None, "cluster": 1}
    assert isinstance(records[2]["n"], int)


@pytest.mark.parametrize("command", ["agnes", "birch"])
def test_types_are_kept_from_parquet_to_parquet(hcluster, command):
    table = pa.table(
        {
            "id": pa.array([5, 2**40, 7], pa.int64()),
            "v": pa.array([[0, 1], None, [9, 9]], pa.list_(pa.float32())),
            "day": [date(2020, 1, 1), None, date(2021, 2, 3)],
            "ok": [True, False, None],
        }
    )
    parquet.write_table(table, "t")
    job = f"{command} t -k 2 --missing drop -o out"
    assert hcluster(f"{job}.parquet --append").code == 0
    expected = table.append_column("cluster", pa.array([1, None, 2]))
    assert parquet.read_table("out.parquet").to_pylist() == expected.to_pylist()
    assert parquet.read_schema("out.parquet").types[:4] == parquet.read_schema("t").types
    assert hcluster(f"{job}.jsonl --append").code == 0
    assert [record["day"] for record in READERS[".jsonl"]("out.jsonl")] == [
        "2020-01-01",
        None,
        "2021-02-03",
    ]
    assert hcluster(f"{job}.parquet").code == 0
    assert parquet.read_table("out.parquet")["id"].to_pylist() == [5, 2**40, 7]


@pytest.mark.parametrize("suffix", [*READERS, ".jsonl.gz", ".parquet.zst"])
@pytest.mark.parametrize("rows", [1, 2, len(AWKWARD_IDS)])
def test_a_merge_table_in_any_file_can_be_cut(hcluster, suffix, rows):
    ids = [name for name in AWKWARD_IDS if suffix != ".xlsx" or "\r" not in name][-rows:]
    parquet.write_table(pa.table({"id": ids, "x": np.arange(len(ids)) ** 2.0}), "t")
    k = min(rows, 3)
    expected = hcluster(f"agnes t -k {k} -q --tree tree{suffix}")
    assert hcluster(f"cut tree{suffix} -k {k}") == expected
    assert expected.code == 0


@pytest.mark.parametrize("suffix", READERS)
def test_other_tables_and_the_same_bytes_each_time(hcluster, suffix):
    for name in ("one", "two"):
        assert (
            hcluster(f"agnes iris.csv -k 3 --linkage ward -f clusters -o {name}{suffix}").code == 0
        )
    assert Path(f"one{suffix}").read_bytes() == Path(f"two{suffix}").read_bytes()
    assert sum(record["size"] for record in READERS[suffix](f"one{suffix}")) == 150
    assert hcluster(f"agnes iris.csv -f newick -o tree{suffix}").refused(2, "not a table")


def test_workbooks_need_their_extra(hcluster, monkeypatch):
    FRAME.to_excel("t.xlsx")
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    assert hcluster("agnes t.xlsx").refused(1, "[excel]")
    assert hcluster("agnes iris.csv -o out.xlsx").refused(1, "[excel]")


@pytest.mark.parametrize("kind", ["csv", "semicolons", "parquet", "lists", "jsonl", "npy"])
def test_a_small_job_from_a_pipe_imports_no_pandas(kind):
    WRITERS[kind](FRAME, "t")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "hcluster_cli",
        "agnes",
        "-k",
        "2",
        "--append",
    ]
    run = subprocess.run(command, input=Path("t").read_bytes(), capture_output=True, check=True)
    assert len(run.stdout.splitlines()) == 5
    assert b" pandas\n" not in run.stderr


@pytest.mark.parametrize("index", [[5, 900, 200, 1], range(101, 109, 2)])
def test_a_named_index_is_the_id(hcluster, index):
    FRAME.drop(columns="id").set_axis(pd.Index(index, name="patient")).to_parquet("t")
    for command in ("agnes", "birch"):
        run = hcluster(f"{command} t -k 2")
        assert (run.column("id", int), run.labels) == (list(index), [1, 1, 2, 2])


def test_levels_of_an_index_and_periods_are_no_features(hcluster):
    frame = FRAME.assign(
        month=pd.period_range("2020-01", periods=4, freq="12M"), n=[1, 900, 1, 900]
    )
    frame.set_index(["n", "y"]).to_parquet("t")
    assert hcluster("agnes t").heights == [1, 1.5, 9]
    assert hcluster("agnes t -k 2 --append").column("month")[:2] == ["2020-01", "2021-01"]


def test_a_square_whose_labels_are_numbers(hcluster):
    pd.DataFrame([[0, 2, 6], [2, 0, 8], [6, 8, 0]], [10, 20, 35], ["10", "20", "35"]).to_parquet(
        "t"
    )
    assert hcluster("agnes t --distances -k 2").out == "id,cluster\n10,1\n20,1\n35,2\n"


@pytest.mark.parametrize("kind", ["parquet", "feather", "stream", "npy"])
def test_files_that_were_joined(hcluster, kind):
    WRITERS[kind](FRAME, "t")
    Path("t").write_bytes(Path("t").read_bytes() * 3)
    assert hcluster("agnes t").refused(1)


def test_json_lines_in_several_files_share_their_keys(hcluster):
    Path("one").write_text('{"id":"a","x":1,"note":"n"}\n{"id":"b","x":2}\n')
    Path("two").write_text('{"x":9.5,"id":"c"}\n')
    assert hcluster("agnes one two").heights == [1, 7.5]
    assert hcluster("agnes", '{"x":[1,2,3],"y":[4,5,6]}').refused(1, "JSON Lines")


@pytest.mark.parametrize(
    ("cell", "words"), [("#DIV/0!", ["row 2, column 'y'", "#DIV/0!"]), ("=B2*2", ["C2", "formula"])]
)
def test_a_workbook_cell_without_a_number_is_not_missing(hcluster, cell, words):
    workbook = openpyxl.Workbook()
    for row in (["id", "x", "y"], ["a", 1, cell], ["b", 2, cell]):
        workbook.active.append(row)
    workbook.save("t.xlsx")
    assert hcluster("agnes t.xlsx --missing mean").refused(1, *words)


def test_further_spellings_and_kinds_of_list(hcluster):
    lists = pa.array([[0, 0], [3, 4], [float("inf"), 1]], pa.list_view(pa.float64()))
    with pa.ipc.new_file("t", pa.schema({"v": lists.type})) as writer:
        writer.write_table(pa.table({"v": lists}))
    assert hcluster("agnes t --na inf --missing drop").heights == [5]


def test_parquet_from_files_of_which_the_first_has_no_rows(hcluster):
    FRAME[:0].to_csv("none.csv", index=False)
    FRAME.to_csv("all.csv", index=False)
    assert hcluster("agnes none.csv all.csv -k 2 --append -o out.parquet").code == 0
    assert parquet.read_table("out.parquet")["cluster"].to_pylist() == [1, 1, 2, 2]
