"""Exact, fast hierarchical clustering, as a command and as a few functions like SciPy's."""

from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .api import (
        birch,
        bootstrap,
        cure,
        cut,
        diana,
        fit,
        linkage,
        load,
        renumber,
        stability,
        to_newick,
    )

__all__ = [
    "birch",
    "bootstrap",
    "cure",
    "cut",
    "diana",
    "fit",
    "linkage",
    "load",
    "renumber",
    "stability",
    "to_newick",
]


def __getattr__(name: str) -> Any:
    """Import the functions on first use, so that `hcluster --help` need not wait for NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
