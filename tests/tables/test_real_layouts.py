"""Tables as agencies, instruments and other programs save them."""

import random

import pytest

from hcluster_cli.errors import DataError
from hcluster_cli.io import arrow
from hcluster_cli.io.table import cells
from hcluster_cli.io.table.numbers import sort_cells

POINTS = [[1.5, 2], [-3, 4.25], [5, 6]]
CLEAN = "name,x,y\na,1.5,2\nb,-3,4.25\nc,5,6\n"


def test_commas_in_the_first_column_of_a_tsv(read):
    text = "unit,code,geo\t2001 \t2002 \nPC,00,AL\t20 \t22 \nPC,00,AT\t126 \t125 \n"
    table = read(text)
    assert (table.ids.tolist(), table.feature_names) == (["PC,00,AL", "PC,00,AT"], ["2001", "2002"])
    assert read(text + "PC,00,BE\t: \t7 \n", missing="mean").points[2].tolist() == [73, 7]


def test_blanks_before_commas(read):
    assert read("a ,0 ,7\nb ,7 ,1\nc ,12 ,9\n").points.tolist() == [[0, 7], [7, 1], [12, 9]]


@pytest.mark.parametrize("years", [["2001"], ["2001", "2002"]])
def test_a_preamble_above_years(read, years):
    def line(*texts):
        return "".join(f'"{text}",' for text in texts) + "\n"

    text = line("Data Source", "WDI") + "\n" + line("Last Updated Date", "2024-06-28") + "\n"
    text += line("Country", "Code", *years) + line("Aa", "AAA", *["1.5"] * len(years))
    table = read(text + line("Bb", "BBB", *["2.5"] * len(years)))
    assert (table.ids.tolist(), table.feature_names) == (["Aa", "Bb"], years)


@pytest.mark.parametrize("width", [1, 2, 3, 400])
def test_arff(read, width):
    names = [f"v{column}" for column in range(width)]
    text = "% 1. Title: trial of 3, 4\n%\n@relation t\n"
    text += "".join(f"@attribute {name} real\n" for name in names)
    body = [[row + 0.5 * column + 0.25 for column in range(width)] for row in (1, 7, 4, 9)]
    table = read(text + "@data\n" + "".join(",".join(map(str, row)) + "\n" for row in body) + "%\n")
    assert (table.feature_names, table.points.tolist()) == (names, body)


def test_an_arff_class_is_no_feature(read):
    text = "@relation t\n@attribute 'my x' real\n@attribute class {0,1}\n@data\n1.5,0\n2.5,1\n"
    assert read(text).feature_names == ["my x"]


@pytest.mark.parametrize("count", [1, 5, 3000])
@pytest.mark.parametrize(
    "line",
    [
        "Remark",
        "note {}",
        "This is line {} of the notes",
        "setting_{0}: {0}.5",
        "wide,line,of,many,words,here",
        "!Sample\tone\ttwo",
        "key{},value",
    ],
)
def test_a_preamble_of_any_length_and_width(read, line, count):
    table = read("".join(line.format(number) + "\n" for number in range(count)) + CLEAN)
    assert (table.ids.tolist(), table.points.tolist()) == (["a", "b", "c"], POINTS)


@pytest.mark.parametrize(
    "text",
    [
        "z,1\n" + CLEAN,
        "z,1,2\n" + CLEAN,
        "z,1,2,3\n" + CLEAN,
        "7\nx,y\n1,2\n3,4\n",
        "x,y\nn.d.,n.d.\n1,2\n3,4\n",
        "id\tx\n" + "".join(f"s{row}\t{row}.5\n" for row in range(300)) + CLEAN,
    ],
)
def test_a_line_that_could_be_data_is_never_skipped(read, text):
    with pytest.raises(DataError, match=r"line \d"):
        read(text)


def test_a_row_without_an_id_is_no_header(read):
    assert len(read("x\ty\n\n\t1.5\t2\nb\t-3\t4.25\nc\t5\t6\n").ids) == 3


def test_a_stray_quote_swallows_no_rows(read):
    text = 'the 0.1 0.2\n"We 0.1 0.3\ncat 0.9 0.8\nend" 0.5 0.5\ndog 0.9 0.7\n'
    with pytest.raises(DataError, match=r"line 2.*--quote none"):
        read(text)
    assert read(text, quote="").ids.tolist() == ["the", '"We', "cat", 'end"', "dog"]
    assert len(read(text, quote='"').ids) == 3


