"""Transforms, top rows, robust scaling, categories and dates, beside pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import RobustScaler

from hcluster_cli.prepare import quantiles
from hcluster_cli.prepare.columns import Block
from tests.commands.frames import amounts, condensed, saved, table, with_gaps

TRANSFORMS = {
    "log": np.log1p,
    "sqrt": np.sqrt,
    "log:x0,x2": lambda x: x.assign(x0=np.log1p(x.x0), x2=np.log1p(x.x2)),
    "sqrt:3 --transform LOG:x1": lambda x: x.assign(x1=np.log1p(np.sqrt(x.x1))),
    "logcpm": lambda x: np.log2(1 + 1e6 * x / x.sum()),
    "proportion": lambda x: x.div(x.sum(axis=1), axis=0),
    "hellinger": lambda x: np.sqrt(x.div(x.sum(axis=1), axis=0)),
    "clr": lambda x: np.log1p(x).sub(np.log1p(x).mean(axis=1), axis=0),
}


@pytest.mark.parametrize("command", ["agnes", "birch -k 2"])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_transform_then_fill_then_scale(hcluster, small_blocks, command, name):
    frame = with_gaps(amounts(300), 0.05)
    filled = SimpleImputer(strategy="median").fit_transform(TRANSFORMS[name](frame))
    line = f"{command} {saved(frame)} --transform {name} --missing median --scale robust"
    expected = pdist(RobustScaler().fit_transform(filled))
    np.testing.assert_allclose(condensed(hcluster(f"{line} -f distances")), expected, atol=1e-10)


def test_the_order_of_steps_around_transposing(hcluster):
    counts = amounts(40, 6)
    logged = TRANSFORMS["logcpm"](counts)
    top = logged.loc[logged.var(axis=1).nlargest(10).index]
    line = f"agnes {saved(counts)} --transform logcpm --top-rows 10"
    run = hcluster(f"{line} --transpose --transform proportion -f distances")
    np.testing.assert_allclose(condensed(run), pdist(TRANSFORMS["proportion"](top.T)))
    labelled = table(hcluster(f"{line} -k 2")).set_index("id").cluster
    assert set(labelled.dropna().index) == set(top.index)
    assert len(labelled) == 40


@pytest.mark.parametrize("command", ["agnes", "birch"])
def test_top_rows_ignore_the_order_of_rows_and_the_gaps_of_the_rest(
    hcluster, small_blocks, command
):
    frame = (
        pd.DataFrame(np.random.default_rng(0).integers(9, size=(900, 4))).drop_duplicates() * 1.0
    )
    frame.iloc[5] = [1, 1, np.nan, 1]

    def kept(frame):
        run = hcluster(f"{command} {saved(frame)} --header --top-rows 50 -k 2")
        return set(table(run).dropna().id)

    rows = kept(frame)
    assert rows == kept(frame.sample(frac=1, random_state=1))
    variances = frame.var(axis=1).round(9)
    assert sorted(variances[list(rows)]) == sorted(variances.nlargest(50))


@pytest.mark.parametrize("seed", range(12))
def test_quantiles_of_a_stream_equal_numpys(monkeypatch, seed):
    monkeypatch.setattr(quantiles, "_MOST_CELLS_GATHERED", 0)
    monkeypatch.setattr(quantiles, "_BINS", 8)
    rng = np.random.default_rng(seed)
    rows = rng.integers(2, 700)
    columns = rng.normal(size=rows), rng.integers(3, size=rows), np.arange(rows) // 7, np.ones(rows)
    cells = np.where(rng.random((rows, 4)) < 0.1 * (seed % 3), np.nan, np.column_stack(columns))
    counts = rng.integers(1, 40, rows) if seed % 2 else None

    def summarise(summary):
        for first in range(0, rows, 50):
            own = None if counts is None else counts[first : first + 50] * 1.0
            yield summary(Block(cells[first : first + 50], own, first))

    shares = [0.25, 0.5, 0.75]
    expected = np.nanquantile(cells.repeat(1 if counts is None else counts, axis=0), shares, axis=0)
    for unheld in (0, rows):
        found = quantiles.column_quantiles(summarise, shares, 4, unheld)
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("missing", ["mean", "drop"])
def test_robust_scaling_of_a_column_without_spread(hcluster, missing):
    frame = with_gaps(amounts().assign(x1=[0.0] * 55 + [7.0] * 5))
    whole = frame.fillna(frame.mean()) if missing == "mean" else frame.dropna()
    run = hcluster(f"agnes {saved(frame)} --scale robust --missing {missing} -f distances")
    np.testing.assert_allclose(condensed(run), pdist(RobustScaler().fit_transform(whole)))


@pytest.mark.parametrize("command", ["agnes", "birch -k 2", "cure"])
def test_levels_are_one_apart_and_unscaled(hcluster, small_blocks, command):
    rng = np.random.default_rng(1)
    frame = amounts(400, 2).assign(plan=rng.choice(list("abc"), 400), zone=rng.choice([1, 50], 400))
    scores = (frame[["x0", "x1"]] - frame[["x0", "x1"]].mean()) / frame[["x0", "x1"]].std()
    differing = 2 * pdist(frame[["plan", "zone"]].apply(lambda own: own.factorize()[0]), "hamming")
    line = f"{command} {saved(frame)} --categories plan,zone --scale zscore -f distances"
    np.testing.assert_allclose(condensed(hcluster(line)), np.sqrt(pdist(scores) ** 2 + differing))
    if command == "agnes":
        for metric, expected in {
            "manhattan": pdist(scores, "cityblock") + differing,
            "hamming": (2 + differing) / 4,
            "gower": (pdist(scores / np.ptp(scores.to_numpy(), axis=0), "cityblock") + differing)
            / 4,
        }.items():
            np.testing.assert_allclose(condensed(hcluster(f"{line} --metric {metric}")), expected)


@pytest.mark.parametrize("command", ["agnes", "birch -k 2"])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y"])
def test_dates_are_days(hcluster, small_blocks, command, spelling):
    days = np.append(np.zeros(900, int), np.arange(1, 60) * 11)  # The first block shows no order.
    dates = (pd.Timestamp("2020-03-04") + pd.to_timedelta(days, "D")).strftime(spelling)
    frame = pd.DataFrame({"joined": dates, "x": 0}).rename_axis("id")
    run = hcluster(f"{command} {saved(frame)} -c joined,x -f distances")
    assert table(run).iloc[0, 1:].tolist() == days.tolist()


def test_levels_that_look_alike_get_a_warning(hcluster):
    assert "'Red' and 'red'" in hcluster("agnes --categories c", "x,c/1,Red/2,red/4,blue").err


def test_distinct_dates_that_are_named_are_a_feature_and_not_the_id(hcluster):
    assert hcluster("agnes -c day,x", "day,x/2020-01-01,0/2020-01-04,4").heights == [5]


@pytest.mark.parametrize("command", ["agnes", "birch"])
@pytest.mark.parametrize(
    ("options", "data", "words"),
    [
        ("--transform log", "id,x,y/a,1,2/b,3,-4", ["line 3", "'y'", "negative"]),
        ("--transform sqrt:x", "id,x,y/a,1,-2/b,-3,4", ["line 3", "'x'", "negative"]),
        ("--transform clr", "id,x,y/a,1,2/b,3,-0.5", ["line 3", "'y'", "negative"]),
        ("--transform hellinger", "id,x,y/a,1,2/b,0,0", ["line 3", "id b", "sums to 0"]),
        ("--transform logcpm", "id,x,y/a,1,0/b,3,0", ["'y'", "sums to 0"]),
        ("--missing median -c x,y", "id,x,y/a,1,/b,3,", ["'y'", "no median"]),
        ("--top-rows 1", "id,x,y,z/a,1,1,1/b,3,,9", ["line 3", "'y'", "missing"]),
        ("--categories c --missing mean", "id,x,c/a,1,u/b,3,", ["line 3", "'c'", "missing"]),
        ("-c x,c", "id,x,c/a,1,u/b,3,u", ["'c'", "--categories"]),
        ("-c d", "id,d/a,03.04.2020/b,05.06.2020", ["line 2", "'d'", "day or the month"]),
        ("-c d", "id,d/a,2020-01-01/b,2020-01-02/c,soon", ["line 4", "'soon'"]),
    ],
)
def test_bad_cells_are_named(hcluster, folder, command, options, data, words):
    assert hcluster(f"{command} -k 1 {options} --save-model m", data).refused(1, *words)
    assert not (folder / "m").exists()


@pytest.mark.parametrize("command", ["agnes", "birch"])
def test_a_category_of_thousands_of_levels_is_refused(hcluster, command):
    frame = amounts(3000, 1).assign(code=np.arange(3000))
    assert hcluster(f"{command} {saved(frame)} --categories code -k 2").refused(
        1, "'code'", "1,000"
    )


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--transform exp", "one of log"),
        ("--transform log:", "name columns"),
        ("--transform clr:age", "whole points"),
        ("--transform log:height", "no such column"),
        ("--transform log:plan", "no numeric feature"),
        ("--transform log --metric haversine", "degrees"),
        ("--transform log --distances", "table of points"),
        ("--categories plan --metric cosine", "euclidean"),
        ("--categories plan --transpose", "--transpose"),
        ("--categories plan --exclude plan", "--exclude"),
    ],
)
def test_impossible_preparations(hcluster, options, word):
    assert hcluster(f"agnes customers.csv --missing drop {options}").refused(2, word)


def test_transforms_that_are_typed_out_of_order_get_a_warning(hcluster):
    run = hcluster("agnes points.csv --transform proportion --transform sqrt")
    assert run.out == hcluster("agnes points.csv --transform sqrt --transform proportion").out
    assert "the order is sqrt, proportion" in run.err


def test_means_and_representatives_are_in_the_inputs_units(hcluster):
    frame = amounts()
    line = f"cure {saved(frame)} --transform log --scale robust -k 3"
    means = frame.groupby(hcluster(line).labels).mean()
    np.testing.assert_allclose(table(hcluster(f"{line} -f clusters"))[frame.columns], means)
    picked = table(hcluster(f"{line} --shrink 0 -f representatives"))[frame.columns]
    assert all(np.isclose(frame, row).all(axis=1).any() for row in picked.to_numpy())
