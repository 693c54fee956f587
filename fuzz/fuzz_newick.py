"""Fuzz the readers of stored trees: Newick and the merge table."""

import numpy as np
from harness import fuzz
from scipy.cluster.hierarchy import is_valid_linkage

from hcluster_cli.io.source import open_source
from hcluster_cli.io.stored import read_tree
from hcluster_cli.io.table import TableOptions
from hcluster_cli.runtime.work import Work

HEADER = b"node,left,right,height,size,left_id,right_id\n"
SEEDS = [
    b"((a:1,b:1):3.5,c:4.5);\n",
    b"[&R] (('E_coli':1e-3,'it''s':.5,x_y:2)95:1[note],\n((d:1):-2)'clade':0)root:0;",
    b"a;",
    HEADER + b"3,0,1,2,2,1,2\n4,2,3,9,3,3,\n",
    HEADER + b'4,0,2,0.5,2,007,"b,\nc"\n5,1,3,2,2,NA,d\n6,4,5,7.25,4,,\n',
    HEADER.replace(b",", b";") + b"2;0;1;0,5;2;a;b\r\n;;;;;;\r\n",
    HEADER + b"0,,,0,1,a,\n",
]
WORK = Work()


def read(path):
    with open_source(path) as source:
        tree, ids, *_ = read_tree(source, TableOptions(), WORK)
    assert len(ids) == tree.leaves
    assert tree.leaves == 1 or is_valid_linkage(np.column_stack(tree).astype(float))


if __name__ == "__main__":
    fuzz(SEEDS, read)