def test_another_quotation_mark(read):
    assert read("id,x\n'a,''b',1\n\"c,2\n", quote="'").ids.tolist() == ["a,'b", '"c']


@pytest.mark.parametrize("header", [",0,1", "name,x,y", "name,2019,2020", '\ufeff"id","x","y"'])
def test_a_header_that_comes_again_is_skipped(read, header):
    table = read(f"{header}\na,1.5,2\nb,-3,4.25\n{header}\nc,5,6\n")
    assert table.points.tolist() == POINTS


def test_a_header_of_numbers_that_comes_again_could_be_a_row(read):
    text = "0,1\n1.5,2.5\n0,1\n3.5,4.5\n"
    with pytest.raises(DataError, match=r"line 3.*--header"):
        read(text)
    assert len(read(text, header=True).points) == 3


@pytest.mark.parametrize("above", [20, 25_000])
def test_a_doubtful_number_is_refused_wherever_it_stands(read, stream, above):
    text = "x;y\n" + "1000000000000001;20000000000000002\n" * above * 3 + "1.234;5\n"
    for reader in (read, stream):
        with pytest.raises(DataError, match=f"line {3 * above + 2}, column 'x'.*--decimal"):
            reader(text)
    assert read(text + "2,5;1\n").points[-2:, 0].tolist() == [1234, 2.5]


@pytest.mark.parametrize("rows", [2, 200])
def test_a_column_is_judged_by_all_its_cells(read, stream, small_chunks, rows):
    words, numbers = "1.5,pending\n" * rows, "2.5,7\n" * rows
    for reader in (read, stream):
        with pytest.raises(DataError, match="line 2, column 'y': 'pending'"):
            reader("x,y\n" + words + 2 * numbers)
    assert read("x,y\n" + numbers + 2 * words).feature_names == ["x"]
    assert stream("x,y\n" + numbers + 2 * words)[0].values.shape[1] == 1
    assert read("x,y\n" + words + 2 * numbers, na=("pending",), missing="mean").points[0, 1] == 7


def test_currencies_are_compared_over_the_whole_table(read, small_chunks):
    with pytest.raises(DataError, match=r"t2.csv, line 2.*'€3' is not in \$"):
        read("x\n" + "1\n" * 300 + "$2\n" * 5, "x\n€3\n")


def test_a_guessed_id_is_the_same_in_blocks(stream, small_chunks):
    blocks = stream("town,x\n" + "".join(f"t{row % 99},{row * row}\n" for row in range(100)))
    assert blocks[0].ids[0] == 1


def test_totals_are_found_in_a_file_of_any_size(read, stream, small_chunks):
    text = "x,y\n" + "1,2\n3,5\n" * 200 + "800,1400\n"
    for reader in (read, stream):
        with pytest.raises(DataError, match=r"line 402.*totals"):
            reader(text)


@pytest.mark.parametrize("name", ["ID#", "ID:", "_id", "Patient No.", "__index_level_0__"])
def test_further_names_of_ids(read, name):
    assert read(f"{name},x\n1,0\n2,9\n50,0\n").feature_names == ["x"]


@pytest.mark.parametrize(
    ("numbers", "features"),
    [(range(1, 21), 1), (range(300), 1), (range(1, 20), 2), ([*range(1, 300), 7], 2)],
)
def test_row_numbers_without_a_header(read, stream, small_chunks, numbers, features):
    text = "".join(f"{number},{number % 7}.5\n" for number in numbers)
    assert read(text).points.shape[1] == stream(text)[0].points.shape[1] == features
    assert read(text, columns=("1,2",)).points.shape[1] == 2


def test_codes_with_a_letter(read):
    text = "CODE;x\n01;3.9\n02;4.1\n2A;9.5\n"
    with pytest.raises(DataError, match="--id"):
        read(text)
    assert read(text, id="CODE").ids.tolist() == ["01", "02", "2A"]


