import gzip
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from hcluster_cli.errors import DataError
from hcluster_cli.io.distances.options import DistanceOptions
from hcluster_cli.io.distances.reading import read_distances
from hcluster_cli.io.distances.values import Distances, Pairs
from hcluster_cli.io.source import open_source
from hcluster_cli.io.table import TableOptions
from hcluster_cli.runtime.work import Work

CONDENSED = [1.5, 4, 5, 9, 10, 7]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        """`|` ends a line."""
        path = tmp_path / "distances"
        path.write_bytes(text.replace("|", "\n").encode() if isinstance(text, str) else text)
        with open_source(str(path)) as source:
            given = {name: options.pop(name) for name in vars(DistanceOptions()) if name in options}
            return read_distances(
                source, TableOptions(**options), DistanceOptions(**given), Work(2)
            )

    return read


SQUARE = "a,0,1.5,4,5|b,1.5,0,9,10|c,4,9,0,7|d,5,10,7,0|"
BARE = "0,1.5,4,5|1.5,0,9,10|4,9,0,7|5,10,7,0|"
PAIRS = "a,b,1.5|a,c,4|a,d,5|b,c,9|b,d,10|c,d,7|"
NAMED = [
    SQUARE,
    ",a,b,c,d|" + SQUARE,
    "a,b,c,d|" + SQUARE,
    "snp-dists 0.8.2,a,b,c,d|" + SQUARE,
    "#query,a,b,c,d|" + SQUARE,
    ",V1,V2,V3,V4|" + SQUARE,
    ",0,1,2,3|" + SQUARE,
    "a,b,c,d|" + BARE,
    "Distances,2020|,a,b,c,d|" + SQUARE,
    "Distances between four towns|# made in 2020||,a,b,c,d|" + SQUARE.replace("|", "||"),
    "Distances,,,,|,,,,|,a,b,c,d|" + SQUARE + ",,,,|",
    (",a,b,c,d|" + SQUARE).replace("|", ",|"),
    "\ufeff" + (",a,b,c,d|" + SQUARE).replace("|", "\r\n"),
    SQUARE.replace("|", "\r"),
    SQUARE.replace(",", " , "),
    '"","a","b","c","d"|"a","0","1.5","4","5"|"b",1.5,0,9,10|"c",4,9,0,7|"d",5,10,7,0',
    ",d,a,c,b|a,5,0,4,1.5|b,10,1.5,9,0|c,7,4,0,9|d,0,5,7,10",
    ",a,b,c,d|a,-,1.5,4,5|b,1.5,-,9,10|c,4,9,-,7|d,5,10,7,-",
    ",a,b,c,d|a,NA,NA,NA,NA|b,1.5,NA,NA,NA|c,4,9,NA,NA|d,5,10,7,NA",
    "a|b,1.5|c,4,9|d,5,10,7",
    "a,0|b,1.5,0|c,4,9,0|d,5,10,7,0",
    ",a,b,c,d|a,,,,|b,1.5,,,|c,4,9,,|d,5,10,7,",
    ",a,b,c|a|b,1.5|c,4,9|d,5,10,7",
    ",a,b,c|b,1.5|c,4,9|d,5,10,7",
    "a,b,c|b,1.5|c,4,9|d,5,10,7",
    "a,b,c,d|1.5|4,9|5,10,7",
    "a,1.5,4,5|b,9,10|c,7|d",
    "a,0,1.5,4,5|b,0,9,10|c,0,7|d,0",
    "a,0,1.5,4,5|b,,0,9,10|c,,,0,7|d,,,,0",
    ",a,b,c,d|a,,1.5,4,5|b,,,9,10|c,,,,7|d,,,,",
    ",a,b,c,d|a,,1.5,4,5|b,,,9,10|c,,,,7",
    ",b,c,d|a,1.5,4,5|b,,9,10|c,,,7",
    ",b,c,d|a,1.5,4,5|b,9,10|c,7",
    "4|a|b,1.5|c,4,9|d,5,10,7",
    "4|" + SQUARE,
    PAIRS,
    "from,to,distance|" + PAIRS,
    "A title|" + PAIRS.replace("|", ",0,500/1000|"),
    "a,a,0|" + PAIRS + "b,a,1.5|d,d,0|a,b,1.5||",
    ",Var1,Var2,value|1,a,b,1.5|2,a,c,4|3,a,d,5|4,b,c,9|5,b,d,10|6,c,d,7",
    "Var1,Var2,value|1,a,b,1.5|2,a,c,4|3,a,d,5|4,b,c,9|5,b,d,10|6,c,d,7",
]
NUMBERED_SQUARE = "1,0,1.5,4,5|2,1.5,0,9,10|3,4,9,0,7|4,5,10,7,0|"
NUMBERED = [
    BARE,
    NUMBERED_SQUARE,
    "1,2,3,4|" + BARE,
    ",1,2,3,4|" + NUMBERED_SQUARE,
    "id,1,2,3,4|" + NUMBERED_SQUARE,
    "1,2,3,4|" + NUMBERED_SQUARE,
    ",V1,V2,V3,V4|" + NUMBERED_SQUARE,
    "1.5|4,9|5,10,7",
    "0|1.5,0|4,9,0|5,10,7,0",
    "1.5,4,5|9,10|7",
    "0,1.5,4,5|0,9,10|0,7|0",
    ",,,|1.5,,,|4,9,,|5,10,7,",
    ",1.5,4,5|,,9,10|,,,7|,,,",
    "0,1.5,4,5|,0,9,10|,,0,7|,,,0",
    "4|1|2,1.5|3,4,9|4,5,10,7",
    "4|" + NUMBERED_SQUARE,
    "4|" + BARE,
    "1,2,1.5|1,3,4|1,4,5|2,3,9|2,4,10|3,4,7",
]


