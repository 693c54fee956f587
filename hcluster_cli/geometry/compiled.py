"""The one Numba switch: a function is written once and runs plain or compiled.

Importing Numba costs more than a small job does, so nothing is imported or compiled until a job
asks for it.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# About the number of plain loop steps that take as long as starting Numba.
STEPS_WORTH_COMPILING = 400_000

_lock = threading.Lock()
_unregistered: list[tuple[Callable[..., Any], dict[str, Any]]] = []
_started = False
_compile_listeners: list[Callable[[], None]] = []


def jitable(function: Function) -> Function:
    """Let kernels call `function`, which stays an ordinary Python function."""
    _unregistered.append((function, {}))
    return function


def inlined(function: Function) -> Function:
    """Like `jitable`, for a small function in an inner loop."""
    _unregistered.append((function, {"forceinline": True}))
    return function


def on_compile(listener: Callable[[], None]) -> None:
    """Call `listener` whenever a kernel is not in the cache and has to be compiled."""
    _compile_listeners.append(listener)


def is_started() -> bool:
    """Whether this process has already paid for starting Numba."""
    return _started


class Kernel:
    """A loop over arrays that its caller allocates. Compiled, it releases the GIL."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.plain = function
        self._dispatcher: Callable[..., Any] | None = None

    @property
    def compiled(self) -> Callable[..., Any]:
        with _lock:
            if self._dispatcher is None:
                self._dispatcher = _jit(self.plain)
            return self._dispatcher

    def when(self, compiled: bool) -> Callable[..., Any]:
        return self.compiled if compiled else self.plain

    def for_steps(self, steps: float) -> Callable[..., Any]:
        """The faster form for a loop of about `steps` steps."""
        return self.when(steps >= STEPS_WORTH_COMPILING / (10 if _started else 1))


def _jit(function: Callable[..., Any]) -> Callable[..., Any]:
    import numba
    from numba.extending import register_jitable

    if not _started:
        _start()
    # Without reference counts a kernel cannot allocate, but it compiles and runs faster.
    options = {"error_model": "numpy", "_nrt": False}
    while _unregistered:
        helper, extra = _unregistered.pop()
        register_jitable(**options, **extra)(helper)
    try:
        return numba.njit(function, nogil=True, cache=True, **options)
    except RuntimeError:  # No cache folder can be written.
        return numba.njit(function, nogil=True, **options)


def _start() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, _event: Any) -> None:
            for listener in _compile_listeners:
                listener()

        def on_end(self, _event: Any) -> None:
            pass

    global _started
    event.register("numba:compile", Announcer())
    _started = True
