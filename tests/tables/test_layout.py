import pytest

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.table import chunks, layout

POINTS = [[1.5, 2], [-3, 4.25], [5, 6]]
BODY = "a,1.5,2\nb,-3,4.25\nc,5,6\n"
CLEAN = "name,x,y\n" + BODY


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        BODY,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", ",,\n"),
        "name,x,y\n" + BODY.replace("\n", ",\n"),
        "name,x,y,\n" + BODY,
        BODY.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace(",", " ,\t"),
        CLEAN.replace(",", ",,"),
        CLEAN.replace(",", "  \t "),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        BODY.replace(",", ";").replace(".", ","),
        BODY.replace(",", " ").replace(".", ","),
        ",,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
        "Results\n" + CLEAN,
        "Results, 2024\n" + CLEAN,
        "Results,,\nExported,today,\n,,\n" + CLEAN,
        "My own results\n\n" + CLEAN.replace(",", " "),
        "Results for 2024\n" + CLEAN.replace(",", "\t"),
        "My results\n" + BODY,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# it's a \"comment, of, three\n#another\n" + CLEAN + "# the end\n",
        "# name x y\n" + BODY.replace(",", " "),
        "#name,x,y\n" + BODY,
        '"x" "y"\n"a" 1.5 2\n"b" -3 4.25\n"c" 5 6\n',
        "x\ty\n" + BODY.replace(",", "\t"),
        ",0,1\n" + BODY,
        "name,2019,2020\n" + BODY,
        'name,x,y\n "a" , "1.5", 2\nb,−3,+4.25\nc,5.,6e0\n',
        "name,x,y\na,$1.50,2 €\nb,($3),4.25 €\nc,$5,6 €\n",
    ],
)
def test_every_form_gives_the_clean_result(read, text):
    table = read(text)
    assert table.ids.tolist() == ["a", "b", "c"]
    assert table.points.tolist() == POINTS


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("5", [[5]]),
        ("0\n1\n10\n11\n", [[0], [1], [10], [11]]),
        ("a,2,3\n", [[2, 3]]),
        ("a,2,3\nb,2,4\n", [[2, 3], [2, 4]]),
        ("1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
        ("1,5\n2,25\n", [[1, 5], [2, 25]]),
        ("x\n1,5\n2,25\n3\n", [[1.5], [2.25], [3]]),
        ("my value\n1\n2\n", [[1], [2]]),
        ("Title\n\nx\n1\n2\n", [[1], [2]]),
        ("x\na 1\nb 2\n", [[1], [2]]),
        ("0,1\n0.5,1.0\n2.0,3.5\n", [[0.5, 1], [2, 3.5]]),
        ("2019,2020\n5,7\n6,8\n", [[5, 7], [6, 8]]),
        ("0,1,y\n1,0,2.5\n0,1,3.5\n", [[1, 0, 2.5], [0, 1, 3.5]]),
        ("１．５,2\n３,4\n", [[1.5, 2], [3, 4]]),
        ("Sample 1,5\nSample 2,7\n", [[5], [7]]),
        ("Store 12 north\t1\t2\nStore 13 south\t3\t4\n", [[1, 2], [3, 4]]),
        ("#1,5,6\n#2,7,8\n", [[5, 6], [7, 8]]),
        ('x,y\n"1,234",2.5\n"1,234,567",3\n', [[1234, 2.5], [1234567, 3]]),
        ("x;y\n1.234;2,5\n1 234,5;3\n", [[1234, 2.5], [1234.5, 3]]),
        ("x\n123456789012345678901234567890\n", [[1.2345678901234568e29]]),
    ],
)
def test_small_tables(read, text, points):
    assert read(text).points.tolist() == points


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n3\n5,6\n", "line 3: 1 cell where the table has 2"),
        ("x,y\n1,2\n3,4,5\n", "line 3: 3 cells"),
        ("x,y\n1,2,3\n4,5\n", "line 2: 3 cells"),
        ("x,y,z\n1,2\n3,4\n", "line 2: 2 cells"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2: 4 cells"),
        ("1,2\n3,4,5\n6,7,8\n", "line 1: 2 cells"),
        ("a,1\nb,3,4\nc,5,6\n", "line 1: 2 cells"),
        ('id,x\n"a\nb",1\nc,oops\nd,2\n', "line 4, column 'x': 'oops' is not a number"),
        ("id,x\na,oops\nb,2\nc,3\n", "line 2, column 'x': 'oops'"),
        ("x,y\n1,2\n3,inf\n", "line 3, column 'y': 'inf' is infinite"),
        ("x,y\n1,2\n3,1e999\n", "infinite"),
        ("x,y\n1,2\n3,True\n", "'True' is not a number"),
        ("x,y\n1,12%\n3,15%\n", "Remove each '%'"),
        ("x,y\n1,<5\n3,<2\n", "'<5' is not a number"),
        ("x,y\n1,2\n3,NA\n", "line 3, column 'y': a missing value.*--missing"),
        ("a,,\nb,1,2\nc,3,4\n", "line 1, column 2: a missing value"),
        ('id,x\n"a,1\nb,2\n', "line 2: a quotation mark"),
        ('x,y\n"1,234",2\n"2,345",3\n', "line 2, column 'x': '1,234' could be.*--decimal"),
        ("x\n1,234\n2,345\n", "--decimal"),
        ("x;y\n1.234;2\n987;3\n", "--decimal"),
        ("x;y\n1,5;2,5\n1.5;3\n", "line 3.*--decimal"),
        ("0,1,2\n3,4,5\n6,7,8\n", "--header or --no-header"),
        ("2019,2020\n2001,2003\n1999,2010\n", "--header or --no-header"),
        ("1.5,oops,2\n2.5,3.5,4\n3.5,4.5,1\n", "--header or --no-header"),
        (",2000\n3.5,4500\n4.5,800\n", "--header or --no-header"),
        ("about 2,2000\n3.5,4500\n4.5,800\n", "--header or --no-header"),
        ("#DIV/0!,2\n3,4\n5,6\n", "line 1, column 1: '#DIV/0!' is not a number"),
        ("x,y\n$1,2\n€3,4\n", "line 3, column 'x': '€3' is not in"),
        (CLEAN + "Total,3.5,12.25\n", "line 5.*totals"),
        ("x,y\n1,2\n3,1\n2,2\n5,4\n1,1\n12,10\n", "line 7.*totals"),
        ("4\nA\nB 1\nC 4 9\nD 5 10 7\n", "--distances"),
        ("3\nA 0 1 2\nB 1 0 3\nC 2 3 0\n", "--distances"),
        ("x,y\n1,2\n3,\x004\n", "line 3: a NUL"),
        ("name,x\ncafé,1\n".encode("cp1252"), "line 2.*--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "points"),
    [
        ("0,1\n3,4\n", {"header": True}, [[3, 4]]),
        ("0,1\n3,4\n", {"header": False}, [[0, 1], [3, 4]]),
        ("9,9\n9\nx,y\n3,4\n", {"skip_rows": 2}, [[3, 4]]),
        ("x:y\n3:4\n", {"delimiter": ":"}, [[3, 4]]),
        ("x;y\n1,234;4\n", {"decimal": ","}, [[1.234, 4]]),
        ("x;y\n1,234;4\n", {"decimal": "."}, [[1234, 4]]),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}, POINTS),
        (("é\n" + CLEAN).encode("cp1252"), {"encoding": "cp1252"}, POINTS),
        ("name,x\nShell,1\nTotal,2\n", {"points": True}, [[1], [2]]),
    ],
)
def test_overrides(read, text, options, points):
    assert read(text, **options).points.tolist() == points


