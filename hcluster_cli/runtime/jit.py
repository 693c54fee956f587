"""Functions that are written once, and run as plain Python or compiled by Numba.

A `Kernel` is a loop that Python calls. Whatever a kernel calls in turn needs a decorator from here.
Importing Numba takes longer than a small job, so the decorators only take note: `compiler.py` is
imported when a job first asks for a kernel's compiled form.

Kernels have no reference counts, which makes them compile and run faster, but they cannot
allocate. Their callers pass in the output arrays and any scratch space.
"""

import math
import sys
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from .memory import require_ulimit_room
from .work import current_work

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# How many steps of a plain Python loop take as long as starting Numba, as loading one more kernel
# from the cache, and as calling a kernel that is loaded.
_STEPS_TO_START, _STEPS_TO_LOAD, _STEPS_TO_CALL = 400_000, 40_000, 400
# The address space that LLVM takes to start. It aborts without.
_IMPORT_BYTES = 200 << 20

# What the decorators have noted, and Numba has not been told of yet.
_new_overloads: list[tuple[Callable[..., Any], Callable[..., Any], dict[str, Any]]] = []
_new_classes: list[type] = []
_lock = threading.Lock()


def jitable(function: Function, **options: Any) -> Function:
    """Let kernels call `function`, which stays an ordinary Python function."""
    _new_overloads.append((function, _always(function), options))
    return function


def inlined(function: Function) -> Function:
    """Let kernels call a small function in an inner loop, at no cost."""
    return jitable(function, forceinline=True)


def allocating(function: Function) -> Function:
    """Let a `ListKernel` call a function that keeps a list of its own."""
    return jitable(function, _nrt=True)


def loop_form_of(array_form: Callable[..., Any], **options: Any) -> Callable[[Function], Function]:
    """Have kernels run the decorated loop wherever they call the NumPy function `array_form`."""

    def register(loop_form: Function) -> Function:
        _new_overloads.append((array_form, _always(loop_form), options))
        return loop_form

    return register


def overload_by_type(array_form: Callable[..., Any], choose: Callable[..., Any]) -> None:
    """Have kernels run, for `array_form`, the loop that `choose` picks by the arguments' types."""
    _new_overloads.append((array_form, choose, {}))


def with_methods(named_tuple: Class) -> Class:
    """Let kernels call the methods of a named tuple and of its subclasses.

    A kernel is compiled once for each class that it meets, so the dispatch costs nothing.
    Methods of one name must take the same number of arguments.
    """
    _new_classes.append(named_tuple)
    return named_tuple


def _always(body: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(body)(lambda *arguments: body)


def worth_compiling(steps: float) -> bool:
    """Say if, in the current job, work as long as `steps` plain loop steps is quicker compiled."""
    work = current_work()
    if work.compiles_eagerly:
        return steps >= _STEPS_TO_CALL
    return steps >= (_STEPS_TO_LOAD if work.has_compiled else _STEPS_TO_START)


def worth_compiling_by_now(task: str, steps: float) -> bool:
    """Count the steps of a task that recurs, and say if all so far would have paid for compiling.

    It waits for several times the cost, since the rest of the job may be short.
    """
    taken = current_work().plain_steps
    taken[task] += math.ceil(steps)
    return worth_compiling(taken[task] / 4)


def import_compiler() -> None:
    """Import Numba, or raise a DataError if a ulimit leaves it no room."""
    if "numba" not in sys.modules:
        require_ulimit_room(_IMPORT_BYTES, "The compiler that a job of this size uses")
    import numba  # noqa: F401


class Kernel:
    """A loop over arrays. Compiled, it releases the GIL, and so can run on several threads."""

    allocates = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self.plain = function
        self._dispatcher: Callable[..., Any] | None = None

    @property
    def compiled(self) -> Callable[..., Any]:
        """Return the form that Numba compiles, or loads from the cache, when it is called."""
        current_work().has_compiled = True
        with _lock:
            # A module that was imported since the last call may bring new types to this kernel.
            if self._dispatcher is None or _new_overloads or _new_classes:
                import_compiler()
                from . import compiler

                while _new_overloads:
                    compiler.register_overload(*_new_overloads.pop())
                while _new_classes:
                    compiler.register_methods(_new_classes.pop())
                if self._dispatcher is None:
                    self._dispatcher = compiler.dispatcher_for(self.plain, self.allocates)
            return self._dispatcher

    def when(self, compiled: bool) -> Callable[..., Any]:
        """Return the compiled form or the plain one."""
        return self.compiled if compiled else self.plain

    def for_steps(self, steps: float) -> Callable[..., Any]:
        """Return the quicker form for a loop of about `steps` steps."""
        return self.when(worth_compiling(steps))


class ListKernel(Kernel):
    """A kernel that may allocate, in order to keep a list of its own, such as a heap."""

    allocates = True
