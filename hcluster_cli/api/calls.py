"""What surrounds a call from Python: its threads, its warnings and the wording of its errors."""

import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from hcluster_cli.clustering.settings import enforce, whole_number
from hcluster_cli.errors import HclusterError
from hcluster_cli.runtime.blas import single_threaded_blas
from hcluster_cli.runtime.cgroups import usable_cores
from hcluster_cli.runtime.work import Work

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

# The library's messages name the command's options. In this order, these make keywords of them.
_REWORDINGS = (
    (r" Name a file that --save-model.*", ""),
    (r",? with --(exclude|columns)|,? or( give)? --missing drop|drop or |drop, ", ""),
    (r"--(missing|linkage|metric|scale|transform) ([a-z]+)\b(?<!must)(?<!and)", r'--\1="\2"'),
    (r"--(split|sample) (splinter|farthest-pair|all)\b", r'--\1="\2"'),
    (r"(?<![\w-])-k (\d+)", r"k=\1"),
    (r"(agnes )?--linkage", "--method"),
    (r"hcluster (cure|birch)", r"\1"),
    (r"((?<!\w)--[a-z]+)-(?=[a-z])", r"\1_"),
    (r"(?<![\w'])(?:--([a-z_]+)|-(k)\b)", r"\1\2"),
)


def library_call(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Give each call a `current_work` with its `threads`, and leave the process as it was."""

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Value:
        said: dict[str, None] = {}
        threads: Any = usable_cores() if keywords.get("threads") is None else keywords["threads"]
        try:
            enforce([whole_number("--threads", threads)])
            work = Work(threads, warn=said.setdefault, compiles_eagerly=True)
            # The caller may have asked NumPy to raise on underflows, which are harmless here.
            with work.running(), single_threaded_blas(), np.errstate(all="warn", under="ignore"):
                result = function(*arguments, **keywords)
        except HclusterError as error:
            raise ValueError(_in_keywords(str(error))) from None
        for text in said:
            warnings.warn(_in_keywords(text), stacklevel=2)
        return result

    return call


def _in_keywords(message: str) -> str:
    for pattern, replacement in _REWORDINGS:
        message = re.sub(pattern, replacement, message)
    return message