def in_file_order(result):
    return squareform(squareform(result.condensed)[np.ix_(result.position, result.position)])


@pytest.mark.parametrize("text", NAMED + NUMBERED)
def test_every_form_in_every_dialect(read, text):
    dialects = [text, text.replace(",", "\t"), text.replace(",", ";").replace("1.5", "1,5")]
    if ",," not in text and "0.8.2" not in text:
        dialects += [text.replace(",", "  "), text.replace(",", " ").replace("1.5", "1,5")]
    for dialect in dialects:
        result = read(dialect)
        assert result.condensed.tolist() == CONDENSED, dialect
        assert "".join(map(str, result.ids)) == ("abcd" if text in NAMED else "1234"), dialect
        assert result.tab_separated == ("\t" in dialect)


@pytest.mark.parametrize(
    ("text", "ids", "condensed"),
    [
        ("0", [1], []),
        (",a|a,0", ["a"], []),
        ("1|a", ["a"], []),
        ("1|a 0", ["a"], []),
        ("a a 0", ["a"], []),
        ("a b 3", ["a", "b"], [3]),
        ("a|b 3", ["a", "b"], [3]),
        ("0 3|3 0", [1, 2], [3]),
        ("a,0,0|b,0,0", ["a", "b"], [0]),
        ("0,2,6|2,0,8|6,8,0", [1, 2, 3], [2, 6, 8]),
        ("0,0,0|0,0,0|0,0,0", [1, 2, 3], [0, 0, 0]),
        ("0,1,2|0,2,6|2,0,8|6,8,0", ["0", "1", "2"], [2, 6, 8]),
        (",0,1,2|0,0,2,6|1,2,0,8|2,6,8,0", ["0", "1", "2"], [2, 6, 8]),
        (",2a,1b,3c|2a,0,2,6|1b,2,0,8|3c,6,8,0", ["2a", "1b", "3c"], [2, 6, 8]),
        ("id,2a,1b,3c|2a,0,2,6|1b,2,0,8|3c,6,8,0", ["2a", "1b", "3c"], [2, 6, 8]),
        ("0 1 2|0 2 6|1 2 8", ["0", "1", "2"], [2, 6, 8]),
        ("1|2 1|3 2 1", [1, 2, 3, 4], [1, 2, 3, 1, 2, 1]),
        ("007,7,2|007,NA,6|7,NA,8", ["007", "7", "NA"], [2, 6, 8]),
        (",007,7,NA|007,0,2,6|7,2,0,8|NA,6,8,0", ["007", "7", "NA"], [2, 6, 8]),
        (",x,x|x,0,2|x,2,0", ["x", "x"], [2]),
        (',"a,""b","c|d"|"a,""b",0,2|"c|d",2,0', ['a,"b', "c\nd"], [2]),
        ('"a b" "名"|"a b" 0 2|"名" 2 0', ["a b", "名"], [2]),
        ("\t3|s 1.fa|s 2.fa\t2|s 3.fa\t6\t8", ["s 1.fa", "s 2.fa", "s 3.fa"], [2, 6, 8]),
        ("   3|a   0 2| 6|b   2 0| 8|c   6| 8| 0", ["a", "b", "c"], [2, 6, 8]),
        (
            "  3|Squir Monk|Strain 2  2.0|ABCDEFGHIJ6.0 8.0",
            ["Squir Monk", "Strain 2", "ABCDEFGHIJ"],
            [2, 6, 8],
        ),
        ("a,1e-9,-1e-16|b,0,0", ["a", "b"], [0]),
        ("a,0,0.1234|b,0.1235,0", ["a", "b"], [0.1234 / 2 + 0.1235 / 2]),
        ("a,b,0.333|b,a,0.33333", ["a", "b"], [0.333 / 2 + 0.33333 / 2]),
    ],
)
def test_small_and_awkward_files(read, text, ids, condensed):
    result = read(text)
    assert (result.ids.tolist(), in_file_order(result).tolist()) == (ids, condensed)


def test_options_override(read):
    text = "skip 1 2 3|é:0:1,234|b:1,234:0".replace("|", "\n").encode("utf-16")
    result = read(text, delimiter=":", decimal=",", skip_rows=1, encoding="utf-16")
    assert (result.ids.tolist(), result.condensed.tolist()) == (["é", "b"], [1.234])
    assert read("0,0|0,0|0,0", header=True).ids.tolist() == ["0", "0"]


