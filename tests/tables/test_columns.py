import numpy as np
import pytest

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.text import delimited_bytes

TABLE = "kind,town,x,y,sample_id,cluster\nu,p,1,2,70,1\nu,q,3,4,80,2\n"


def typed_text(table, delimiter):
    blocks = (delimited_bytes(grid.written(delimiter), delimiter) for _, grid in table.grids())
    return table.column_names, b"".join(blocks).decode()


@pytest.mark.parametrize(
    "name", ["id", "ID", "name", "No", "index", "CustomerID", "sample_id", "Unnamed: 0", ""]
)
def test_ids_stay_text(read, name):
    table = read(f"{name},x\n007,1\n7,2\n1e3,4\nNA,8\n")
    assert table.ids.tolist() == ["007", "7", "1e3", "NA"]
    assert table.feature_names == ["x"]


def test_names_that_only_resemble_ids(read):
    assert read("humid,NO,lipid\n1,0.5,2\n2,0.7,3\n").feature_names == ["humid", "NO", "lipid"]


@pytest.mark.parametrize(
    ("options", "ids", "features"),
    [
        ({}, ["70", "80"], ["x", "y"]),
        ({"id": "town"}, ["p", "q"], ["x", "y"]),
        ({"id": "3"}, ["1", "3"], ["y"]),
        ({"columns": ("y,3", "cluster")}, ["70", "80"], ["y", "x", "cluster"]),
        ({"columns": ("3-5",)}, ["p", "q"], ["x", "y", "sample_id"]),
        ({"exclude": ("x",)}, ["70", "80"], ["y"]),
        ({"metric": "gower"}, ["70", "80"], ["kind", "town", "x", "y"]),
    ],
)
def test_choice_of_columns(read, options, ids, features):
    table = read(TABLE, **options)
    assert (table.ids.tolist(), table.feature_names) == (ids, features)


def test_values_follow_the_order_of_the_option(read):
    assert read(TABLE, columns=("y,cluster,x",)).points.tolist() == [[2, 1, 1], [4, 2, 3]]


def test_columns_left_out_have_reasons(read):
    assert read(TABLE).left_out == {"kind": "text", "town": "text", "cluster": "an answer"}


def test_bad_choices(read):
    with pytest.raises(UsageError, match=r"no such column.*'town'"):
        read(TABLE, columns=("z",))
    with pytest.raises(UsageError, match="never a feature"):
        read(TABLE, id="x", columns=("x",))
    with pytest.raises(DataError, match="gower"):
        read(TABLE, columns=("kind,x",))


def test_rows_are_numbered_when_a_text_column_repeats_late(read, small_chunks):
    table = read("town,x\n" + "".join(f"t{i % 99},{i * i}\n" for i in range(100)))
    assert table.ids.tolist() == list(range(1, 101))


def test_a_column_that_fills_up_late_is_a_feature(read, small_chunks):
    table = read("x,y\n" + "1,\n" * 400 + "2,5\n", missing="mean")
    assert table.points[[0, -1]].tolist() == [[1, 5], [2, 5]]


def test_categories_are_numbered_alphabetically(read):
    table = read(
        "x,c\n1,u\n2,None\n3,NA\n4,u\n", metric="gower", missing="pairwise", scale="minmax"
    )
    np.testing.assert_equal(table.points, [[0, 1], [1 / 3, 0], [2 / 3, np.nan], [1, 1]])
    assert table.fitted.is_category.tolist() == [False, True]


def test_the_header_of_a_table_of_text_alone(read):
    body = "red,big\nred,small\nblue,big\n"
    for text in (body, "colour,size\n" + body):
        assert read(text, metric="gower").points.tolist() == [[1, 0], [1, 1], [0, 0]]
    with pytest.raises(DataError, match="--header"):
        read("red,big\nblue,small\n", metric="gower")


def test_an_empty_column_is_not_the_id(read):
    assert read("name,x\n,1\n,2\n").ids.tolist() == [1, 2]


def test_totals_among_transposed_columns(read):
    with pytest.raises(DataError, match="column 'Total'"):
        read("gene,s1,s2,Total\ng1,1,2,3\ng2,3,4,7\n", transpose=True)


@pytest.mark.parametrize("text", ["lon,pop,Latitude\n20,5,10\n", "lng,y\n20,10\n", "10,20\n"])
def test_latitude_comes_first(read, text):
    assert read(text, metric="haversine").points.tolist() == [[10, 20]]


def test_transpose(read):
    table = read("gene,s1,s2\ng1,1.0,2\ng2,3,NA\ng3,5,6\n", transpose=True, missing="mean")
    assert (table.ids.tolist(), table.feature_names) == (["s1", "s2"], ["g1", "g2", "g3"])
    assert table.points.tolist() == [[1, 3, 5], [2, 3, 6]]
    assert typed_text(table, ",") == (["id", "g1", "g2", "g3"], "s1,1.0,3,5\ns2,2,NA,6\n")


def test_several_files(read):
    table = read("x,y\n1,2\n", "x,y\n", "x;y\n3,5;4\n", "5,6\n")
    assert table.points.tolist() == [[1, 2], [3.5, 4], [5, 6]]
    assert table.place(1).endswith("t3.csv, line 2 (id 2)")
    with pytest.raises(DataError, match="same columns"):
        read("x,y\n1,2\n", "y,x\n1,2\n")


def test_cells_come_back_as_typed(read):
    table = read('id;x;note\n007;1,50;"a ""b"""\n8;2;\n')
    assert typed_text(table, ",") == (["id", "x", "note"], '007,"1,50","a ""b"""\n8,2,\n')
    assert typed_text(read("x,y\n1.0,2e0\n3,4\n"), "\t")[1] == "1.0\t2e0\n3\t4\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,2,6\n2,0,8\n6,8,0\n", "distance matrix"),
        (",a,b,c\na,0,,\nb,2,0,\nc,6,8,0\n", "distance matrix"),
        ("1,.2,.6\n.2,1,.8\n.6,.8,1\n", "similarities"),
    ],
)
def test_a_matrix_is_not_taken_for_points(read, stream, text, message):
    for reader in (read, stream):
        with pytest.raises(DataError, match=message):
            reader(text)
    assert len(read(text, points=True, missing="pairwise").points) == 3


@pytest.mark.parametrize(("rows", "warnings"), [(19, 0), (20, 1)])
def test_a_counting_column_gets_a_warning(read, warnings_given, rows, warnings):
    read("n,x\n" + "".join(f"{i + 1},{i % 3}\n" for i in range(rows)))
    assert len(warnings_given) == warnings
