"""Hands the functions and classes of `jit.py` to Numba. Importing this module imports Numba.

Everything is registered for our own functions and types, so other users of Numba in the same
process see no change.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
from numba.extending import models, overload, overload_method, register_model, typeof_impl

import hcluster_cli.runtime.lanes_llvm  # noqa: F401  It registers the compiled forms of `lanes`.

from .cache import KernelCache

# `_nrt` turns the reference counts off. With no `fastmath`, compiled code rounds as NumPy does.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": False, "no_cfunc_wrapper": True}
_method_names: set[str] = set()


class _TupleWithMethods(numba.types.NamedTuple):
    """The Numba type of a class that is marked `with_methods`."""


register_model(_TupleWithMethods)(models.TupleModel)


def dispatcher_for(function: Callable[..., Any], allocates: bool) -> Callable[..., Any]:
    """Return the compiled form of a kernel, which keeps its code in our cache."""
    dispatcher = numba.njit(function, **{**_OPTIONS, "_nrt": allocates, "nogil": True})
    dispatcher._cache = KernelCache(function)
    return dispatcher


def register_overload(called: Any, choose: Callable[..., Any], options: dict[str, Any]) -> None:
    """Compile calls to `called` as the function that `choose` returns for their types."""
    overload(called, jit_options={**_OPTIONS, **options}, strict=False)(choose)


def register_methods(named_tuple: type) -> None:
    """Give a named tuple and its subclasses a Numba type whose methods kernels can call."""

    @typeof_impl.register(named_tuple)
    def _type_of(value: Any, context: Any) -> _TupleWithMethods:
        return _TupleWithMethods([typeof_impl(field, context) for field in value], type(value))

    for name, member in vars(named_tuple).items():
        if inspect.isfunction(member) and not name.startswith("_") and name not in _method_names:
            _method_names.add(name)
            _register_method(name, member)


def _register_method(name: str, example: Callable[..., Any]) -> None:
    look_up = wraps(example)(lambda self, *_: getattr(self.instance_class, name, None))
    options = {**_OPTIONS, "forceinline": True}
    overload_method(_TupleWithMethods, name, jit_options=options, strict=False)(look_up)