@pytest.mark.parametrize("form", ["square", "shuffled", "lower", "upper", "pairs"])
@pytest.mark.parametrize("delimiter", [",", " "])
def test_many_blocks_read_back_exactly(read, form, delimiter):
    rng = np.random.default_rng(0)
    count = 400
    condensed = pdist(rng.normal(size=(count, 3)))
    square, ids = squareform(condensed), [f"s{item}" for item in range(count)]
    order = rng.permutation(count) if form == "shuffled" else np.arange(count)
    rows = [["id", *(ids[item] for item in order)]]
    for item, row in enumerate(square[:, order].tolist()):
        rows.append([ids[item], *{"lower": row[:item], "upper": row[item + 1 :]}.get(form, row)])
    if form == "pairs":
        rows = [
            [*pair, d] for pair, d in zip(combinations(ids, 2), condensed.tolist(), strict=True)
        ]
    text = "\n".join(delimiter.join(map(str, row)) for row in rows)
    result = read(gzip.compress(text.encode(), 0))
    assert isinstance(result, Distances)
    assert result.ids.tolist() == ids
    assert np.array_equal(in_file_order(result), condensed)


@pytest.mark.parametrize(
    "text", ["a,b,1|c,b,2", "a,b,1|a,c,NA|b,c,2", ",a,b,c|a,0,1,|b,1,0,2|c,NA,2,0"]
)
def test_an_absent_pair_is_not_zero(read, text):
    pairs = read(text)
    assert isinstance(pairs, Pairs)
    assert [column.tolist() for column in pairs[1:4]] == [[0, 1], [1, 2], [1, 2]]
    with pytest.raises(DataError, match="'a' and 'c'"):
        pairs.completed()


def test_a_sparse_list_needs_no_matrix(read):
    pairs = read("".join(f"{item} {item + 1} 1\n" for item in range(200_000)))
    assert (len(pairs.ids), len(pairs.distance)) == (200_001, 200_000)
    with pytest.raises(DataError, match="'0' and '2'"):
        pairs.completed()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no distances"),
        ("a,b,c", "no distances"),
        ("a,0,3|b,4,0", "line 2.*'b' and 'a'.*4.*3"),
        ("a,0,1.2|b,1.3,0", "'b' and 'a'"),
        ("a,b,3|b,a,4", "line 2.*'a' and 'b' is 4 here but 3"),
        ("a,0,-1|b,-1,0", "line 1.*'a' and 'b'.*-1"),
        ("a,b,1|a,c,-1", "line 2.*'a' and 'c'.*-1"),
        ("a,0,inf|b,inf,0", "line 1.*infinite"),
        ("1,0.2,0.6|0.2,1,0.8|0.6,0.8,1", "similarities"),
        (",a,b|a,1,-0.5|b,-0.5,1", "similarities"),
        ("1|0.2 1|0.6 0.8 1", "similarities"),
        ("a,a,1|a,b,0.5|b,b,1", "similarities"),
        ("0,2,6|2,5,8|6,8,0", "line 2.*itself"),
        (SQUARE.replace("0,9", "0,x"), "line 2.*'x'"),
        (SQUARE.replace("b,1.5", "b,x"), "line 2.*'x'"),
        (PAIRS.replace("9", "True"), "line 4.*'True'"),
        (PAIRS.replace("b,c,9", "b"), "line 4"),
        (PAIRS.replace("b,c,9", "b,9"), "line 4"),
        (PAIRS.replace("b,c,9", "b,c,9,5"), "line 4"),
        (",b,a,c,e|" + SQUARE, "header has the id 'e'"),
        (PAIRS.replace("1.5", "1.5x"), "line 1.*'1.5x'"),
        ("a|+2|c,,8c,6,8", "line"),
        ("2|Squir Monk 0 2|b        é 2 x", "line"),
        ("5|" + SQUARE, "5.*4 rows"),
        (",a,b,c,d|a,0,1.5,4,5|b,1.5,0,9,10", "header"),
        ("a 0 1 4 5|b 1 0 9|c 4 9 0 7|d 5 10 7 0", "line 2"),
        ("a\t0\t1,234|b\t1,234\t0", "--decimal"),
        ("x,y|1.5,2.5|3.5,4.5|5.5,6.5|7.5,8.5", "rows"),
        ("1.5,2.5,3|3.5,4.5,1|5.5,6.5,2|7.5,8.5,3|1.1,2.2,3", "rows"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["s{}", '"s, {}"', ""])
def test_long_lines_keep_their_names_and_their_padding(tmp_path, line_end, name):
    count = 700
    lines = [
        ",".join(
            [name.format(row)] * bool(name) + [""] * row + ["0"] + ["1.25"] * (count - row - 1)
        )
        for row in range(count)
    ]
    path = tmp_path / "upper.csv"
    path.write_bytes(line_end.join(lines).encode())
    with open_source(str(path)) as source:
        found = read_distances(source, TableOptions(), DistanceOptions(), Work())
    assert str(found.ids[-1]) == (name.strip('"').format(count - 1) or str(count))
    assert found.condensed.tolist() == [1.25] * (count * (count - 1) // 2)
