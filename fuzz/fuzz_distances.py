"""Fuzz the reader of distance files."""

import zlib
from pathlib import Path

import numpy as np
from harness import fuzz

from hcluster_cli.io.distances.options import DistanceOptions
from hcluster_cli.io.distances.reading import read_distances
from hcluster_cli.io.distances.values import Pairs
from hcluster_cli.io.source import open_source
from hcluster_cli.io.table import TableOptions
from hcluster_cli.runtime.work import Work

SEEDS = [
    b",a,b,c\na,0,2,6\nb,2,0,8\nc,6,8,0\n",
    b'"b" "a" "c"\n"a" 2 0 6\n"b" 0 2 8\n"c" 8 6 0\n',
    b"Title\n\nid;1;2\r\n1;0;1,5\r\n2;1,5;0\r\n",
    b"0\t2\t6\n2\t0\t8\n6\t8\t0\n",
    b"a\nb,2\nc,6,8\n",
    b"1\n4 9\n5 10 7\n",
    b",b,c\na,2,6\nb,,8\n",
    b"a 2 6\nb 8\nc\n",
    b"  3\nSquir Monk 0.0 2.0\n 6.0\nb          2.0 0.0\n 8.0\nc          6.0 8.0\n 0.0\n",
    b"\t3\na\nb\t2\nc\t6\t8\n",
    b"from,to,d\na,b,2\na,c,6\nb,c,8\nb,a,2\na,a,0\n",
    b"1 2 0.5 0 5/10\n1 3 NA 0 5/10\n2 3 1 0 5/10\n",
    b",x,y,d\n0,a,b,2\n1,a,c,6\n",
    b"d\n2\n6\n8\n",
    b"100,0,0\n99.9,100,0\n80.1,80.2,100\n",
]
OPTIONS = [
    DistanceOptions(),
    DistanceOptions(),
    DistanceOptions(similarities=True),
    DistanceOptions(absent=9, symmetrize="min", force=True),
    DistanceOptions(columns=("2,1,3",)),
]
WORK = Work()


def read(path):
    given = OPTIONS[zlib.crc32(Path(path).read_bytes()) % len(OPTIONS)]
    with open_source(path) as source:
        result = read_distances(source, TableOptions(), given, WORK)
    count = len(result.ids)
    assert count
    if isinstance(result, Pairs):
        assert np.all((result.first < result.second) & (result.second < count))
        result = result.completed()
    assert len(result.condensed) == count * (count - 1) // 2
    assert np.all(np.isfinite(result.condensed) & (result.condensed >= 0))


if __name__ == "__main__":
    fuzz(SEEDS, read)
