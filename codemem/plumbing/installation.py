"""Which copy of codemem is running."""

import sys
from functools import cache
from pathlib import Path

from codemem.model.digests import digest


@cache
def code_stamp() -> str:
    """Changes with any upgrade or edit, for caches that only the code which wrote them can trust."""
    package = Path(__file__).parent.parent
    stats = (path.stat() for path in sorted(package.rglob("[!.]*.py")))
    return digest(sys.version, str(package), *(f"{each.st_size} {each.st_mtime_ns}" for each in stats))
