"""Fuzzes the table reader, in memory and in blocks: python fuzz/fuzz_layout.py SECONDS [SEED]."""

import zlib
from pathlib import Path

from harness import fuzz

from hcluster_cli.formats.source import open_source
from hcluster_cli.formats.table import TableOptions, pieces
from hcluster_cli.geometry.work import Work
from hcluster_cli.prepare.dataset import load
from hcluster_cli.prepare.options import InputOptions
from hcluster_cli.prepare.stream import open_stream

SEEDS = [
    b"name,x,y\na,1.5,2\nb,-3,4.25\nc,5,NA\n",
    b'"x" "y"\n"a b" 1.5 2\n"c" 3 4\n',
    b"Title;;\r\n;;\r\nid;x;y\r\n007;1.234,5;2,5\r\n8;3;4\r\nTotal;1.237,5;6,5\r\n",
    b'# note\n,0,1\n0,"$1,234.50",2.0\n1,3.0,4.0\n',
    b'id\tx\tkind\n"a\n""b"""\t1\tu\nc\t2\tu\n',
    b"x\n1,5\n2,25\n",
    b"0,2,6\n2,0,8\n6,8,0\n",
    b"5\n",
]
OPTIONS = [
    InputOptions(),
    InputOptions(missing="mean", scale="mad"),
    InputOptions(missing="drop", scale="zscore"),
    InputOptions(missing="pairwise", scale="minmax", metric="gower"),
    InputOptions(transpose=True, missing="mean"),
    InputOptions(TableOptions(header=True, decimal=","), metric="haversine"),
    InputOptions(TableOptions(header=False, delimiter=",", skip_rows=1), columns=("2",)),
]
WORK = Work()


def read(path: str) -> None:
    """The input chooses the options and the block size, so that a find can be repeated."""
    choice = zlib.crc32(Path(path).read_bytes())
    options = OPTIONS[choice % len(OPTIONS)]
    pieces.PIECE_BYTES = 16 if choice % 2 else 4096
    with open_source(path) as source:
        table = load([source], options, WORK)
        table.place(len(table.points) - 1)
        assert sum(len(cells.starts) for cells in table.typed(",")[1]) == len(table.ids)
        if not options.transpose and options.metric != "gower":
            stream = open_stream([source], options, WORK).fitted(map)
            blocks = [block for task in stream.tasks for block in stream.blocks(task)]
            assert sum(len(block.points) for block in blocks) == len(table.points)


if __name__ == "__main__":
    fuzz(SEEDS, read)
