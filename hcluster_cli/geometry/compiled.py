"""The one Numba switch: a function is written once and runs plain or compiled.

Importing Numba costs more than a small job does, so the decorators here only take note. Nothing
is imported or compiled until a job asks for a kernel's compiled form.
"""

from __future__ import annotations

import inspect
import sys
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from hcluster_cli.geometry.memory import require_ulimit_room

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# About the number of plain loop steps that take as long as starting Numba.
STEPS_WORTH_COMPILING = 400_000

# The address space that LLVM takes to start, and to compile the largest kernel. It aborts without.
_IMPORT_BYTES, _COMPILE_BYTES = 200 << 20, 100 << 20

# Without reference counts a function cannot allocate, but it compiles and runs faster.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": False, "no_cfunc_wrapper": True}

_lock = threading.Lock()
_unregistered: list[tuple[Callable[..., Any], Callable[..., Any], dict[str, Any]]] = []
_methods: dict[str, Callable[..., Any]] = {}
_registered_methods: set[str] = set()
_compile_listeners: list[Callable[[], None]] = []
_started = False


def jitable(function: Function) -> Function:
    """Let kernels call `function`, which stays an ordinary Python function."""
    _unregistered.append((function, _always(function), {}))
    return function


def inlined(function: Function) -> Function:
    """Like `jitable`, for a small function in an inner loop."""
    _unregistered.append((function, _always(function), {"forceinline": True}))
    return function


def summing(function: Function) -> Function:
    """Like `inlined`, for a sum whose terms may be added in any order, and so in SIMD lanes."""
    options = {"forceinline": True, "fastmath": {"reassoc"}}
    _unregistered.append((function, _always(function), options))
    return function


def loop_form_of(array_form: Callable[..., Any]) -> Callable[[Function], Function]:
    """Where a kernel calls the NumPy function `array_form`, compile this loop instead."""

    def register(loop_form: Function) -> Function:
        loop_forms_of(array_form)(_always(loop_form))
        return loop_form

    return register


def loop_forms_of(array_form: Callable[..., Any]) -> Callable[[Function], Function]:
    """Like `loop_form_of`, for a function that picks the loop by the arguments' Numba types."""

    def register(choose: Function) -> Function:
        _unregistered.append((array_form, choose, {}))
        return choose

    return register


def _always(body: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(body)(lambda *arguments: body)


def with_methods(named_tuple: Class) -> Class:
    """Let kernels call the methods of a named tuple and of its subclasses.

    A kernel is compiled once for each class that it meets, so the dispatch costs nothing.
    Methods of one name must take the same number of arguments.
    """
    for name, member in vars(named_tuple).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            _methods.setdefault(name, member)
    return named_tuple


def on_compile(listener: Callable[[], None]) -> None:
    """Call `listener` whenever a kernel is not in the cache and has to be compiled."""
    _compile_listeners.append(listener)


def worth_compiling(steps: float) -> bool:
    """Whether work that takes as long as `steps` plain loop steps is quicker compiled."""
    return steps >= STEPS_WORTH_COMPILING / (10 if _started else 1)


def import_compiler() -> None:
    """Import Numba, or raise a DataError if a ulimit leaves it no room."""
    if "numba" not in sys.modules:
        require_ulimit_room(_IMPORT_BYTES, "The compiler that a job of this size uses")
    import numba  # noqa: F401


class Kernel:
    """A loop over arrays that its caller allocates. Compiled, it releases the GIL."""

    allocates = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self.plain = function
        self._dispatcher: Callable[..., Any] | None = None

    @property
    def compiled(self) -> Callable[..., Any]:
        with _lock:
            if self._dispatcher is None:
                self._dispatcher = _jit(self.plain, self.allocates)
            return self._dispatcher

    def when(self, compiled: bool) -> Callable[..., Any]:
        return self.compiled if compiled else self.plain

    def for_steps(self, steps: float) -> Callable[..., Any]:
        """The faster form for a loop of about `steps` steps."""
        return self.when(worth_compiling(steps))


class ListKernel(Kernel):
    """A kernel that keeps a list of its own, such as a heap."""

    allocates = True


def _jit(function: Callable[..., Any], allocates: bool) -> Callable[..., Any]:
    import_compiler()
    import numba

    from hcluster_cli.geometry.cache import KernelCache

    if not _started:
        _start()
    _register_helpers()
    dispatcher = numba.njit(function, **{**_OPTIONS, "_nrt": allocates, "nogil": True})
    dispatcher._cache = KernelCache(function, _before_compiling)
    return dispatcher


def _before_compiling() -> None:
    require_ulimit_room(_COMPILE_BYTES, "Compiling for the first job of this kind")
    for listener in _compile_listeners:
        listener()


def _register_helpers() -> None:
    from numba import types
    from numba.extending import overload, overload_method

    def by_class(name: str) -> Callable[..., Any]:
        return wraps(_methods[name])(lambda self, *_: getattr(self.instance_class, name, None))

    while _unregistered:
        called, choose, extra = _unregistered.pop()
        overload(called, jit_options={**_OPTIONS, **extra}, strict=False)(choose)
    inline = {**_OPTIONS, "forceinline": True}
    for name in _methods.keys() - _registered_methods:
        register = overload_method(types.BaseNamedTuple, name, jit_options=inline, strict=False)
        register(by_class(name))
        _registered_methods.add(name)


def _start() -> None:
    from llvmlite import binding

    import hcluster_cli.geometry.simd  # noqa: F401  It needs Numba, so it registers only now.

    global _started
    # Unrolling loops of unknown length doubles the time to compile, and these are mostly short.
    binding.set_option("", "-unroll-runtime=false")
    _started = True
