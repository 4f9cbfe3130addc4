"""Memory of software engineering experience for coding agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from codemem.errors import CodememError

if TYPE_CHECKING:
    from codemem.memory import Memory

__all__ = ["CodememError", "Memory"]
_LAZY = {"Memory": "codemem.memory"}  # So that `codemem --help` does not wait for numpy.


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'codemem' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
