"""Memory of software engineering experience for coding agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from codemem.errors import CodememError

if TYPE_CHECKING:
    from codemem.client import Client
    from codemem.memory import Memory

__all__ = ["Client", "CodememError", "Memory"]
# So that `codemem --help` does not wait for numpy.
_LAZY = {"Client": "codemem.client", "Memory": "codemem.memory"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'codemem' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
