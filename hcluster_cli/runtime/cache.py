"""The cache of compiled kernels. Whatever state it is in, it can only save time.

Numba's own cache stamps a kernel with its file alone, and shares an unlocked index between
processes. This one has no index. An entry is one file, named by everything that its code depends
on, written under another name and then renamed, and checked against its digest before it is used.

Importing this module imports Numba.
"""

import hashlib
import os
import pickle
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.misc.appdirs import user_cache_dir

from hcluster_cli.version import IMPORTED_AT, __version__

from .memory import require_ulimit_room
from .work import current_work

PACKAGE = Path(__file__).parent.parent
# Several installations may share a cache, so a new one clears out only the oldest of the others.
_VERSIONS_KEPT = 6
# The address space that LLVM may take to load an entry and to compile one. It aborts without.
_LOAD_BYTES, _COMPILE_BYTES = 16 << 20, 100 << 20
_DIGEST_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """The cache of one kernel. Its Numba dispatcher calls it before and after compiling."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        """Return the stored code for these argument types, or None if it must be compiled."""
        require_ulimit_room(_LOAD_BYTES, "Loading compiled code")
        context.refresh()
        for path in self._paths(signature, context.codegen()):
            with suppress(Exception):  # An entry that cannot be used is no entry.
                content = path.read_bytes()
                digest, pickled = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
                if digest == _digest_of(path, pickled):
                    stored_signature, code = pickle.loads(pickled)
                    if stored_signature == signature:
                        return CompileResult._rebuild(context, *code)
        require_ulimit_room(_COMPILE_BYTES, "Compiling for the first job of this kind")
        current_work().before_compiling()
        return None

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        """Store newly compiled code in the first folder that takes it, if any does."""
        # The source is read again, since a module that was imported late may be of a later version.
        if compiled.library.has_dynamic_globals or _read_source() != _source_at_start():
            return
        pickled = serialize.dumps((signature, compiled._reduce()))
        for path in self._paths(signature, compiled.codegen):
            with suppress(OSError):
                _write(path, _digest_of(path, pickled) + pickled)
                return

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        if not (source := _source_at_start()):
            return []
        libraries = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = sorted(
            (name, value)
            for name, value in os.environ.items()
            if name.startswith("NUMBA_") and name != "NUMBA_CACHE_DIR"
        )
        processor = codegen.magic_tuple()
        key = repr((source, self._name, str(signature), libraries, settings, processor))
        name = f"{self._name.rpartition('.')[2]}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"
        return [folder / "hcluster" / source[:16] / f"{name}.nbc" for folder in _folders()]


def writable_folder() -> Path | None:
    """Return the folder that newly compiled code would go to, if there is one."""
    if source := _source_at_start():
        for folder in _folders():
            with suppress(OSError):
                trial = folder / "hcluster" / source[:16] / f"{os.urandom(8).hex()}.trial"
                _write(trial, b"")
                trial.unlink()
                return trial.parent
    return None


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    # With no home, the name keeps its `~`, and would make a folder beside the user's data.
    personal = Path(user_cache_dir("numba", appauthor=False))
    return [PACKAGE / "__pycache__", *([personal] if personal.is_absolute() else [])]


def _read_source() -> str | None:
    """Return a digest of the package, or None if the files may not be the code that is running."""
    digest = hashlib.sha256(__version__.encode())
    try:
        for path in sorted(PACKAGE.rglob("*.py")):
            digest.update(path.relative_to(PACKAGE).as_posix().encode() + b"\0" + path.read_bytes())
            if path.stat().st_ctime > IMPORTED_AT:
                return None
    except OSError:
        return None
    return digest.hexdigest()


_source_at_start = cache(_read_source)


def _digest_of(path: Path, pickled: bytes) -> bytes:
    """Return a digest that also covers the name, so that no entry can stand in for another."""
    return hashlib.sha256(path.name.encode() + pickled).digest()


def _write(path: Path, content: bytes) -> None:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_old_versions(path.parent.parent)
    draft = path.with_name(f"{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _remove_old_versions(folder: Path) -> None:
    with suppress(OSError):  # Another process may be doing the same.
        versions = sorted(folder.glob("[0-9a-f]" * 16), key=lambda path: path.stat().st_mtime)
        for version in versions[:-_VERSIONS_KEPT]:
            shutil.rmtree(version, ignore_errors=True)
