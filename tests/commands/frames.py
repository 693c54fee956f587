"""Tables for tests, as DataFrames and as files."""

import io

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform


def amounts(rows=60, width=4, seed=0):
    """Skewed, positive and in groups, with no ties."""
    rng = np.random.default_rng(seed)
    levels = rng.lognormal(2, 1, (4, width))[rng.integers(4, size=rows)]
    frame = pd.DataFrame(levels * rng.lognormal(0, 0.3, (rows, width))).add_prefix("x")
    return frame.set_axis(pd.Index([f"r{row}" for row in range(rows)], name="id"))


def with_gaps(frame, share=0.1, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def saved(frame, name="t.csv"):
    frame.to_csv(name)
    return name


def table(run):
    assert run.code == 0, run.err
    return pd.read_csv(io.StringIO(run.out))


def condensed(run):
    """The output of -f distances, as pdist would give it."""
    return squareform(table(run).set_index("id").to_numpy(float))