@pytest.mark.parametrize("options", [{"encoding": "nope"}, {"encoding": "hex"}, {"delimiter": "§"}])
def test_impossible_overrides(read, options):
    with pytest.raises(UsageError):
        read(CLEAN, **options)


def test_quotation_marks_that_are_text(read):
    table = read('id,x\n5" nail,1\n"Big" Joe,2\n"say ""hi"", ok",3\n" a ",4\n')
    assert table.ids.tolist() == ['5" nail', '"Big" Joe', 'say "hi", ok', " a "]


def test_too_many_columns(read, monkeypatch):
    monkeypatch.setattr(layout, "MAX_COLUMNS", 10)
    assert read("7," * 9 + "7\n").points.shape == (1, 10)
    with pytest.raises(DataError, match="limit of 10 columns"):
        read("7," * 10 + "7\n")


@pytest.mark.parametrize("rows_above", [0, 300])
def test_too_long_a_line(read, monkeypatch, small_chunks, rows_above):
    monkeypatch.setattr(layout, "MAX_LINE_BYTES", 1000)
    monkeypatch.setattr(chunks, "MAX_LINE_BYTES", 1000)
    with pytest.raises(DataError, match=f"line {rows_above + 1}: a row longer than the limit"):
        read("1,2\n" * rows_above + "x" * 3000)
