"""Times reading alone from each kind of file, each time in a new process: `python reading.py`."""

import subprocess
import sys
import time

from harness import WORK, dataset, print_head, print_row

SIZES = [(1_000_000, 2), (15_000, 384)]
KINDS = ["csv", "parquet", "lists.parquet", "npy", "jsonl"]
RUNS = 9


def convert(source, stem):
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    from pyarrow import parquet

    frame = pd.read_csv(source)
    values = np.ascontiguousarray(frame)
    frame.to_csv(f"{stem}.csv", index=False)
    frame.to_parquet(f"{stem}.parquet")
    frame.to_json(f"{stem}.jsonl", orient="records", lines=True)
    np.save(f"{stem}.npy", values)
    lists = pa.FixedSizeListArray.from_arrays(values.astype(np.float32).ravel(), values.shape[1])
    parquet.write_table(pa.table({"v": lists}), f"{stem}.lists.parquet")


def read(path):
    from hcluster_cli.cli.process import tune_process

    tune_process()
    from hcluster_cli.io.source import open_source
    from hcluster_cli.prepare.loading import load_table
    from hcluster_cli.prepare.options import Preparation
    from hcluster_cli.prepare.reader import open_reader
    from hcluster_cli.runtime.cgroups import usable_cores
    from hcluster_cli.runtime.work import Work

    started = time.perf_counter()
    with Work(usable_cores()).running() as work, open_source(path) as source:
        load_table(open_reader([source], Preparation(), work), work)
    print(time.perf_counter() - started)


def in_new_process(*arguments):
    return subprocess.check_output([sys.executable, __file__, *map(str, arguments)])


def main():
    print_head("table", *KINDS)
    for rows, width in SIZES:
        stem = WORK / f"reading-{rows}x{width}"
        in_new_process(dataset("clustered", rows, width), stem)
        times = [
            min(float(in_new_process(f"{stem}.{kind}")) for _ in range(RUNS)) for kind in KINDS
        ]
        print_row(f"{rows:,}×{width}", *(f"{1000 * seconds:.0f} ms" for seconds in times))


if __name__ == "__main__":
    [main, read, convert][len(sys.argv) - 1](*sys.argv[1:])
