import numpy as np
import pytest

from hcluster_cli.errors import DataError

SCALINGS = {
    "zscore": lambda x: (x - np.nanmean(x, 0)) / np.nanstd(x, 0, ddof=1),
    "minmax": lambda x: (x - np.nanmin(x, 0)) / (np.nanmax(x, 0) - np.nanmin(x, 0)),
    "mad": lambda x: (x - np.nanmean(x, 0)) / np.nanmean(np.abs(x - np.nanmean(x, 0)), 0),
}


def as_text(values):
    return "x,y,z\n" + "".join(",".join(map(repr, row)) + "\n" for row in values.tolist())


@pytest.mark.parametrize("scale", SCALINGS)
@pytest.mark.parametrize("missing", ["drop", "mean", "pairwise"])
def test_missing_then_scale(read, stream, small_chunks, scale, missing):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((60, 3)) < 0.1, np.nan, rng.normal(size=(60, 3)))
    expected = {
        "drop": values[~np.isnan(values).any(axis=1)],
        "mean": np.where(np.isnan(values), np.nanmean(values, 0), values),
        "pairwise": values,
    }[missing]
    table = read(as_text(values), scale=scale, missing=missing)
    blocks = stream(as_text(values), scale=scale, missing=missing)
    assert len(table.ids) == 60
    for points in (table.points, np.concatenate([block.points for block in blocks])):
        np.testing.assert_allclose(points, SCALINGS[scale](expected), atol=1e-13)
    np.testing.assert_allclose(table.fitted.unscaled(table.points), expected, atol=1e-13)


@pytest.mark.parametrize("scale", SCALINGS)
@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1.7e9)])
def test_any_magnitude(read, scale, factor, offset):
    values = np.random.default_rng(1).integers(100, size=(50, 3)).astype(float)
    points = read(as_text(values * factor + offset), scale=scale).points
    np.testing.assert_allclose(points, SCALINGS[scale](values), atol=1e-8)


@pytest.mark.parametrize("scale", SCALINGS)
def test_neither_row_order_nor_streaming_changes_a_bit(read, stream, scale):
    rng = np.random.default_rng(2)
    values, order = rng.normal(size=(500, 3)), rng.permutation(500)
    points = read(as_text(values), scale=scale).points
    np.testing.assert_array_equal(read(as_text(values[order]), scale=scale).points, points[order])
    np.testing.assert_array_equal(stream(as_text(values), scale=scale)[0].points, points)


@pytest.mark.parametrize("scale", SCALINGS)
def test_a_constant_column_becomes_zero(read, scale):
    assert not read("x,y\n0.1,1\n0.1,2\n0.1,4\n", scale=scale).points[:, 0].any()
    assert read("x\n5\n", scale=scale).points.tolist() == [[0]]


def test_unscaled_points_are_not_copied(read):
    table = read("x,y\n1,2\n3,4\n")
    assert table.points is table.values
    assert table.points.flags.c_contiguous


def test_dropped_rows_keep_their_ids(read):
    table = read("id,x\na,NA\nb,2\nc, n/a\nd,4\n", missing="drop")
    assert (table.ids.tolist(), table.kept.tolist()) == (list("abcd"), [1, 3])
    assert table.place_of_point(1).endswith("line 5 (id d)")
    with pytest.raises(DataError, match="leaves none"):
        read("x,y\n1,\n,2\n", missing="drop")
