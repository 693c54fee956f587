"""Fuzzes the table reader, in memory and in blocks: python fuzz/fuzz_layout.py SECONDS [SEED]."""

import zlib
from pathlib import Path

from harness import fuzz

from hcluster_cli.io.source import open_source
from hcluster_cli.io.table import TableOptions, chunks
from hcluster_cli.prepare import inference
from hcluster_cli.prepare.dataset import Dataset
from hcluster_cli.prepare.files import open_batches
from hcluster_cli.prepare.loading import load_table
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.reader import open_reader
from hcluster_cli.runtime.work import Work

SEEDS = [
    b"name,x,y\na,1.5,2\nb,-3,4.25\nc,5,NA\n",
    b'"x" "y"\n"a b" 1.5 2\n"c" 3 4\n',
    b"Title;;\r\n;;\r\nid;x;y\r\n007;1.234,5;2,5\r\n8;3;4\r\nTotal;1.237,5;6,5\r\n",
    b'# note\n,0,1\n0,"$1,234.50",2.0\n1,3.0,4.0\n',
    b'id\tx\tkind\n"a\n""b"""\t1\tu\nc\t2\tu\n',
    b"x\n1,5\n2,25\n",
    b"0,2,6\n2,0,8\n6,8,0\n",
    b"5\n",
    b"% t 1\n@relation t\n@attribute x real\n@attribute y real\n@data\n1.5,2\n3,4\n5,6\n%\n",
    b"note 1\nnote 2\nnote 3\nnote 4\nnote 5\n\nCountry,2001\nAa,1.5\nCountry,2001\nBb,2.5\n",
    b'the 0.1 0.2\n"We 0.1 0.3\nend" 0.5 0.5\n',
    b'{"id":"a","v":[0,1.5],"k":null}\n{"id":"b","v":[2,NaN],"k":"u"}\n',
]
OPTIONS = [
    Preparation(),
    Preparation(missing="mean", scale="mad"),
    Preparation(missing="drop", scale="zscore"),
    Preparation(missing="pairwise", scale="minmax", metric="gower"),
    Preparation(transpose=True, missing="mean"),
    Preparation(table=TableOptions(header=True, decimal=","), metric="haversine"),
    Preparation(table=TableOptions(header=False, delimiter=",", skip_rows=1), columns=("2",)),
    Preparation(table=TableOptions(quote="'", na=("a", "2")), missing="drop"),
]
WORK = Work()


def read(path: str) -> None:
    """The input chooses the options and the block size, so that a find can be repeated."""
    choice = zlib.crc32(Path(path).read_bytes())
    options = OPTIONS[choice % len(OPTIONS)]
    chunks.CHUNK_BYTES = 16 if choice % 2 else 4096
    inference._SAMPLE_CELLS = 2 if choice % 3 else 20_000
    with open_source(path) as source:
        reader = open_reader([source], options, WORK)
        table = Dataset(load_table(reader, WORK)[0], WORK).rows
        table.place_of_point(len(table.points) - 1)
        assert sum(len(grid.written(",")[0]) for _, grid in table.grids()) == len(table.ids)
        if not options.transpose and options.metric != "gower":
            dataset = Dataset(open_batches(reader, WORK), WORK)
            assert sum(dataset.map(lambda batch: len(batch.points), "")) == len(table.points)


if __name__ == "__main__":
    fuzz(SEEDS, read)
