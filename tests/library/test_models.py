import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import hcluster_cli as hc
from hcluster_cli.cli.main import execute
from tests.commands.frames import amounts, with_gaps


def customers(seed=0):
    rng = np.random.default_rng(seed)
    joined = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(900, size=90), "D")
    return with_gaps(amounts(90, 3, seed)).assign(plan=rng.choice(["a", "b"], 90), joined=joined)


@pytest.mark.parametrize(
    ("method", "options", "line"),
    [
        ("ward", {"refine": True}, "agnes --linkage ward --refine"),
        ("complete", {"metric": "manhattan"}, "agnes --linkage complete --metric manhattan"),
        ("diana", {"split": "splinter"}, "diana --split splinter"),
        ("cure", {"sample": "50%"}, "cure --sample 50%"),
        ("birch", {"micro_clusters": 20}, "birch --micro-clusters 20"),
    ],
)
def test_python_and_the_command_share_their_models(tmp_path, monkeypatch, method, options, line):
    monkeypatch.chdir(tmp_path)
    old, new = customers(), customers(1).iloc[:, ::-1]
    before = old.copy()
    old.to_csv("old.csv")
    new.to_csv("new.csv")
    settings = {
        "transform": "log:x0",
        "missing": "median",
        "scale": "robust",
        "categories": ["plan"],
    }
    model = hc.fit(old, method, k=4, **settings, **options)
    model.save(tmp_path / "python.model")
    assert old.equals(before)
    assert (model.assign(old) == model.labels).all()
    assert model.holds_rows == (method in ("complete", "diana"))
    line += " old.csv -c x0,x1,x2,plan,joined -k 4 --transform log:x0 --missing median"
    line += " --scale robust --categories plan --save-model command.model -o old-labels.csv"
    assert execute(line.split()) == 0
    assert pd.read_csv("old-labels.csv").cluster.tolist() == model.labels.tolist()
    for name in ("python.model", "command.model"):
        assert execute(["assign", name, "new.csv", "-o", "labels.csv"]) == 0
        clusters, distances = hc.load(name).assign(new, return_distance=True)
        assert (clusters == model.assign(new)).all()
        assert clusters.tolist() == pd.read_csv("labels.csv").cluster.tolist()
        np.testing.assert_allclose(distances, pd.read_csv("labels.csv").distance)


def test_arrays_reach_and_new_levels():
    model = hc.fit([[0, "a"], [1, "a"], [10, "b"]], "single", height=2, categories=[1])
    assert model.assign([[3, "a"], [4, "a"]]).tolist() == [1, 0]
    assert model.assign([[4, "a"]], max_distance=np.inf).tolist() == [1]
    with pytest.warns(UserWarning, match="'c' in 1 row"):
        assert model.assign([[10, "c"]], return_distance=True)[1] == pytest.approx([1])


def test_weights_and_ward_under_another_metric():
    points, counts = amounts(30).to_numpy(), np.arange(30) % 3 + 1
    expected = hierarchy.linkage(pdist(points.repeat(counts, axis=0), "cityblock"), "ward")[-29:, 2]
    for given in ((points, "ward", "cityblock"), (pdist(points, "cityblock"), "ward")):
        np.testing.assert_allclose(hc.linkage(*given, weights=counts)[:, 2], expected)
    tree = hc.linkage([[0], [1], [9]])
    assert hc.cut(tree, height=2, min_size=3, weights=[1, 1, 5]).tolist() == [0, 0, 1]


def test_a_series_of_weights_goes_by_its_index_and_dates_may_be_objects():
    frame = customers().drop(columns="plan").dropna()
    weights = frame.pop("x0")
    expected = hc.linkage(frame, "ward", weights=weights.to_numpy())
    frame["joined"] = frame.joined.dt.date
    assert (hc.linkage(frame, "ward", weights=weights.sort_values()) == expected).all()


MODEL = hc.fit(pd.DataFrame({"x": [1, 2, 9], "y": [1, 1, 4]}), k=2, transform="sqrt")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MODEL.assign(pd.DataFrame({"x": [1]})), "lacks the column 'y'"),
        (lambda: MODEL.assign([[1, 2, 3]]), "3 columns"),
        (lambda: MODEL.assign([[1, 2], [1, None]]), "row 1, column 1: a missing"),
        (lambda: MODEL.assign([[1, 2], [-1, 2]]), "row 1, column 'x': -1 is negative"),
        (lambda: MODEL.assign([[1, 2]], max_distance=-1), "max_distance"),
        (lambda: hc.fit([[1], [2]], k=[1, 2]), "one cut"),
        (lambda: hc.fit([[1], [2]], "kmeans", k=2), "method must be one of"),
        (lambda: hc.linkage([[1], [2]], weights=[1, 0]), "row 1: the weight 0"),
        (lambda: hc.linkage([[1], [2]], weights=[1]), "a weight for each of 2"),
        (lambda: hc.linkage([[1, 2], [2, 4]], transform="log:2"), "no column '2'"),
        (lambda: hc.diana([[1], [2]], "splinter", weights=[1, 2]), 'split="farthest-pair"'),
        (lambda: hc.load(__file__), "no model"),
        (lambda: hc.load("absent.model"), "absent.model"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
