"""How a table is stored changes neither its clusters nor its errors."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from hcluster_cli.io.table import chunks
from hcluster_cli.io.typed import batches, columnar
from hcluster_cli.prepare import dataset, files, inference
from tests.commands.storage import TEXT_WRITERS, WITHOUT_HEADER, WRITERS

JOBS = [
    "agnes --linkage ward -k 7 --scale zscore --missing mean",
    "birch -k 7 --micro-clusters 30 --scale zscore --missing drop",
    "cure -k 7 --sample 100 --missing mean",
]


def random_frame(rng, rows=250):
    values = rng.normal(size=(rows, rng.choice([2, 3, 5, 70]))).round(5)
    values[rng.choice(rows, 5), 1] = np.nan
    frame = pd.DataFrame(values).add_prefix("x")
    frame.insert(0, "id", [f"{rng.choice(['r', 'a b', 'é,', '00'])}{row}" for row in range(rows)])
    frame["kind"] = rng.choice(["u", 'say "v"', "w;\nz"], rows)
    return frame


@pytest.fixture
def resize(monkeypatch):
    """Sets the size of a chunk at random. That of a batch of rows is part of BIRCH's method."""
    monkeypatch.setattr(dataset, "_CELLS_PER_BATCH", 500)

    def resize(rng):
        scale = int(rng.choice([1, 7, 10_000]))
        monkeypatch.setattr(chunks, "CHUNK_BYTES", 2000 * scale)
        monkeypatch.setattr(inference, "_SAMPLE_CELLS", 80 * scale)
        monkeypatch.setattr(batches, "CELLS_PER_CHUNK", 300 * scale)
        monkeypatch.setattr(columnar, "_FEWEST_ROWS", 13)

    return resize


def save_in_parts(rng, frame, kinds):
    edges = [0, *sorted(rng.choice(np.arange(9, len(frame), 9), len(kinds) - 1, False)), len(frame)]
    for at, (kind, (start, stop)) in enumerate(zip(kinds, pairwise(edges), strict=True)):
        WRITERS[kind](frame[start:stop], f"part{at}")
    return " ".join(f"part{at}" for at in range(len(kinds))), edges


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(WRITERS)))
def test_the_same_clusters(hcluster, resize, seed, kind):
    rng = np.random.default_rng(seed)
    frame = random_frame(rng)
    frame.to_csv("clean.csv", index=False)
    mixable = [own for own in WRITERS if own not in (*WITHOUT_HEADER, "lists")]
    others = list(rng.choice(mixable, 2)) if kind in mixable else [kind] * 2
    for job in JOBS:
        expected = hcluster(f"{job} clean.csv -o /dev/stdout")
        for kinds in ([kind], [kind, *others]):
            resize(rng)
            found = hcluster(f"{job} {save_in_parts(rng, frame, kinds)[0]} -o out.csv")
            assert found.code == 0, found.err
            out = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
            assert out["cluster"].tolist() == expected.column("cluster"), (job, kinds)
            assert kind in WITHOUT_HEADER or out["id"].tolist() == frame["id"].tolist()


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(WRITERS)))
def test_other_machines_read_the_same_batches(hcluster, resize, monkeypatch, seed, kind):
    rng = np.random.default_rng(seed)
    job = f"{JOBS[1]} {save_in_parts(rng, random_frame(rng), [kind] * 3)[0]} --append"
    resize(rng)
    expected, opened = hcluster(job), files.open_batches

    def as_tasks(reader, work):
        return opened(reader, work).on_workers(map, [table.source for table in reader.tables])

    monkeypatch.setattr(files, "open_batches", as_tasks)
    monkeypatch.setattr(files, "_BATCHES_PER_TASK", 0.3)
    assert hcluster(job) == expected
    assert expected.code == 0


@pytest.mark.parametrize("fault", ["oops", "inf", "12%", "", "1e999"])
@pytest.mark.parametrize("seed", range(1, 3))
def test_the_same_error_wherever_the_cell_stands(hcluster, resize, fault, seed):
    rng = np.random.default_rng(seed)
    frame = random_frame(rng).fillna(0.5).assign(kind="u").astype({"x1": object})
    causes = set()
    for row in (0, 1, *rng.choice(len(frame), 2), len(frame) - 1):
        faulty = frame.copy()
        faulty.loc[row, "x1"] = fault
        kinds = rng.choice([own for own in TEXT_WRITERS if own not in ("semicolons", "blanks")], 3)
        names, edges = save_in_parts(rng, faulty, kinds)
        part = np.searchsorted(edges, row, "right") - 1
        line = row - edges[part] + (4 if kinds[part] == "workbook" else 2)
        resize(rng)
        for command in ("agnes", "birch"):
            run = hcluster(f"{command} {names} -k 2")
            place = re.match(
                rf"hcluster: error: part{part}, (line|row) {line}, column 'x1': ", run.err
            )
            assert run.refused(1)
            assert place, run.err
            causes.add(run.err[place.end() :].split(" If the header")[0].strip())
    assert len(causes) == 1
