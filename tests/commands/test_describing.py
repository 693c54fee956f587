"""The profile, kept columns, representatives, comparisons and the matrix of distances."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from hcluster_cli.dendrogram.scores import adjusted_rand
from hcluster_cli.display.aligned import aligned_lines
from hcluster_cli.io.target import Target
from tests.commands.frames import amounts, saved, table, with_gaps


def mixed(rows=200):
    rng = np.random.default_rng(3)
    frame = with_gaps(amounts(rows, 3), 0.05)
    plan = np.where(frame.x0 > frame.x0.median(), "plus", rng.choice(["basic", "trial", ""], rows))
    notes = [f"note {row % 60}" for row in range(rows)]
    return frame.assign(plan=plan, spare=rng.normal(size=rows), note=notes, fixed=0.1)


@pytest.mark.parametrize("command", ["agnes --linkage ward", "birch", "cure --sample 100"])
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_the_profile_equals_pandas(hcluster, small_blocks, command, name):
    frame = mixed()
    saved(frame)
    frame.replace("", None).reset_index().to_parquet("t.parquet")
    side = pd.DataFrame({"score": np.arange(200.0), "site": list("uv") * 100}, frame.index)
    saved(side.iloc[::-1], "side.csv")
    line = f"{command} {name} --exclude spare --transform log --missing median --scale robust -k 3"
    labels = hcluster(line).labels
    profile = table(hcluster(f"{line} --metadata side.csv -f profile")).fillna({"level": ""})
    whole = frame.join(side).drop(columns="note")
    columns = {(own, ""): whole[own] for own in whole.select_dtypes("number")}
    for own in ("plan", "site"):
        for level in set(whole[own]) - {""}:
            columns[own, level] = (whole[own] == level).astype(float).where(whole[own] != "")
    assert list(profile) == ["cluster", "size", "column", "level", "value", "overall", "effect"]
    assert len(profile) == 3 * len(columns)
    for cluster, size, column, level, value, overall, effect in profile.itertuples(index=False):
        cells = columns[column, level]
        members = cells[np.array(labels) == cluster]
        expected = 0 if column == "fixed" else (members.mean() - cells.mean()) / cells.std()
        assert (size, value, overall) == pytest.approx((len(members), members.mean(), cells.mean()))
        assert effect == pytest.approx(expected, abs=1e-12)
    assert profile.cluster.is_monotonic_increasing
    assert (profile.effect.abs().groupby(profile.cluster).diff().dropna() < 1e-9).all()


def test_a_stored_tree_has_the_same_profile(hcluster):
    line = "--missing mean -k 3 -f profile"
    expected = table(hcluster(f"agnes customers.csv --scale zscore {line} --tree t.csv"))
    pd.testing.assert_frame_equal(
        table(hcluster(f"cut t.csv --data customers.csv {line}")), expected
    )


def test_the_summary_names_the_top_three_and_crosses_the_classes(hcluster):
    line = "agnes iris.csv --linkage ward -k 3"
    top = table(hcluster(f"{line} -f profile")).query("cluster == 1").column.unique()[:3]
    lines = hcluster(f"{line} --compare species -v").err.splitlines()
    marks, crossed = (own for own in lines if own.lstrip().startswith("#1"))
    assert sorted(top, key=marks.index) == list(top)
    assert marks.count("(all") == 3
    assert crossed.split() == ["#1", "50", "0", "0"]
    assert any("adjusted Rand index 0.731" in own for own in lines)


@pytest.mark.parametrize("command", ["agnes --linkage ward", "birch"])
def test_a_compared_column_is_scored_and_is_no_feature(hcluster, command):
    frame = amounts().assign(truth=np.random.default_rng(0).integers(3, size=60) * 1e3)
    frame.iloc[:4, -1] = np.nan
    cuts = table(hcluster(f"{command} {saved(frame)} --exclude truth -k 2..5"))
    expected = [adjusted_rand_score(frame.truth[4:], cuts[own][4:]) for own in cuts.columns[1:]]
    scores = table(hcluster(f"{command} t.csv --compare truth -k 2..5 -f scores"))
    np.testing.assert_allclose(scores.adjusted_rand, expected)


@pytest.mark.parametrize("seed", range(30))
def test_the_adjusted_rand_index_equals_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    labels, classes = rng.integers(1, rng.integers(2, 9, (2, 1)), (2, rng.integers(1, 9)))
    counts = rng.integers(1, 4, len(labels))
    assert adjusted_rand(labels, classes, None) == pytest.approx(
        adjusted_rand_score(classes, labels)
    )
    expected = adjusted_rand_score(classes.repeat(counts), labels.repeat(counts))
    assert adjusted_rand(labels, classes, counts * 1.0) == pytest.approx(expected)


@pytest.mark.parametrize("command", ["agnes", "agnes --leaf-order", "birch", "cure --sample 50"])
@pytest.mark.parametrize("output", ["o.csv", "o.parquet"])
def test_keep_writes_just_those_columns_in_their_order(hcluster, small_blocks, command, output):
    frame = mixed(600)
    saved(pd.DataFrame({"code": [f"{row:04}" for row in range(600)]}, frame.index), "side.csv")
    line = f"{command} {saved(frame)} --missing drop -k 3 --metadata side.csv"
    assert hcluster(f"{line} --keep note,code,spare -o {output}").code == 0
    assert hcluster(f"{line} --append -o all-{output}").code == 0
    read = pd.read_parquet if "parquet" in output else lambda name: pd.read_csv(name, dtype=str)
    assert read(output).equals(read(f"all-{output}")[["id", "note", "code", "spare", "cluster"]])


def test_the_medoids_cells_and_the_representative(hcluster):
    data = "id,x,q,tag/a,0,1,007/b,1,,=1+1/c,2,5,z/d,50,,y/e,51,,x/f,200,9,w"
    line = "agnes -c x --height 5 --min-size 2 -f clusters --keep tag,x --representative-by q"
    assert hcluster(line, data).out.splitlines() == [
        "cluster,size,height,medoid,representative,tag,x,x_mean",
        "0,1,,,,,,200",
        "1,3,1,b,c,=1+1,1,1",
        "2,2,1,d,,y,50,50.5",
    ]
    assert hcluster(line.replace("by q", "by tag"), data).refused(1, "line 3", "'tag'")


def test_the_latest_date_represents_and_a_compared_id_stays_the_id(hcluster):
    data = "id,x,day/a,0,25.01.2020/b,1,01.02.2020/c,9,03.03.2019"
    run = hcluster("agnes -k 2 -f clusters --representative-by day --compare id", data)
    assert run.column("representative") == ["b", "c"]


@pytest.mark.parametrize("ids", [["b,c", "007", 'say "x"', "id"], [1, 2, 3, 4], [3, 1], ["a"]])
@pytest.mark.parametrize("output", ["d.csv", "d.tsv.gz", "d.parquet"])
def test_distances_read_back(hcluster, ids, output):
    frame = amounts(len(ids)).set_axis(pd.Index(ids, name="id"))
    tree = hcluster(f"agnes {saved(frame)} --linkage average")
    assert hcluster(f"agnes t.csv -f distances -o {output}").code == 0
    again = hcluster(f"agnes {output} --distances --linkage average")
    for column in ("height", "left_id", "right_id"):
        assert again.column(column) == tree.column(column)


def test_distances_in_leaf_order(hcluster):
    line = "agnes iris.csv --metric cosine --linkage ward"
    order = hcluster(f"{line} -k 1 --leaf-order").column("id")
    ordered = table(hcluster(f"{line} -f distances --leaf-order")).set_index("id")
    plain = table(hcluster(f"{line} -f distances")).set_index("id")
    assert list(ordered.columns) == order
    assert ordered.equals(plain.loc[ordered.index, order])


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("-k 2 --keep nothing", "no such column"),
        ("-k 2 --compare nothing", "no such column"),
        ("-k 2 --keep species --append", "not both"),
        ("--keep species", "--keep is for"),
        ("-k 2 --representative-by 1", "clusters"),
        ("--compare species", "needs a cut"),
        ("-f profile", "needs a cut"),
        ("-k 2,3 -f profile", "one cut"),
        ("-k 2 --distances -f profile", "--metadata"),
    ],
)
def test_impossible_descriptions(hcluster, options, word):
    assert hcluster(f"agnes iris.csv {options}").refused(2, word)


@pytest.mark.parametrize("form", ["clusters", "scores", "profile"])
def test_a_terminal_gets_an_aligned_table(hcluster, monkeypatch, form):
    line = f"agnes iris.csv --linkage ward -k 3 -f {form}"
    exact = table(hcluster(line))
    monkeypatch.setattr(Target, "is_terminal", True)
    monkeypatch.setenv("COLUMNS", "120")
    head, *rows = hcluster(line).out.splitlines()
    assert head.split() == list(exact)
    last = [float(row.split()[-1]) for row in rows]
    np.testing.assert_allclose(last, exact.iloc[:, -1], rtol=1e-3)
    assert max(len(cell) for row in rows for cell in row.split() if cell[-1].isdigit()) < 10


def test_columns_that_do_not_fit_follow_below():
    columns = [
        ("k", [1, 20]),
        ("name", ["日本", "a\x1b[2J"]),
        ("mean", [1.5, 1234.56]),
        ("gap", [None, 0.123456]),
    ]
    assert list(aligned_lines(columns, 22)) == [
        " k  name        mean",
        " 1  日本         1.5",
        "20  a\\x1b[2J  1235",
        "",
        " k     gap",
        " 1",
        "20  0.1235",
    ]