def test_bookkeeping_columns_ride_along(read):
    counts = "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\tb.bam\n"
    counts += "g1\t1\t10\t90\t+\t81\t5\t7\ng2\tX\t100;120\t110;150\t-\t42\t0\t3\n"
    assert read(counts, transpose=True).ids.tolist() == ["a.bam", "b.bam"]
    shared = read("label\tGroup\tnumOtus\tOtu1\tOtu2\n0.03\tA\t2\t5\t1\n0.03\tB\t2\t0\t9\n")
    assert (shared.ids.tolist(), shared.feature_names) == (["A", "B"], ["Otu1", "Otu2"])
    assert read("Start,End,Length\n1,2,9\n3,4,7\n").feature_names == ["Start", "End", "Length"]


def test_a_column_of_mostly_codes_is_a_feature_under_hamming(read):
    table = read("id\tl1\tl2\nA\t1\tINF-7\nB\t1\tINF-8\nC\t2\t7\n", metric="hamming")
    assert table.points.tolist() == [[1, 1], [1, 2], [2, 0]]


def test_further_spellings_of_a_missing_cell(read):
    table = read("n.d.,4\n-999.0,2\n3,nil\n5,6\n", na=("n.d.", "-999", "nil"), missing="mean")
    assert table.points.tolist() == [[4, 4], [4, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('[{"x":1,"y":2},\n{"x":3,"y":4}]', "JSON"),
        ('{\n  "x": [1, 2]\n}', "JSON"),
        ("[0,1,1,0]\n[1,1,0,0]\n", "JSON"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        ("((a:1,b:1):2,c:3);", "hcluster cut"),
        (">s1\nACGTACGTACGT\n", "FASTA"),
        ("1 1:0.5 4:2 7:1\n0 2:1 3:1 9:0.5\n", "sparse"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", "sparse"),
        ("version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull"),
    ],
)
def test_other_kinds_of_text_are_named(read, text, kind):
    with pytest.raises(DataError, match=kind):
        read(text)


def test_cells_are_sorted_in_bulk_as_they_are_one_by_one():
    parts = [*"0159.,-+ ()$€%e<≤'−１", "000", "USD", "kr", "zł", "kg", "°C", "inf", "a", "min", "R"]
    rng = random.Random(0)
    texts = ["".join(rng.choices(parts, k=rng.randint(1, 5))) for _ in range(30_000)]
    texts += [*cells.MISSING, "MISSING", "#DIV/0!", "#NAME?", "Infinity", " NA "]
    is_number, is_word = sort_cells(arrow.from_strings(texts), ())
    found = zip(texts, is_number.tolist(), is_word.tolist(), strict=True)
    assert [
        own for own in found if own[1:] != (cells.is_number(own[0]), cells.is_word(own[0]))
    ] == []


@pytest.mark.parametrize("above", ["", "Run,of,today\n\n"])
@pytest.mark.parametrize("header", ["sample_id,400,410", "id,0.5,1.5", "Gene,0,24"])
def test_numbers_beside_a_heading_of_ids_are_a_header(read, above, header):
    assert read(above + CLEAN.replace("name,x,y", header)).points.tolist() == POINTS


def test_a_stray_word_in_a_first_row_of_whole_numbers(read):
    with pytest.raises(DataError, match="--no-header"):
        read("a,1,n.d.\nb,1,2\nc,3,4\n")


def test_the_mend_for_a_preamble_that_could_be_rows(read):
    text = "Instrument,UV-1800,\nSlit,2.0,\nPoints,3,\n,,\n" + CLEAN
    with pytest.raises(DataError, match="--skip-rows 4"):
        read(text)
    assert read(text, skip_rows=4).points.tolist() == POINTS


def test_arff_geo_and_plink(read):
    arff = "@relation t\n@attribute nm string\n@attribute x real\n@data\n'a, b',1.5\n'c',2.5\n"
    assert read(arff).ids.tolist() == ["a, b", "c"]
    geo = '!Series_title\t"A"\n!Sample_channel_count\t"1"\t"1"\n!series_matrix_table_begin\n'
    assert (
        read(geo + CLEAN.replace(",", "\t") + "!series_matrix_table_end\n").points.tolist()
        == POINTS
    )
    plink = read("#FID\tIID\tPC1\n1\t101\t0.1\n1\t102\t0.3\n")
    assert (plink.ids.tolist(), plink.feature_names) == (["101", "102"], ["PC1"])
